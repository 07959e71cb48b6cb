import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '../../core/errors.js';

/** Reads the file that a flag names, and blames the flag if it cannot. */
export function readFlagFile(flag: string, file: string): Buffer {
  return orBlame(flag, () => readFileSync(file));
}

export function orBlame<T>(flag: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`Cannot read ${flag}: ${messageOf(error)}`);
  }
}
