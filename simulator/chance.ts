import { digest } from '../core/digest.js';

/**
 * A number from 0 up to 1 that depends only on the seed and on what it decides. So two runs with
 * different NodeGroups meet the same stock-outs.
 */
export function chance(seed: number, subject: string): number {
  return parseInt(digest(`${seed} ${subject}`).slice(0, 8), 16) / 2 ** 32;
}
