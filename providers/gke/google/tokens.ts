import type { OAuth2Client } from 'google-auth-library';
import { messageOf } from '../../../core/errors.js';
import { GoogleError } from '../core/failures.js';
import { MINUTE, SECOND } from '../../../core/time.js';
import { monotonicNow } from '../../../adapters/clock.js';
import { NoReply, type HttpClient } from '../../../adapters/http/client.js';
import { quoteServer } from '../../../adapters/http/replies.js';
import type { GoogleCredentials } from './credentials.js';

export interface TokenOptions {
  /** Asked for every request, so that a changed Secret applies at once. */
  credentials: () => GoogleCredentials;
  tokenUrl: string;
  http: HttpClient;
}

const SCOPES = ['https://www.googleapis.com/auth/cloud-platform'];
/** The library tells a token's age by the time of day, which may step back. Tokens last an hour. */
const CLIENT_LIFE = 50 * MINUTE;
const TIMEOUT = 15 * SECOND;

/** Access tokens, each kept until shortly before it expires. */
export class Tokens {
  private current?: { identity: string; until: number; client: Promise<OAuth2Client> };

  constructor(private readonly options: TokenOptions) {}

  async get(): Promise<string> {
    const credentials = this.options.credentials();
    const identity = JSON.stringify(credentials);
    if (this.current?.identity !== identity || monotonicNow() > this.current.until) {
      const until = monotonicNow() + CLIENT_LIFE;
      this.current = { identity, until, client: this.clientFor(credentials) };
    }
    try {
      const { token } = await (await this.current.client).getAccessToken();
      if (!token) throw new Error('the reply holds none');
      return token;
    } catch (error) {
      throw tokenError(error, credentials);
    }
  }

  /** For when Google rejects a token before its time. */
  forget(): void {
    this.current = undefined;
  }

  /** Never `GoogleAuth`, which searches files, `gcloud` and the metadata server unasked. */
  private async clientFor(credentials: GoogleCredentials): Promise<OAuth2Client> {
    const { Compute, JWT, gaxios } = await import('google-auth-library');
    if (credentials === 'workload-identity') {
      // The library would ask a proxy for the node's metadata server, which only the node can reach.
      gaxios.instance.defaults = { ...gaxios.instance.defaults, noProxy: [/./] };
      return new Compute({ scopes: SCOPES });
    }
    return new JWT({
      email: credentials.email,
      key: credentials.privateKey,
      scopes: SCOPES,
      transporterOptions: { fetchImplementation: (_url, init) => this.requestToken(init) },
    });
  }

  /** The library's token URL is fixed, so its request is sent on from here. */
  private async requestToken({ body }: RequestInit = {}): Promise<Response> {
    const { http, tokenUrl } = this.options;
    const form = new URLSearchParams(body as URLSearchParams);
    const url = new URL(tokenUrl);
    const reply = await http.send({ method: 'POST', url, body: form, timeout: TIMEOUT });
    if (reply instanceof NoReply) throw reply;
    const headers = { 'content-type': reply.headers['content-type'] ?? '' };
    return new Response(reply.body, { status: reply.status, headers });
  }
}

/** Keeps only the message: the library's error carries the signed request. */
function tokenError(error: unknown, credentials: GoogleCredentials): GoogleError {
  const { status = 0 } = error as { status?: number };
  const isRefusal = status >= 400 && status < 500 && status !== 408 && status !== 429;
  const [who, advice] =
    credentials === 'workload-identity'
      ? ['through Workload Identity', "Check that it is on for the worker's node pool."]
      : [`for ${credentials.email}`, 'Check that the key and its account still exist.'];
  const cause = quoteServer(messageOf(error), [], 300).replace(/[. ]+$/, '');
  const message = `Could not get a Google token ${who}: ${cause}.`;
  return isRefusal
    ? new GoogleError('Denied', `${message} ${advice}`)
    : new GoogleError('Unavailable', message);
}
