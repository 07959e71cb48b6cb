import { isSafeForTokens } from '../../adapters/http/base-url.js';
import { ProviderError } from '../../core/fleet/provider.js';

export interface ApiKey {
  clientId: string;
  clientSecret: string;
}

export interface VpsieCredentials {
  /** The API's base address, with no trailing slash. */
  url: string;
  auth: { token: string } | ApiKey;
  /** An API key that is not used because the Secret also has a token. It must be redacted too. */
  unused?: string[];
  /** Where they came from, for messages. */
  secretName: string;
  resourceIdentifier?: string;
  datacenterId?: string;
}

/** VPSie's CSI driver and cloud controller read it too, so nobody should be told to change it. */
export const VPSIES_OWN_SECRET = 'vpsie-secret';
const API_PATH = '/apps/v2';
const DEFAULT_URL = `https://api.vpsie.com${API_PATH}`;
export const HEADER_SAFE = /^[\x20-\x7e]+$/;

/** Reads a Secret's decoded data. Its errors name keys and never quote values. */
export function parseSecret(data: Record<string, string>, secretName: string): VpsieCredentials {
  const read = (key: string): string | undefined => data[key]?.trim() || undefined;
  const auth = parseAuth(read, secretName);
  const key = ['clientSecret', 'clientId'].flatMap((name) => read(name) ?? []);
  return {
    url: parseUrl(read('url') ?? DEFAULT_URL, secretName),
    auth,
    ...('token' in auth && key.length > 0 && { unused: key }),
    secretName,
    resourceIdentifier: read('resourceIdentifier'),
    datacenterId: read('datacenterId'),
  };
}

function parseAuth(
  read: (key: string) => string | undefined,
  secretName: string,
): VpsieCredentials['auth'] {
  const [token, clientId, clientSecret] = ['token', 'clientId', 'clientSecret'].map(read);
  if (token) {
    if (HEADER_SAFE.test(token)) return { token };
    throw invalid(
      secretName,
      'has a line break or a non-ASCII character in "token"; copy it again',
    );
  }
  if (clientId && clientSecret) return { clientId, clientSecret };
  if (clientId) throw invalid(secretName, 'has "clientId" but no "clientSecret"; add it');
  if (clientSecret) throw invalid(secretName, 'has "clientSecret" but no "clientId"; add it');
  throw invalid(secretName, 'has no credentials; set "token", or "clientId" and "clientSecret"');
}

function parseUrl(text: string, secretName: string): string {
  const refuse = (problem: string): ProviderError =>
    invalid(secretName, `has a "url" that ${problem}; remove the key to use ${DEFAULT_URL}`);
  if (!URL.canParse(text)) throw refuse('is not an address');
  const url = new URL(text);
  if (!isSafeForTokens(url)) throw refuse('is not https');
  if (url.username || url.password || url.search) throw refuse('holds a user, password or query');
  // VPSie's own components share this key and use only its host, so its path may be anything.
  return url.origin + API_PATH;
}

function invalid(secretName: string, problem: string): ProviderError {
  const message = `The Secret ${secretName} ${problem}.${ownSecretAdvice(secretName)}`;
  return new ProviderError('Refused', message);
}

/** Follows any advice to change the Secret. */
export function ownSecretAdvice(secretName: string): string {
  if (!secretName.endsWith(`/${VPSIES_OWN_SECRET}`)) return '';
  return " If that Secret is VPSie's own, leave it, and name one of yours in --vpsie-secret-name.";
}

export function secretsOf({ auth, unused = [] }: VpsieCredentials): string[] {
  return 'token' in auth ? [auth.token, ...unused] : [auth.clientSecret, auth.clientId];
}
