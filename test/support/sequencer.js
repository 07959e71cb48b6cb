// The slowest files start first, so that none is left running alone at the end.
import Sequencer from '@jest/test-sequencer';

const SLOWEST = [
  /e2e\/(package|install)\./,
  /e2e\/(faults|sandbox|tour|failures|recovery)\./,
  /e2e\/(scaling|drain|worker|gke|gke-node-pools|replacement|repair|external-metrics)\./,
  /test\/e2e\//,
  /test\/(workflows|cli|deploy)\/|(properties|contract|provider)\.test/,
];

function rank({ path }) {
  const index = SLOWEST.findIndex((pattern) => pattern.test(path));
  return index < 0 ? SLOWEST.length : index;
}

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((first, second) => rank(first) - rank(second));
  }
}
