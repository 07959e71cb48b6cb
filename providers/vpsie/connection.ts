import { TokenBucket } from 'limiter';
import { monotonicNow } from '../../adapters/clock.js';
import { HttpClient, reportOf, type RequestReport } from '../../adapters/http/client.js';
import { proxiesOf } from '../../adapters/http/proxies.js';
import { SECOND } from '../../core/time.js';
import { secretsOf, type VpsieCredentials } from './credentials.js';
import { errorTypeOf, outcomeOf, type Failure, type Outcome, type Request } from './exchange.js';
import { toProviderError, type Attempt } from './failures.js';
import { Login } from './login.js';

export interface VpsieObserver {
  onRequest(report: RequestReport & { method: string; errorType?: string }): void;
  /** A request has to wait for our own rate limit. */
  onRateLimited(method: string): void;
}

export interface ConnectionOptions {
  /** Asked for every request, so that a changed Secret applies at once. */
  credentials: () => VpsieCredentials;
  /** A whole minute's worth may go out in one burst. */
  requestsPerMinute: number;
  observer?: VpsieObserver;
  timeoutMs?: number;
  /** A monotonic clock. */
  now?: () => number;
}

export interface Call extends Attempt, Pick<Request, 'method' | 'body'> {
  path: string;
  /** Runs when nothing is left to wait for. If it throws, nothing is sent. */
  beforeSend?: () => Promise<void>;
  /** Picks out the failures which mean that there was nothing left to do. */
  isDone?: (failure: Failure) => boolean;
}

export interface Envelope {
  data?: unknown;
  /** How many rows a list has in all. */
  total?: unknown;
  /** Set in place of a failure that `isDone` picked out. */
  nothingToDo?: unknown;
}

interface Access {
  credentials: VpsieCredentials;
  token: string;
  login?: Login;
}

const TIMEOUT = 30 * SECOND;

/** Authenticates and paces calls. It repeats one only after a 401, which proves it had no effect. */
export class Connection {
  private readonly http = new HttpClient({ proxies: proxiesOf() });
  private readonly bucket: TokenBucket;
  private current?: { key: string; login: Login };

  constructor(private readonly options: ConnectionOptions) {
    const size = options.requestsPerMinute;
    this.bucket = new TokenBucket({
      bucketSize: size,
      tokensPerInterval: size,
      interval: 'minute',
    });
    this.bucket.content = size;
  }

  async call(call: Call): Promise<Envelope> {
    let access = await this.prepare(call);
    await call.beforeSend?.();
    let outcome = await this.send(call, access);
    if (!outcome.ok && outcome.status === 401 && access.login) {
      access = await this.prepare(call);
      outcome = await this.send(call, access);
    }
    if (outcome.ok) return outcome.body;
    if (call.isDone?.(outcome)) return { nothingToDo: true };
    throw toProviderError(outcome, call, access.credentials);
  }

  private async prepare({ method }: Call): Promise<Access> {
    const access = await this.authenticate();
    if (this.bucket.tryRemoveTokens(1)) return access;
    this.options.observer?.onRateLimited(method);
    await this.bucket.removeTokens(1);
    // The token or the Secret may have changed during the wait.
    return this.authenticate();
  }

  private async authenticate(): Promise<Access> {
    const credentials = this.options.credentials();
    const { url, auth } = credentials;
    if ('token' in auth) return { credentials, token: auth.token };
    const key = JSON.stringify([url, auth.clientId, auth.clientSecret]);
    if (this.current?.key !== key) {
      const send = (request: Request): Promise<Outcome> => this.exchange(request);
      const now = this.options.now ?? monotonicNow;
      this.current = { key, login: new Login({ ...credentials, auth }, send, now) };
    }
    const { login } = this.current;
    return { credentials, login, token: await login.token() };
  }

  private async send(call: Call, { credentials, token, login }: Access): Promise<Outcome> {
    const outcome = await this.exchange({
      method: call.method,
      url: credentials.url + call.path,
      // VPSie's clients disagree on the header for a static token, so it goes in both.
      headers: { authorization: `Bearer ${token}`, ...(!login && { 'vpsie-auth': token }) },
      body: call.body,
      secrets: [token, ...secretsOf(credentials)],
    });
    if (outcome.ok) login?.noteAccepted();
    else if (outcome.status === 401) {
      login?.noteRejected(token, toProviderError(outcome, { action: 'log in' }, credentials));
    }
    return outcome;
  }

  /** Sends one request, once. It never throws. */
  private async exchange({ secrets, url, ...request }: Request): Promise<Outcome> {
    const { observer, timeoutMs: timeout = TIMEOUT } = this.options;
    const started = performance.now();
    const reply = await this.http.send({ ...request, url: new URL(url), timeout });
    const outcome = outcomeOf(reply, secrets);
    const errorType = outcome.ok ? undefined : errorTypeOf(outcome);
    observer?.onRequest({ ...reportOf(reply, started), method: request.method, errorType });
    return outcome;
  }
}
