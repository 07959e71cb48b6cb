import {
  ProviderError,
  UnexplainedRefusal,
  type ProviderErrorKind,
} from '../../core/fleet/provider.js';
import { ownSecretAdvice, type VpsieCredentials } from './credentials.js';
import type { Failure } from './exchange.js';

// VPSie tells its conditions apart by message alone, mostly under HTTP 500.
const THROTTLED = /too many request|rate limit/i;
const WORKER_CAP = /exceeds the allowed limit/i;
const OVER_QUOTA =
  /quota exceeded|(plan|subscription) does not allow|maximum number of|limit reached/i;
const OUT_OF_STOCK = /out of stock|sold out|(no|not enough|insufficient) capacity/i;
const NOT_AVAILABLE = /not available/i;
const OUTAGE = /service|gateway|upstream|database|connections|retries|attempts|timed? ?out/i;
const MISSING = /not found|does not exist|doesn't exist/i;

export interface Attempt {
  /** Follows "could not ...". */
  action: string;
  /** Sending it twice would buy twice. */
  isPurchase?: boolean;
  /** Though it buys nothing, it may be refused for want of stock or quota. */
  needsCapacity?: boolean;
}

export function isThrottled({ status, message }: Failure): boolean {
  return status === 429 || THROTTLED.test(message);
}

export function isMissing({ source, status, message }: Failure): boolean {
  return status === 404 || (source === 'api' && MISSING.test(message));
}

export function toProviderError(
  failure: Failure,
  attempt: Attempt,
  credentials: VpsieCredentials,
): ProviderError {
  const kind = kindOf(failure, attempt);
  const advice = adviceFor(kind, failure, credentials.secretName);
  const cause = describe(failure, credentials);
  const message = `Could not ${attempt.action}: ${cause}.${advice}`;
  if (kind === 'Unclear' && failure.source === 'api') return new UnexplainedRefusal(message);
  return new ProviderError(kind, message, failure.retryAfterSeconds);
}

export function describe({ source, status, message }: Failure, { url }: VpsieCredentials): string {
  const { host } = new URL(url);
  if (source === 'unsent') return `VPSie cannot be reached at ${host} (${message})`;
  if (source === 'lost') return `no reply from VPSie at ${host} (${message})`;
  if (source === 'api') return `VPSie said "${message}" (${status})`;
  return `${host} answered HTTP ${status} (${isRedirect(status) ? 'a redirect' : message})`;
}

function kindOf(failure: Failure, { isPurchase, needsCapacity }: Attempt): ProviderErrorKind {
  const { source, status } = failure;
  const uncertain = isPurchase ? 'Unclear' : 'Transient';
  if (source === 'unsent' || status === 429) return 'Transient';
  // Under a 5xx, the limit may be one that VPSie itself ran into, halfway through the work.
  if (source === 'api' && isThrottled(failure)) return status >= 500 ? uncertain : 'Transient';
  const refusal = source === 'api' && (isPurchase || needsCapacity) && recognisedRefusal(failure);
  if (refusal) return refusal;
  if (status >= 400 && status < 500) return status === 408 ? uncertain : 'Refused';
  // A redirect may follow a purchase that went through.
  return !isPurchase && (isRedirect(status) || isMissing(failure)) ? 'Refused' : uncertain;
}

function recognisedRefusal({ status, message }: Failure): ProviderErrorKind | undefined {
  if (OUT_OF_STOCK.test(message)) return 'OutOfStock';
  if (WORKER_CAP.test(message)) return 'OverQuota';
  // "Service not available" is an outage, and an outage may hide a purchase.
  if (status > 500 || OUTAGE.test(message)) return undefined;
  if (OVER_QUOTA.test(message)) return 'OverQuota';
  return NOT_AVAILABLE.test(message) ? 'OutOfStock' : undefined;
}

function adviceFor(kind: ProviderErrorKind, failure: Failure, secretName: string): string {
  if (kind === 'OverQuota') return ' Ask VPSie to raise the limit.';
  if (kind === 'Unclear') return ' It may have happened all the same.';
  if (failure.status === 401 || failure.status === 403) {
    return ` Check that the credentials in the Secret ${secretName} are current and may do this.${ownSecretAdvice(secretName)}`;
  }
  if (failure.source === 'unsent' || (kind === 'Refused' && failure.source === 'garbled')) {
    return ` Check the network, and "url" in the Secret ${secretName}.`;
  }
  return isMissing(failure) ? ' Check the id, and that it belongs to this account.' : '';
}

function isRedirect(status: number): boolean {
  return status >= 300 && status < 400;
}
