import { nodeGroup, podSpec, workload } from '../support/manifests.js';
import { HOUR, play, podBudget } from './play.js';

const app = (name, kind = 'Deployment') => workload(kind, name, { pod: podSpec({ cpu: '1' }) });
const raised = { schedules: [{ schedule: '0 6 * * *', duration: '3h', minNodes: 5 }] };

/** For each workload, how many of its pods run after each event. */
function running({ events }) {
  const workloads = new Map();
  const counts = {};
  const bound = new Set();
  return events.map(({ t, type, pod, workload: name }) => {
    if (type === 'created') workloads.set(pod, name);
    const change = type === 'bound' ? 1 : bound.has(pod) ? -1 : 0;
    if (change > 0) bound.add(pod);
    else bound.delete(pod);
    const key = workloads.get(pod)?.replace('default/', '');
    if (key) counts[key] = (counts[key] ?? 0) + change;
    return { t, ...counts };
  });
}

function mostMachines({ events }) {
  let count = 0;
  return Math.max(...events.map(({ type }) => (count += { launched: 1, deleted: -1 }[type] ?? 0)));
}

describe.each(['Balanced', 'Cost'])(
  'with a scheduled minimum of small machines: %s',
  (optimizeFor) => {
    const group = nodeGroup('any', { maxNodes: 8, optimizeFor, ...raised });

    test('a burst that only large machines can hold gets them, within the cap', () => {
      const rows = [0, 7 * HOUR, 8 * HOUR].map((t) => [t, 'web', t === 0 ? 2 : 60]);
      const run = play([group, app('web')], rows);
      expect(running(run).at(-1).web).toBe(60);
      expect(mostMachines(run)).toBe(8);
    });

    test('so does a load that grows a pod at a time', () => {
      const ramp = Array.from({ length: 45 }, (_, at) => [6 * HOUR + 200 * at, 'web', 3 + at]);
      const run = play([group, app('web')], [[0, 'web', 2], ...ramp, [8.9 * HOUR, 'web', 47]]);
      expect(running(run).at(-1).web).toBe(47);
      expect(mostMachines(run)).toBe(8);
    });
  },
);

test.each([
  ['the group is too small to hold room ahead', []],
  ['its pending pods use up its budget', [podBudget('web', { maxUnavailable: 1 })]],
])('a steady rise gets larger machines, though %s', (_, budgets) => {
  const ramp = Array.from({ length: 24 }, (_, at) => [HOUR + 400 * at, 'web', 3 + at]);
  const rows = [[0, 'web', 2], ...ramp, [4 * HOUR, 'web', 26]];
  const run = play([nodeGroup('any', { maxNodes: 4 }), app('web'), ...budgets], rows);
  expect(running(run).at(-1).web).toBe(26);
  expect(mostMachines(run)).toBe(4);
});

test('so does a rise that takes every place within minutes', () => {
  const ramp = Array.from({ length: 24 }, (_, at) => [HOUR + 60 * at, 'web', 3 + at]);
  const rows = [[0, 'web', 2], ...ramp, [2 * HOUR, 'web', 26]];
  const run = play([nodeGroup('any', { maxNodes: 4 }), app('web')], rows);
  expect(running(run).at(-1).web).toBe(26);
  expect(mostMachines(run)).toBe(4);
});

describe('after a day on which pods waited at the cap, they all run', () => {
  const twoDays = (steps) =>
    [0, 24].flatMap((day) => steps.map(([hour, pods]) => [(day + hour) * HOUR, 'web', pods]));

  test('if a schedule takes every place', () => {
    const rows = twoDays([
      [0, 2],
      [7, 22],
      [8, 22],
    ]);
    const run = play([nodeGroup('any', { maxNodes: 5, ...raised }), app('web')], rows);
    expect(running(run).at(-1).web).toBe(22);
    expect(mostMachines(run)).toBe(5);
  });

  test('if small bursts come before the large one', () => {
    const rows = twoDays([
      [0, 2],
      [4, 4],
      [8, 6],
      [12, 18],
      [13, 18],
    ]);
    const run = play([nodeGroup('any', { maxNodes: 3 }), app('web')], rows);
    expect(running(run).at(-1).web).toBe(18);
    expect(mostMachines(run)).toBe(3);
  });
});

describe('under a flood of pods of the same shape', () => {
  const group = nodeGroup('any', { maxNodes: 3 });
  const rows = [
    [0, 'shop', 2],
    [0, 'flood', 0],
    [HOUR, 'flood', 100],
    [2 * HOUR, 'flood', 100],
  ];

  test('the evicted pods get the room that was kept for them', () => {
    const run = play(
      [group, app('shop'), app('flood'), podBudget('shop', { maxUnavailable: 1 })],
      rows,
    );
    const counts = running(run);
    expect(counts.at(-1)).toMatchObject({ shop: 2, flood: 22 });
    expect(run.totals.evictions).toBe(2);
    const [{ t: evictedAt }] = run.all('evicted');
    expect(counts.findLast(({ shop }) => shop < 2).t - evictedAt).toBeLessThan(60);
  });

  test.each([
    ['a budget allows no eviction', [app('shop'), podBudget('shop', { maxUnavailable: 0 })]],
    ['its pods are not interchangeable', [app('shop', 'StatefulSet')]],
  ])('a small machine stays, and the last place is still used, if %s', (_, items) => {
    const run = play([group, app('flood'), ...items], rows);
    expect(running(run).at(-1)).toMatchObject({ shop: 2, flood: 16 });
    expect(run.totals.evictions).toBe(0);
  });
});

test('no pod is evicted for the last place if nothing says that more room will be needed', () => {
  const rows = [0, 1, 2].map((step) => [step * 300, 'web', Math.min(2 + 2 * step, 4)]);
  const run = play([nodeGroup('any', { maxNodes: 2 }), app('web')], rows);
  expect(run.totals).toMatchObject({ evictions: 0, machinesLaunched: 2 });
});
