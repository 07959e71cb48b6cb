// The frame and the style of every page that a command prints. A page loads nothing from elsewhere.
import { readFile } from 'node:fs/promises';

/** Relative to dist/cli/page/, where this file runs. */
const PACKAGE_ROOT = new URL('../../../', import.meta.url);
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/** The parts are markup, so they must hold no name that has not been escaped. */
export async function toDocument(parts: {
  title: string;
  head: string;
  body: string;
}): Promise<string> {
  return [
    '<!doctype html>',
    '<html lang="en">',
    '<head>',
    '<meta charset="utf-8" />',
    '<meta name="viewport" content="width=device-width, initial-scale=1" />',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}" />`,
    '<link rel="icon" href="data:," />',
    `<title>${parts.title} · vpsie-autoscaler</title>`,
    `<style>${await readAsset('cli/page/style.css')}</style>`,
    parts.head,
    '</head>',
    `<body>${parts.body}</body>`,
    '</html>',
  ].join('\n');
}

/** Takes a path from the root of our package, or a file's URL. */
export function readAsset(path: string): Promise<string> {
  return readFile(new URL(path, PACKAGE_ROOT), 'utf8');
}
