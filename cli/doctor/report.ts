import { messageOf } from '../../core/errors.js';
import { counted, type Palette } from '../print.js';
import { table } from '../table.js';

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
export async function run(check: string, look: () => Verdict | Promise<Verdict>): Promise<Check> {
  try {
    return { check, ...(await look()) };
  } catch (error) {
    return { check, ...failed(messageOf(error)) };
  }
}

export const PALETTE: Palette = { ok: 'green', warning: 'yellow', failed: 'red' };

export function toTable(checks: Check[]): string {
  const count = (wanted: Verdict['result']): number =>
    checks.filter(({ result }) => result === wanted).length;
  const rows = checks.map(({ check, result, message }) => [check, result, message]);
  return [
    table('Checks:', ['CHECK', 'RESULT', 'DETAIL'], rows),
    `${counted(count('failed'), 'failure')}, ${counted(count('warning'), 'warning')}.`,
  ].join('\n\n');
}
