import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CORE_SCHEMA, loadAll } from 'js-yaml';
import type { Manifest } from './objects.js';

// This file runs from dist/sandbox/, and under Jest from sandbox/.
const parent = dirname(dirname(fileURLToPath(import.meta.url)));
const root = basename(parent) === 'dist' ? dirname(parent) : parent;

export function projectPath(...parts: string[]): string {
  return join(root, ...parts);
}

/** Every object in a YAML file of the project. */
export async function readManifests(...parts: string[]): Promise<Manifest[]> {
  const text = await readFile(projectPath(...parts), 'utf8');
  const documents = loadAll(text, null, { schema: CORE_SCHEMA });
  return documents.filter((each) => each !== null) as Manifest[];
}

export async function readFolder(folder: string): Promise<Manifest[]> {
  const files = await readdir(projectPath(folder));
  return (await Promise.all(files.map((file) => readManifests(folder, file)))).flat();
}
