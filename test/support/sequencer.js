// The slowest files start first, so that none is left running alone at the end.
import Sequencer from '@jest/test-sequencer';

const SLOWEST = ['package', 'failures', 'faults', 'install', 'recovery', 'repair', 'opening'];

function rank({ path }) {
  const slow = SLOWEST.findIndex((name) => path.endsWith(`/e2e/${name}.test.ts`));
  if (slow >= 0) return slow;
  return SLOWEST.length + Number(!path.includes('/e2e/'));
}

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((first, second) => rank(first) - rank(second));
  }
}
