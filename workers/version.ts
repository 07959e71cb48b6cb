import { readFileSync } from 'node:fs';

/** Relative to dist/workers/, where this file runs. */
const MANIFEST = new URL('../../package.json', import.meta.url);

export function version(): string {
  return (JSON.parse(readFileSync(MANIFEST, 'utf8')) as { version: string }).version;
}
