import type { Check, Verdict } from '../../core/checks.js';
import { counted, type Palette } from '../print.js';
import { table } from '../table.js';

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
