import { monotonicNow } from '../../adapters/clock.js';
import { estimateSavings } from '../../core/savings/savings.js';
import { SECOND } from '../../core/time.js';
import { print } from '../print.js';
import { Progress } from '../progress.js';
import type { SavingsFlags } from './command.js';
import { readInputs } from './inputs.js';
import { toPage } from './page.js';
import { toTables } from './tables.js';

/** Reading a large cluster takes about this share of the time. */
const READING = 0.25;

export async function runSavings(flags: SavingsFlags): Promise<void> {
  const progress = new Progress('Estimating', process.stderr, monotonicNow, 2 * SECOND);
  const text = await report(flags, progress).finally(() => progress.clear());
  print(text);
}

async function report(flags: SavingsFlags, progress: Progress): Promise<string> {
  const now = Date.now();
  const { notes, ...input } = await readInputs(flags, (share) => progress.show(share * READING));
  const onProgress = (share: number): void => progress.show(READING + share * (1 - READING));
  onProgress(0);
  const estimate = estimateSavings({ ...input, now, onProgress });
  const savings = { ...estimate, notes: [...estimate.notes, ...notes] };
  if (flags.output === 'json') return JSON.stringify(savings, null, 2);
  return flags.output === 'html' ? toPage(savings, now) : toTables(savings);
}
