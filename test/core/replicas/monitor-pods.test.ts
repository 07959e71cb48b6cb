import { budgetOf, podOf, revisionOf } from '../../../core/replicas/monitor-objects.js';
import { planPods, waitOf } from '../../../core/replicas/monitor-plan.js';
import { podTemplate } from '../../../core/api/monitor-pod-fields.js';
import { HOUR, SECOND } from '../../../core/time.js';
import { NOW, rawPod } from '../../support/builders.js';
import { storedMonitor } from '../../support/monitors.js';
import { plan as planPurchases } from '../scale-up/support.js';
import { podBudget, Scene } from '../scale-down/scene.js';

const OLD = { revision: 'old' };
const UNREADY = { readySince: undefined };
const podsOf = (states) =>
  states.map((state, index) => {
    const since = { createdAt: NOW - HOUR, readySince: NOW - HOUR };
    return { name: `p-${index}`, index, revision: 'new', ...since, ...state };
  });
const plan = (desired, states, goal = {}) =>
  planPods(podsOf(states), { desired, revision: 'new', ...goal }, NOW);
const indexes = (pods) => pods.map(({ index }) => index);

describe('the plan', () => {
  test('fills gaps, but not while the old pod holds the name', () => {
    expect(plan(4, [{}, { index: 2, terminatingAt: NOW }]).create).toEqual([1, 3]);
  });

  test('removes the highest indexes first, by number', () => {
    expect(indexes(plan(9, Array(12).fill({})).surplus)).toEqual([11, 10, 9]);
  });

  test('replaces a pod that has ended, but not in a busy loop', () => {
    const { finished, recheckAt } = plan(2, [
      { finished: true },
      { finished: true, createdAt: NOW },
    ]);
    expect([indexes(finished), recheckAt]).toEqual([[0], NOW + 5 * SECOND]);
  });

  test('forces out a pod that a dead node keeps, once', () => {
    const overdue = { terminatingAt: NOW - 30 * SECOND };
    const { stuck, recheckAt } = plan(3, [
      overdue,
      { terminatingAt: NOW },
      { ...overdue, forced: true },
    ]);
    expect([indexes(stuck), recheckAt]).toEqual([[0], NOW + 30 * SECOND]);
  });

  test.each([
    ['begins at the highest index', [OLD, OLD, OLD], 2],
    ['goes on once the new pod is Ready', [OLD, OLD, {}], 1],
    ['waits for the old pod to end', [OLD, OLD, { ...OLD, terminatingAt: NOW }], undefined],
    ['waits for the new pod to exist', [OLD, OLD], undefined],
    ['stops at a new pod that is not Ready', [OLD, OLD, UNREADY], undefined],
    ['stops at a new pod that has failed', [OLD, OLD, { finished: true }], undefined],
    ['takes a broken old pod first', [{ ...OLD, ...UNREADY }, OLD, OLD], 0],
    ['ends', [{}, {}, {}], undefined],
  ])('of a rollout %s', (_, states, index) => {
    expect(plan(3, states).roll?.index).toBe(index);
  });

  test('of a rollout waits out minReadySeconds', () => {
    const states = [OLD, { readySince: NOW - 4 * SECOND }];
    const early = plan(2, states, { minReadySeconds: 10 });
    expect([early.roll, early.recheckAt]).toEqual([undefined, NOW + 6 * SECOND]);
    expect(plan(2, states, { minReadySeconds: 4 }).roll.index).toBe(0);
  });
});

test('it is Ready only with exactly the desired pods, Ready and current', () => {
  const reason = (states) => waitOf(podsOf(states), { desired: 1, revision: 'new' })?.reason;
  const all = [[{}], [], [UNREADY], [{}, UNREADY], [OLD]].map(reason);
  expect(all).toEqual([undefined, 'Scaling', 'Scaling', 'Scaling', 'RollingOut']);
});

describe('a pod', () => {
  test.each(Object.keys(podTemplate.shape))(
    'takes %s from the template, and rolls for it',
    (key) => {
      const value = ['labels', 'annotations'].includes(key) ? { key: 'marker' } : ['marker'];
      const monitor = storedMonitor({ podTemplate: { [key]: value } });
      expect(JSON.stringify(podOf(monitor, 0))).toContain('marker');
      expect(revisionOf(monitor)).not.toBe(revisionOf(storedMonitor()));
    },
  );

  test('does not roll for what does not show in it', () => {
    const spec = { nodesPerMonitor: 15, scaleDownDelay: '1m', podDisruptionBudget: {} };
    expect(revisionOf(storedMonitor(spec))).toBe(revisionOf(storedMonitor()));
  });

  test('has a valid label whatever the length of the name', () => {
    const label = (name) =>
      podOf(storedMonitor({}, name), 0).metadata.labels['monitor.example.com/name'];
    expect(label('a'.repeat(100))).toHaveLength(63);
    expect(label('a'.repeat(100))).not.toBe(label('a'.repeat(101)));
  });
});

test.each([
  [{}, 5, 4],
  [{}, 0, 0],
  [{ maxUnavailable: 0 }, 5, 5],
  [{ maxUnavailable: '30%' }, 5, 3],
  [{ minAvailable: '30%' }, 5, 2],
  [{ minAvailable: 3 }, 5, 3],
])('the budget %j of %i pods keeps %i', (podDisruptionBudget, desired, kept) => {
  expect(budgetOf(storedMonitor({ podDisruptionBudget }), desired).spec.minAvailable).toBe(kept);
});

describe('node scaling', () => {
  const { labels, annotations } = podOf(storedMonitor(), 0).metadata;
  const owner = { kind: 'StateMonitor', name: 'default' };
  const monitorPod = { cpu: 4, owner, labels, annotations, volumes: [{ name: 'v', emptyDir: {} }] };

  test('buys no machine for a monitor pod', () => {
    const { launch, unschedulable } = planPurchases([rawPod('monitor', monitorPod)]);
    expect(launch).toEqual([]);
    expect(JSON.stringify(unschedulable)).toContain("it is a StateMonitor's");
  });

  test('removes a node that it fills, with nowhere else for it to go, unless its budget objects', () => {
    const scene = () => new Scene().node('a', { pods: [monitorPod] });
    expect(scene().plan().steps).toEqual([expect.stringMatching(/ a$/)]);
    const guarded = scene().add(podBudget('state-monitor', 0)).plan();
    expect([guarded.steps, guarded.verdict('a').code]).toEqual([[], 'PodDisruptionBudget']);
  });
});
