import { toTables } from '../../cli/status/tables.js';
import { overviewOf } from '../../core/groups/overview.js';
import { NOW } from '../support/builders.js';
import { ago, nodeGroup, record } from '../support/records.js';

const deleted = nodeGroup({}, { deletionTimestamp: '2026-01-01T00:00:00Z' });

function status(group, records, worker = undefined) {
  const input = { groups: [group], records, pods: [], refusals: new Map(), stopSwitch: false };
  return toTables(overviewOf({ ...input, worker, now: NOW }), NOW);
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

const kept = (name, code, reason, more = {}) =>
  record(name, { phase: 'Ready', verdict: { removable: false, code, reason }, ...more });
const withConditions = (...conditions) => ({
  ...nodeGroup(),
  status: { conditions: conditions.map((one) => ({ status: 'True', ...one })) },
});
const blockersIn = (text) => /Blockers:\n.*\n((?: {2}.*\n)+)/.exec(text)[1].trim().split('\n');

test('failures that have left no machine take one row, under the real machines', () => {
  const failed = Array.from({ length: 13 }, (_, index) =>
    record(`f${index}`, {
      phase: 'Failed',
      failure: { code: 'OutOfStock', at: ago(60 - index) },
      lastError: `Could not make f${index}.`,
    }),
  );
  const text = status(nodeGroup(), [...failed, kept('z', 'Needed', 'it is not underused')]);
  expect(text).toMatch(
    /^Machines:\n.*\n.* z .*\n\nRecent failures.*\n.*\n.* 13 +1 +f12 +48s .*\n\n/,
  );
  expect(text).toContain('1 group, 1 machine (1 Ready), 20.00 a month.');
});

test('a reason that many machines share is written once, and the brake is a blocker', () => {
  const machines = Array.from({ length: 18 }, (_, index) => kept(`m${index}`, 'Needed', 'busy'));
  const others = [kept('x', 'Needed', 'special'), kept('y', 'Brake', 'too many are unready')];
  const text = status(nodeGroup(), [...machines, ...others]);
  expect(text.match(/.*busy.*/g)).toEqual(['  Needed: busy (18 machines)']);
  expect(text).toContain('Needed: special');
  expect(blockersIn(text)).toEqual(['default/web  Brake: too many are unready']);
});

test('a blocker is listed once, whichever conditions carry it', () => {
  const group = withConditions(
    { type: 'ResizeBlocked', reason: 'BarePod', message: 'No more nodes can go.' },
    { type: 'Error', reason: 'PoolMissing', message: 'No pool.' },
    { type: 'OfferingsUnavailable', reason: 'PoolMissing', message: 'No pool.' },
  );
  const verdict = { code: 'BarePod', reason: 'a pod', removal: 'Resized' };
  expect(blockersIn(status(group, [record('a', { phase: 'Ready', verdict })]))).toEqual([
    'default/web  PoolMissing: No pool.',
    expect.stringMatching(/BarePod: keeps 1 node.*cannot shrink/),
  ]);
});

test('an undone drain is a blocker before the next verdict, and for a while after it', () => {
  const undone = { nodeName: 'n', drainFailure: { code: 'NoRoom', reason: 'a pod had no room' } };
  const shown = (machine) => status(nodeGroup(), [machine]);
  const judged = (seconds) =>
    kept('a', 'Needed', 'busy', { ...undone, drainFailedAt: ago(seconds) });
  expect(shown(record('a', { phase: 'Ready', ...undone, drainFailedAt: ago(1) }))).toMatch(
    /was undone: a pod had no room[^]*Blockers:[^]*DrainFailed: keeps 1 node/,
  );
  expect(blockersIn(shown(judged(60)))[0]).toContain('The last drain of n was undone');
  expect(shown(judged(7200))).not.toContain('Blockers:');
});

test('it says when no worker is running', () => {
  expect(status(nodeGroup(), [], 'Down')).toContain('No worker holds the Lease');
  expect(status(nodeGroup(), [], 'Running')).not.toContain('No worker holds the Lease');
});

test('a machine whose Node is NotReady is not called Ready', () => {
  const conditions = [{ type: 'NodeReady', status: 'False' }];
  const text = status(nodeGroup(), [
    kept('a', 'NotReady', 'it has time to recover', { conditions }),
    kept('b', 'Needed', 'busy'),
  ]);
  expect(text).toMatch(/ a .* NotReady +\d/);
  expect(text).toContain('2 machines (1 Ready, 1 NotReady)');
});

test("a machine's error that blocks its group is written once", () => {
  const error = { type: 'Error', status: 'True', reason: 'VPSieAPIError', message: 'HTTP 503.' };
  const group = withConditions({ ...error, message: 'a: HTTP 503.' });
  const text = status(group, [record('a', { phase: 'Pending', conditions: [error] })]);
  expect(text.match(/HTTP 503/g)).toHaveLength(1);
  expect(text).toContain('VPSieAPIError: see Blockers');
});
