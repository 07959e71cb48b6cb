import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../adapters/clock.js';
import { SECOND } from '../core/time.js';

/** False if it still does not hold after that many milliseconds. */
export async function waitFor(holds: () => Promise<boolean>, longest: number): Promise<boolean> {
  for (const deadline = monotonicNow() + longest; monotonicNow() < deadline;) {
    if (await holds()) return true;
    await sleep(SECOND / 2);
  }
  return holds();
}
