// What each release stored, as scripts/record-release.js recorded it.
import { readdirSync, readFileSync } from 'node:fs';

const folder = new URL('../releases/', import.meta.url);

export const RELEASES = readdirSync(folder);

export const recorded = (path: string) => readFileSync(new URL(path, folder), 'utf8');

export const HISTORIES = RELEASES.flatMap((release) =>
  readdirSync(new URL(`${release}/histories`, folder)).map(
    (file) => `${release}/histories/${file}`,
  ),
);
