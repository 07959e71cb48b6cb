import { ProviderError, type ProviderErrorKind } from '../../../core/fleet/provider.js';

/** No reason is Unclear: each write either carries a request id or is checked against the state. */
const KINDS = {
  /** The cluster runs another operation, or too many of them. */
  Busy: 'Transient',
  RateLimited: 'Transient',
  /** The pool changed after its `etag` was read. */
  Stale: 'Transient',
  /** No usable answer. A write may have taken effect. */
  Unavailable: 'Transient',
  OutOfStock: 'OutOfStock',
  OverQuota: 'OverQuota',
  NotFound: 'Refused',
  AlreadyExists: 'Refused',
  Denied: 'Refused',
  /** The project has not enabled the API that was called. */
  ApiDisabled: 'Refused',
  Invalid: 'Refused',
} as const satisfies Record<string, ProviderErrorKind>;

export type GoogleReason = keyof typeof KINDS;

/** Its message quotes Google. */
export class GoogleError extends ProviderError {
  constructor(
    readonly reason: GoogleReason,
    message: string,
    retryAfterSeconds?: number,
  ) {
    super(KINDS[reason], message, retryAfterSeconds);
  }
}

export function hasReason(error: unknown, reason: GoogleReason): boolean {
  return error instanceof GoogleError && error.reason === reason;
}

export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasReason(error, 'NotFound')) return undefined;
    throw error;
  }
}

/** For the code of an instance's failed attempt, or a message that holds such a code. */
export function reasonOfCode(code: string): GoogleReason {
  if (/RESOURCE_POOL_EXHAUSTED|INSUFFICIENT_CAPACITY|STOCKOUT/.test(code)) return 'OutOfStock';
  if (/QUOTA|IP_SPACE_EXHAUSTED/.test(code)) return 'OverQuota';
  return /PERMISSION/.test(code) ? 'Denied' : 'Invalid';
}

interface Refusal {
  httpStatus: number;
  message: string;
  /** The reply's `status`, and every `reason` in it. */
  codes: string[];
}

/** The HTTP status alone misleads: a busy cluster is a 400, and a rate limit may be a 403. */
export function reasonOfRefusal({ httpStatus, message, codes }: Refusal): GoogleReason {
  const says = (pattern: RegExp): boolean => [message, ...codes].some((text) => pattern.test(text));
  // Whatever their words, these do not prove that a write had no effect. 499 is a cancelled call.
  if (httpStatus >= 499 || httpStatus === 408) return 'Unavailable';
  if (says(/CLUSTER_ALREADY_HAS_OPERATION|incompatible operation|try again once it is done/)) {
    return 'Busy';
  }
  if (says(/concurrent operations|^resourceNotReady$/)) return 'Busy';
  if (httpStatus === 429 || says(/rate_?limit_?exceeded/i)) return 'RateLimited';
  if (codes.includes('ABORTED')) return 'Stale';
  if (says(/Insufficient .*quota|^quotaExceeded$/i)) return 'OverQuota';
  if (says(/^(SERVICE_DISABLED|accessNotConfigured)$/)) return 'ApiDisabled';
  if (httpStatus === 401 || httpStatus === 403) return 'Denied';
  if (httpStatus === 404) return 'NotFound';
  return httpStatus === 409 ? 'AlreadyExists' : 'Invalid';
}
