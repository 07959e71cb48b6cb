import { ProviderError } from '../../core/fleet/provider.js';
import { HOUR, MINUTE, SECOND } from '../../core/time.js';
import { secretsOf, type ApiKey, type VpsieCredentials } from './credentials.js';
import type { Failure, Outcome, Request } from './exchange.js';
import { describe, isThrottled, toProviderError } from './failures.js';
import { loginReply } from './replies.js';

type Encoding = 'form' | 'json';

interface Session {
  token: string;
  renewAt: number;
  expiresAt: number;
}

const RENEW_EARLY = 5 * MINUTE;
const WAITS = {
  refused: { first: MINUTE, longest: 30 * MINUTE },
  outage: { first: SECOND, longest: MINUTE },
};
const ABOUT_CREDENTIALS = /invalid|wrong|incorrect|credential|unauthori[sz]ed|client|not found/i;

/**
 * The session of one API key. VPSie locks out a key that logs in too often for an hour, so all
 * callers share one attempt, and a failure is remembered for a while instead of being repeated.
 */
export class Login {
  private session?: Session;
  private attempt?: Promise<string>;
  private pause?: { until: number; error: ProviderError };
  private failures = 0;
  private rejectionsInARow = 0;
  /** Clients disagree on which one VPSie takes, so both are tried until one has worked. */
  private provenEncoding?: Encoding;

  constructor(
    private readonly credentials: VpsieCredentials & { auth: ApiKey },
    private readonly send: (request: Request) => Promise<Outcome>,
    private readonly now: () => number,
  ) {}

  async token(): Promise<string> {
    const { session } = this;
    const now = this.now();
    if (session && now < session.renewAt) return session.token;
    try {
      if (this.pause && now < this.pause.until) throw this.pause.error;
      this.attempt ??= this.logIn().finally(() => (this.attempt = undefined));
      return await this.attempt;
    } catch (error) {
      if (session && now < session.expiresAt) return session.token;
      throw error;
    }
  }

  noteAccepted(): void {
    this.rejectionsInARow = 0;
  }

  noteRejected(token: string, error: ProviderError): void {
    if (this.session?.token !== token) return;
    this.session = undefined;
    // When fresh tokens are turned down too, more logins would only bring on the lock-out.
    if (this.rejectionsInARow > 0) this.pauseFor(backOff('refused', this.rejectionsInARow), error);
    this.rejectionsInARow++;
  }

  private async logIn(): Promise<string> {
    let encoding = this.provenEncoding ?? 'form';
    let outcome = await this.post(encoding);
    if (!outcome.ok && !this.provenEncoding && this.isRefusal(outcome)) {
      encoding = 'json';
      outcome = await this.post(encoding);
    }
    if (!outcome.ok) throw this.remember(outcome);
    const reply = loginReply.safeParse(outcome.body);
    if (!reply.success) {
      throw this.remember({ ok: false, source: 'garbled', status: 200, message: 'with no token' });
    }
    this.provenEncoding = encoding;
    this.failures = 0;
    this.session = sessionOf(reply.data, this.now());
    return this.session.token;
  }

  private post(encoding: Encoding): Promise<Outcome> {
    const { url, auth } = this.credentials;
    return this.send({
      method: 'POST',
      url: `${url}/auth/from/api`,
      body: encoding === 'form' ? new URLSearchParams({ ...auth }) : auth,
      secrets: secretsOf(this.credentials),
    });
  }

  /** Bad credentials come as HTTP 500, which for a key that has worked may also be an outage. */
  private isRefusal(failure: Failure): boolean {
    const { source, status, message } = failure;
    if (isThrottled(failure)) return false;
    if ([400, 401, 403, 415, 422].includes(status)) return true;
    if (source !== 'api' || status > 500) return false;
    return !this.provenEncoding || ABOUT_CREDENTIALS.test(message);
  }

  private remember(failure: Failure): ProviderError {
    const { credentials } = this;
    const error = toProviderError(failure, { action: 'log in' }, credentials);
    if (failure.source === 'unsent') return error;
    this.failures++;
    const cause = `Could not log in: ${describe(failure, credentials)}.`;
    const secret = `the Secret ${credentials.secretName}`;
    if (isThrottled(failure) && /hour/i.test(failure.message)) {
      const advice = `The next try is in an hour; a "token" in ${secret} needs no login.`;
      return this.pauseFor(HOUR, new ProviderError('Transient', `${cause} ${advice}`));
    }
    if (this.isRefusal(failure)) {
      const advice = `Check "clientId" and "clientSecret" in ${secret}.`;
      const refusal = new ProviderError('Refused', `${cause} ${advice}`);
      return this.pauseFor(backOff('refused', this.failures), refusal);
    }
    return this.pauseFor(backOff('outage', this.failures), error);
  }

  private pauseFor(wait: number, error: ProviderError): ProviderError {
    this.pause = { until: this.now() + wait, error };
    return error;
  }
}

function backOff(cause: keyof typeof WAITS, failures: number): number {
  const { first, longest } = WAITS[cause];
  return Math.min(first * 2 ** (failures - 1), longest);
}

function sessionOf({ token, expires }: { token: string; expires?: string }, now: number): Session {
  // An expiry in the past means that the clocks differ. A 401 will tell when it really comes.
  const stated = Date.parse(expires ?? '') - Date.now();
  const life = stated > 0 ? stated : HOUR;
  return { token, expiresAt: now + life, renewAt: now + Math.max(life - RENEW_EARLY, life / 2) };
}
