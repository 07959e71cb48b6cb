import { generateKeyPairSync, randomBytes, verify, type KeyObject } from 'node:crypto';
import { SECOND } from '../../core/time.js';
import type { Call } from '../cloud-simulator.js';
import type { Reply } from '../http.js';

const GRANT = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const AUDIENCE = 'https://oauth2.googleapis.com/token';
const EMAIL = 'autoscaler@sandbox-project.iam.gserviceaccount.com';
const TOKEN_SECONDS = 3600;

/** One service account: its key, and the tokens that it was given for it. */
export class Auth {
  /** Every token, revoked or not. */
  readonly issued: string[] = [];
  private pair?: { publicKey: KeyObject; privateKey: KeyObject };
  private readonly expiries = new Map<string, number>();

  /** The text of a key file. The key is made on first use, which takes a moment. */
  key(): string {
    this.pair ??= generateKeyPairSync('rsa', { modulusLength: 2048 });
    const pem = this.pair.privateKey.export({ type: 'pkcs8', format: 'pem' });
    return JSON.stringify({ type: 'service_account', client_email: EMAIL, private_key: pem });
  }

  /** The old key and its tokens stop working. */
  rotateKey(): string {
    this.pair = undefined;
    this.revokeTokens();
    return this.key();
  }

  revokeTokens(): void {
    this.expiries.clear();
  }

  exchange({ encoding, body }: Call): Reply {
    if (encoding !== 'form' || body.grant_type !== GRANT || !this.isOurs(String(body.assertion))) {
      const refusal = { error: 'invalid_grant', error_description: 'Invalid JWT Signature.' };
      return { status: 400, body: refusal };
    }
    const token = `ya29.${randomBytes(16).toString('hex')}`;
    this.issued.push(token);
    this.expiries.set(`Bearer ${token}`, Date.now() + TOKEN_SECONDS * SECOND);
    return {
      status: 200,
      body: { access_token: token, expires_in: TOKEN_SECONDS, token_type: 'Bearer' },
    };
  }

  allows(authorization = ''): boolean {
    return (this.expiries.get(authorization) ?? 0) > Date.now();
  }

  private isOurs(assertion: string): boolean {
    const [header = '', payload = '', signature = ''] = assertion.split('.');
    const signed = Buffer.from(`${header}.${payload}`);
    const key = this.pair?.publicKey;
    if (!key || !verify('sha256', signed, key, Buffer.from(signature, 'base64url'))) return false;
    const claims = JSON.parse(Buffer.from(payload, 'base64url').toString()) as Call['body'];
    return claims.iss === EMAIL && claims.aud === AUDIENCE;
  }
}
