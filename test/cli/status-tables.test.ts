import { toTables } from '../../cli/status/tables.js';
import { overviewOf } from '../../core/groups/overview.js';
import { nodeGroup, record } from '../support/records.js';

const deleted = nodeGroup({}, { deletionTimestamp: '2026-01-01T00:00:00Z' });

function status(group, records) {
  const input = { groups: [group], records, pods: [], refusals: new Map(), stopSwitch: false };
  return toTables(overviewOf(input), Date.now());
}

test('a group that is being deleted is blocked by the machines that it still has', () => {
  expect(status(deleted, [record('a', { phase: 'Terminating' })])).toMatch(
    /Blockers:\n.*\n {2}default\/web {2}Deleting: It waits for 1 machine to go/,
  );
});

test('with no machine left, it is blocked by its finalizers', () => {
  expect(status(deleted, [])).toContain('Deleting: It waits for its finalizers');
});

test('a group that is not being deleted has no such row', () => {
  expect(status(nodeGroup(), [record('a', { phase: 'Terminating' })])).not.toContain('Blockers:');
});
