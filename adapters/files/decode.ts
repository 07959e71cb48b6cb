import { UserError } from '../../core/errors.js';

/** Text as editors and shells save it: UTF-8 or UTF-16, with byte-order marks or without. */
export function decode(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text.includes('\0')) {
    throw new UserError(`${name}: not a text file; give YAML or JSON, in UTF-8 or UTF-16`);
  }
  // Files joined with `cat` each keep their own mark.
  return text.replace(/^\uFEFF+/gm, '');
}

/** A manifest starts with an ASCII character, so in UTF-16 one of its first two bytes is zero. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}
