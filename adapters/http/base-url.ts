export const BASE_URL = 'an http:// or https:// address with no user, password or query';

/** Drops the trailing slash. URLs are logged, so one that could contain a secret is refused. */
export function baseUrlOf(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname, username, password, search, hash } = new URL(text);
  return username || password || search || hash ? undefined : origin + pathname.replace(/\/+$/, '');
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Tokens travel over https, or over plain http that stays on this machine. */
export function isSafeForTokens(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url));
}
