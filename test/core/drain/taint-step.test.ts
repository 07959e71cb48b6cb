import { withExpectedTaints } from '../../../core/fleet/expected-taints.js';
import { nextTaintStep } from '../../../core/drain/taint-step.js';
import { Annotation } from '../../../core/api/names.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { group, NOW } from '../../support/builders.js';
import { podBudget, Scene } from '../scale-down/scene.js';

const taint = { key: 'tier', value: 'db', effect: 'NoExecute' };
const node = { taints: [{ ...taint, effect: 'NoSchedule' }] };
const web = { labels: { app: 'web' }, cpu: 0.5 };
const tolerating = (toleration) => ({
  ...web,
  tolerations: [{ key: 'tier', value: 'db', ...toleration }],
});
const inState = (state, since = NOW) => ({
  taintDrain: { state, reason: '', since: toTimestamp(since) },
});

const tainted = (pods, machine = inState('Waiting'), spec = {}) =>
  new Scene({ taints: [taint], ...spec }).node('a', { pods, node, machine });

function stepOf(scene, { name = 'a', ...wanted } = {}) {
  const machine = scene.fleet.machines.find(({ nodeName }) => nodeName === name);
  const step = nextTaintStep({
    ...scene.world(),
    machine,
    withheld: [taint],
    slipped: [],
    ...wanted,
  });
  return step.kind === 'apply' ? step : { ...step, evict: step.evict.map((pod) => pod.name) };
}

describe('a new NoExecute taint', () => {
  it('goes on at once where it deletes no pod', () => {
    expect(stepOf(tainted([tolerating({})], {}))).toEqual({ kind: 'apply' });
  });

  it.each([
    ['no toleration', web, false],
    ['a toleration of the old value', tolerating({ value: 'old' }), false],
    ['a toleration of NoSchedule alone', tolerating({ effect: 'NoSchedule' }), true],
    [
      'a toleration that runs out',
      tolerating({ effect: 'NoExecute', tolerationSeconds: 9 }),
      false,
    ],
  ])('first evicts a pod with %s', (_, pod, keepOff) => {
    const step = stepOf(tainted([pod, tolerating({})]));
    expect(step).toMatchObject({ state: 'Evicting', evict: ['a-0'], keepOff });
  });

  it('waits for evicted pods to stop, and takes DaemonSets last', () => {
    const stopping = { metadata: { deletionTimestamp: toTimestamp(NOW) } };
    const daemon = { owner: { kind: 'DaemonSet', name: 'logs' } };
    expect(stepOf(tainted([daemon, stopping]))).toMatchObject({ state: 'Evicting', evict: [] });
    expect(stepOf(tainted([daemon])).evict).toEqual(['a-0']);
  });

  it('takes one node at a time, and passes over one that is blocked', () => {
    const stateOfB = (first) =>
      stepOf(
        tainted([web], inState(first)).node('b', {
          pods: [web],
          node,
          machine: inState('Waiting'),
        }),
        { name: 'b' },
      ).state;
    expect(['Waiting', 'Evicting', 'Blocked'].map(stateOfB)).toEqual([
      'Waiting',
      'Waiting',
      'Evicting',
    ]);
    expect(stepOf(tainted([web], {})).state).toBe('Waiting');
  });

  it.each([
    [
      'a budget',
      () => tainted([1, web]).add(podBudget('web', 0)),
      'default/web allows no eviction',
    ],
    ['a bare pod', () => tainted([{ owner: null }]), 'no controller'],
    ['a doubt', () => tainted([web], { unproven: true }), "someone else's"],
    [
      'a closed window',
      () => tainted([web], {}, { disruption: { budgets: [{ nodes: 0 }] } }),
      'disruption budget',
    ],
    [
      'a drain that would stall',
      () => tainted([web, web]).add(podBudget('web', 1)),
      'would use up',
    ],
    [
      'a pod that would come back, which its budget cannot spare',
      () =>
        tainted([{ ...web, tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] }]).add(
          podBudget('web', 0),
        ),
      'cannot spare',
    ],
    [
      'a protected node',
      () =>
        new Scene().node('a', {
          pods: [web],
          node: { ...node, annotations: { [Annotation.protected]: 'true' } },
        }),
      'it is marked',
    ],
  ])('is held by %s, with no pod evicted', (_, scene, reason) => {
    expect(stepOf(scene())).toMatchObject({
      state: 'Blocked',
      evict: [],
      reason: expect.stringContaining(reason),
    });
  });

  it('keeps the turn while its own evictions use up the budget, until the timeout', () => {
    const scene = (since) =>
      tainted([web], inState('Evicting', since))
        .foreign('x')
        .add(podBudget('web', 0, 'web', 3));
    expect(stepOf(scene(NOW - MINUTE)).state).toBe('Evicting');
    expect(stepOf(scene(NOW - 10 * MINUTE)).state).toBe('Blocked');
  });
});

it('plans see the taint that is about to replace its stand-in, but not one that is held up', () => {
  const taintsOf = (machine) => {
    const { cluster, fleet } = tainted([], machine).world();
    return withExpectedTaints(cluster.nodes[0], fleet.machines[0], fleet.groups[0]).taints;
  };
  expect([{}, inState('Evicting')].map(taintsOf)).toEqual([[taint], [taint]]);
  expect([inState('Blocked'), { unproven: true }].map(taintsOf)).toEqual([
    node.taints,
    node.taints,
  ]);
});

describe('a pod that landed before a NoSchedule taint', () => {
  const slipped = { withheld: [], slipped: ['uid-default-a-0'] };
  const cache = {
    volumes: [{ name: 'cache', emptyDir: {} }],
    status: { startTime: toTimestamp(NOW) },
  };
  const arrived = (pod) => tainted([pod, web], {}, node);

  it('goes without a turn, and alone, once it has somewhere to go', () => {
    expect(stepOf(arrived(cache), slipped).reason).toContain('would find no other node');
    expect(stepOf(arrived(cache).foreign('x'), slipped).evict).toEqual(['a-0']);
    const beside = arrived(cache);
    beside.fleet.groups.push(group('general'));
    expect(stepOf(beside, slipped).evict).toEqual(['a-0']);
  });

  it('stays if nothing would restart it, or if it has had time to fill its emptyDir', () => {
    const settled = arrived({ volumes: cache.volumes }).foreign('x');
    expect(stepOf(settled, slipped).reason).toContain('local volume cache');
    expect(stepOf(arrived({ owner: null }).foreign('x'), slipped).state).toBe('Blocked');
  });
});
