// The results of `doctor`'s checks.
import { messageOf } from './errors.js';

export interface Verdict {
  result: 'ok' | 'warning' | 'failed' | 'skipped';
  /** What was found and, unless all is well, what to do about it. */
  message: string;
}

export interface Check extends Verdict {
  check: string;
}

export const ok = (message: string): Verdict => ({ result: 'ok', message });
export const warning = (message: string): Verdict => ({ result: 'warning', message });
export const failed = (message: string): Verdict => ({ result: 'failed', message });
export const skipped = (message: string): Verdict => ({ result: 'skipped', message });

/** Our errors name their cause and their fix, so one that is thrown is the check's failure. */
export async function run(
  check: string,
  examine: () => Verdict | Promise<Verdict>,
): Promise<Check> {
  try {
    return { check, ...(await examine()) };
  } catch (error) {
    return { check, ...failed(messageOf(error)) };
  }
}
