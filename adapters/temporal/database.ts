// The embedded server's SQLite files. Temporal neither repairs nor migrates them.
import { existsSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const NAME = 'temporal.db';
const PARTS = [NAME, `${NAME}-wal`, `${NAME}-shm`];
/** This file exists from before the database is made until a server has started on it. */
const UNFINISHED = `${NAME}.unfinished`;
const COPY_PREFIX = 'damaged-';
const MAX_COPIES = 2;
const MIB = 2 ** 20;
const MIN_FREE_BYTES = 256 * MIB;
const MAX_USED_BYTES = 5120 * MIB;

/** What SQLite and Temporal say only of a file that is corrupt, or that lacks part of the schema. */
const DAMAGE = [
  /database disk image is malformed|malformed database schema|file is not a database/,
  /SQL logic error: (no such table|table \w+ has no column named)/,
  // An error that names no operation comes from a user's search query, not from damage.
  /SQL logic error: no such column.* operation=/,
  /error-type=serialization\.DeserializationError/,
];

export function showsDamage(logLine: string): boolean {
  return DAMAGE.some((pattern) => pattern.test(logLine));
}

export class Database {
  readonly file: string;

  constructor(private readonly dir: string) {
    this.file = join(dir, NAME);
  }

  /** Temporal makes its schema in many steps, so a database counts only once `finish` is called. */
  async prepare(): Promise<void> {
    await this.trimCopies();
    const marker = join(this.dir, UNFINISHED);
    if (existsSync(this.file) && !existsSync(marker)) return;
    await writeFile(marker, '', { flush: true });
    // A log that is left from another database would corrupt the new one.
    for (const part of PARTS) await remove(join(this.dir, part));
  }

  finish(): Promise<void> {
    return remove(join(this.dir, UNFINISHED));
  }

  /** After a failed start, deletes the database if that start was making it. */
  async abandon(): Promise<void> {
    if (!existsSync(join(this.dir, UNFINISHED))) return;
    for (const part of [...PARTS, UNFINISHED]) await remove(join(this.dir, part));
  }

  /** Returns the folder that the files were moved to. No server may be running on them. */
  async setAside(): Promise<string> {
    const folder = join(this.dir, COPY_PREFIX + new Date().toISOString().replaceAll(':', ''));
    await this.trimCopies(MAX_COPIES - 1);
    await mkdir(folder);
    for (const part of PARTS.filter((name) => existsSync(join(this.dir, name)))) {
      await rename(join(this.dir, part), join(folder, part));
    }
    return folder;
  }

  /** Deletes the oldest copies, and all of them if the database needs their room. */
  async trimCopies(maxCopies = MAX_COPIES): Promise<void> {
    const copies = (await readdir(this.dir)).filter((name) => name.startsWith(COPY_PREFIX)).sort();
    for (const [index, name] of copies.entries()) {
      const { bavail, bsize } = await statfs(this.dir);
      if (copies.length - index <= maxCopies && bavail * bsize >= MIN_FREE_BYTES) return;
      await remove(join(this.dir, name));
    }
  }

  /** Whether its data takes more than half of the disk, or more than `maxBytes`. */
  async isTooLarge(maxBytes = MAX_USED_BYTES): Promise<boolean> {
    const { blocks, bsize } = await statfs(this.dir);
    return (await this.usedBytes()) > Math.min((blocks * bsize) / 2, maxBytes);
  }

  /** The file never shrinks, but its free pages are used again. See sqlite.org/fileformat.html. */
  private async usedBytes(): Promise<number> {
    const handle = await open(this.file);
    const header = Buffer.alloc(100);
    await handle.read({ buffer: header }).finally(() => handle.close());
    const pageSize = header.readUInt16BE(16);
    const pages = header.readUInt32BE(28);
    const freePages = header.readUInt32BE(36);
    return (pages - freePages) * pageSize;
  }
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
