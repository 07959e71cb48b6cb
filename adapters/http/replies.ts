// Helpers for reading HTTP replies.
import type { IncomingHttpHeaders } from 'node:http';
import { SECOND } from '../../core/time.js';

export function parseJson(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Shortens a server's message to one line without our secrets, for an Event or a status. */
export function quoteServer(text: string, secrets: string[], longest = 200): string {
  const spellings = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret),
    new URLSearchParams({ '': secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
  ]);
  return spellings
    .sort((a, b) => b.length - a.length)
    .reduce((result, secret) => result.replaceAll(secret, '[redacted]'), text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, longest)
    .trim();
}

/** How many milliseconds the server asks us to wait. It may give seconds or a date. */
export function retryAfterOf({ 'retry-after': text }: IncomingHttpHeaders): number | undefined {
  if (!text) return undefined;
  const wait = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return wait > 0 ? wait : undefined;
}
