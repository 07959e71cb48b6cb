import { jest } from '@jest/globals';
import { applyCommand } from '../../activities/nodes/group/commands.js';
import { systemClock } from '../../adapters/clock.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { refOf } from '../../core/api/names.js';
import { findReverts } from '../../core/groups/reverts.js';
import { nodeGroup } from '../support/records.js';

let stored;
const kube = { get: async () => stored, replace: async (_, group) => (stored = group) };
const print = jest.fn();
jest.unstable_mockModule('../../cli/print.js', () => ({ print, printNote() {} }));
jest.unstable_mockModule('../../cli/cluster.js', () => ({
  withCluster: (_, __, work) => work({ kube, findGroup: kube.get }),
  visibleGroups: async () => [],
}));
const { steerGroups } = await import('../../cli/steer/steer.js');

beforeEach(() => {
  stored = nodeGroup({ minNodes: 0, maxNodes: 5 });
});

async function signal(number, name, payload = undefined) {
  const dependencies = { groups: new Store(kube), events: { record() {} }, clock: systemClock };
  const serial = { chain: 'run', number };
  return (await applyCommand(dependencies, refOf(stored), { name, payload }, serial)).signalled;
}

const command = (name, payload = undefined) => steerGroups([{}], [{ name, payload }], {});
const reverted = (signalled) => findReverts(stored, signalled, Date.now()).reverted;

test.each([
  [['pause'], ['resume'], { paused: false }],
  [['resize', 3], ['resize', 4], { replicas: 4 }],
  [['resize', { maxNodes: 9 }], ['resize', { maxNodes: 7 }], { maxNodes: 7 }],
])('after the signal %j, the command %j is no revert', async (first, second, spec) => {
  const signalled = await signal(1, ...first);
  await command(...second);
  expect(stored.spec).toMatchObject(spec);
  expect(reverted(signalled)).toEqual([]);
});

test('a signal whose first answer was lost is no revert of the one before it', async () => {
  const signalled = await signal(1, 'pause');
  await signal(2, 'resume');
  expect(await signal(2, 'resume')).toBeUndefined();
  expect(reverted(signalled)).toEqual([]);
});

test('a command that changes nothing writes nothing, and so hides no revert', async () => {
  const signalled = await signal(1, 'pause');
  const overwritten = (stored = { ...stored, spec: { ...stored.spec, paused: false } });
  await command('resume');
  expect(stored).toBe(overwritten);
  expect(print).toHaveBeenLastCalledWith(expect.stringContaining('(unchanged)'));
  expect(reverted(signalled)).toEqual(['spec.paused']);
});
