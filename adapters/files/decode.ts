import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../../core/errors.js';

/** Reads UTF-8, or UTF-16 with a byte order mark, as kubectl does. */
export function decode(bytes: Uint8Array, name: string): string {
  const text = legacyHookDecode(bytes);
  // The decoder puts U+FFFD in place of invalid bytes, but valid UTF-8 may contain it too.
  const invalidAt = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (invalidAt < 0) return text;
  const line = text.slice(0, invalidAt).split('\n').length;
  throw new UserError(
    `${name}:${line}: not valid text; save the file as UTF-8, or as UTF-16 with a byte order mark`,
  );
}
