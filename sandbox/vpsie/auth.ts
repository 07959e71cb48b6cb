import { randomUUID } from 'node:crypto';
import { HOUR, toTimestamp } from '../../core/time.js';
import type { Call } from '../cloud-simulator.js';
import type { Reply } from '../http.js';
import type { Switches } from './switches.js';
import { failure } from './wire.js';

export class Auth {
  /** Change one, and the old value stops working. */
  readonly credentials = {
    token: `token-${randomUUID()}`,
    clientId: `client-${randomUUID()}`,
    clientSecret: `secret-${randomUUID()}`,
  };
  readonly logins: { at: number; accepted: boolean }[] = [];
  /** When each access token expires. */
  readonly issued = new Map<string, number>();
  private lockedUntil = 0;

  constructor(private readonly switches: Switches) {}

  login(call: Call): Reply {
    const refusal = this.refuseLogin(call);
    this.logins.push({ at: Date.now(), accepted: !refusal });
    if (refusal) return refusal;

    const expiresAt = Date.now() + this.switches.tokenLifetimeMs;
    const access = { token: `access-${randomUUID()}`, expires: toTimestamp(expiresAt) };
    const refresh = { token: `refresh-${randomUUID()}`, expires: toTimestamp(expiresAt + HOUR) };
    this.issued.set(access.token, expiresAt);
    const bodies = {
      flat: { accessToken: access, refreshToken: refresh },
      nested: { error: false, token: { access, refresh } },
    };
    return { status: 200, body: bodies[this.switches.loginReply] };
  }

  revokeTokens(): void {
    for (const token of this.issued.keys()) this.issued.set(token, 0);
  }

  allows({ headers }: Call): boolean {
    const bearer = /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1] ?? '';
    const { staticTokenHeader } = this.switches;
    const { token } = this.credentials;
    return (
      (this.issued.get(bearer) ?? 0) > Date.now() ||
      (staticTokenHeader !== 'bearer' && headers['vpsie-auth'] === token) ||
      (staticTokenHeader !== 'vpsie-auth' && bearer === token)
    );
  }

  private refuseLogin({ body, encoding }: Call): Reply | undefined {
    const { switches, credentials } = this;
    const now = Date.now();
    const recent = this.logins.filter(({ at }) => at > now - HOUR).length;
    if (recent >= switches.loginsPerHour && this.lockedUntil < now) this.lockedUntil = now + HOUR;
    if (this.lockedUntil > now) {
      const message = 'Too many request, please try again after an hour';
      return failure(switches.loginLimitStatus, message, switches);
    }
    if (switches.loginEncoding !== 'either' && switches.loginEncoding !== encoding) {
      return failure(400, '"clientId" is required', switches);
    }
    const matches =
      body.clientId === credentials.clientId && body.clientSecret === credentials.clientSecret;
    return matches ? undefined : failure(500, 'Invalid client credentials', switches);
  }
}
