import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf, UserError } from '../../core/errors.js';
import type { Document } from '../../core/manifests/document.js';
import { decode } from './decode.js';
import { parseDocuments } from './parse.js';

const STANDARD_INPUT = '-';
const MAX_MEBIBYTES = 256;
const MAX_BYTES = MAX_MEBIBYTES * 2 ** 20;
const MANIFEST_NAME = /^[^.].*\.(ya?ml|json)$/i;
const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'this is a folder; give a file',
  EACCES: 'permission denied',
};

/** The documents in a file, in standard input, or (as with kubectl) in a folder's own files. */
export async function readDocuments(path: string, parse = parseDocuments): Promise<Document[]> {
  const stats = path === STANDARD_INPUT ? undefined : await stat(path).catch(cannotRead(path));
  if (stats?.isDirectory()) return readFolder(path);
  return parse(await readText(path), nameOf(path));
}

/** The text of a file or of standard input. */
export async function readText(path: string): Promise<string> {
  const name = nameOf(path);
  const stream = path === STANDARD_INPUT ? process.stdin : await openFile(path);
  return decode(await readBytes(stream, name).catch(cannotRead(name)), name);
}

/** What messages call the path. */
export function nameOf(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : path;
}

/** An empty file is what a failed export leaves, and a result for nothing would hide that. */
export async function readAll(paths: string[], parse = parseDocuments): Promise<Document[]> {
  refuseSecondStandardInput(paths);
  const perFile = [];
  for (const path of paths) perFile.push(await readDocuments(path, parse));
  if (perFile.some(({ length }) => length > 0)) return perFile.flat();
  throw new UserError(`${paths.map(nameOf).join(', ')}: there are no objects in it`);
}

export function refuseSecondStandardInput(paths: (string | undefined)[]): void {
  if (paths.filter((path) => path === STANDARD_INPUT).length > 1) {
    throw new UserError('Standard input (-) can be read only once.');
  }
}

async function readFolder(path: string): Promise<Document[]> {
  const entries = await readdir(path, { withFileTypes: true }).catch(cannotRead(path));
  const names = entries
    .filter((entry) => !entry.isDirectory() && MANIFEST_NAME.test(entry.name))
    .map(({ name }) => name);
  if (names.length === 0) throw new UserError(`${path}: the folder has no YAML or JSON file`);
  const files: Document[][] = [];
  for (const name of names.sort()) files.push(await readDocuments(join(path, name)));
  return files.flat();
}

async function openFile(path: string): Promise<Readable> {
  const { size } = await stat(path).catch(cannotRead(path));
  if (size > MAX_BYTES) throw tooLarge(path);
  return createReadStream(path, { highWaterMark: 2 ** 20 });
}

async function readBytes(stream: Readable, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge(name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function cannotRead(name: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error instanceof UserError) throw error;
    throw new UserError(`${name}: ${SYSTEM_ERRORS[error.code ?? ''] ?? messageOf(error)}`);
  };
}

function tooLarge(name: string): UserError {
  return new UserError(`${name}: larger than ${MAX_MEBIBYTES} MiB; split it into several files`);
}
