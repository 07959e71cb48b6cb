import { nodeGroup, podSpec, workload } from '../support/manifests.js';
import { DAY, HOUR, play } from './play.js';

const web = workload('Deployment', 'web', { replicas: 0, pod: podSpec({ cpu: '500m' }) });
const run = (rows, spec = {}) =>
  play(
    [nodeGroup('any', { maxNodes: 50, ...spec }), web],
    rows.map(([t, replicas]) => [t, 'web', replicas]),
  );
const launchTimes = ({ all }) => all('launched').map(({ t }) => t);

/** Four pods come at 9:05 on each of these days, and go at 17:00. */
const mornings = (days) =>
  days.flatMap((day) => [
    [day * DAY + 9 * HOUR + 300, 4],
    [day * DAY + 17 * HOUR, 0],
  ]);

test('under a steady climb, fewer pods wait than with no forecast', () => {
  const climb = Array.from({ length: 120 }, (_, at) => [at * 120, 40 + 2 * at]);
  const [none, balanced] = ['Cost', 'Balanced'].map(
    (optimizeFor) => run(climb, { optimizeFor }).totals,
  );
  expect(balanced.podsWaited - 40).toBeLessThan((none.podsWaited - 40) / 2);
  expect(balanced.cost).toBeLessThan(none.cost * 1.05);
});

test('a first climb after a flat day stops waiting once it has lasted three steps', () => {
  const climb = Array.from({ length: 35 }, (_, at) => [DAY + 60 + at * 120, 208 + 8 * at]);
  const { all } = run([[0, 200], ...climb, [DAY + 2 * HOUR, 480]]);
  const boundAt = new Map(all('bound').map(({ pod, t }) => [pod, t]));
  const late = all('created').filter(({ t }) => t > DAY + 33 * 60);
  expect(late.length).toBeGreaterThan(100);
  expect(late.filter(({ pod, t }) => boundAt.get(pod) > t + 10)).toEqual([]);
});

test('a climb of one pod every five minutes gets room too', () => {
  const climb = Array.from({ length: 36 }, (_, at) => [HOUR + at * 300 + 30, 41 + at]);
  const { all } = run([[0, 40], ...climb]);
  const boundAt = new Map(all('bound').map(({ pod, t }) => [pod, t]));
  const late = all('created').filter(({ t }) => t > HOUR + 40 * 60);
  expect(late.length).toBeGreaterThan(20);
  expect(late.filter(({ pod, t }) => boundAt.get(pod) > t + 10)).toEqual([]);
});

describe.each(['Balanced', 'Latency'])('under %s, pods that no machine could take', (mode) => {
  const apart = {
    topologyKey: 'kubernetes.io/os',
    labelSelector: { matchLabels: { app: 'solo' } },
  };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
  const solo = workload('Deployment', 'solo', {
    replicas: 0,
    pod: podSpec({ cpu: '900m' }, { affinity }),
  });
  const climb = Array.from({ length: 60 }, (_, at) => [HOUR + at * 60, 2 + at]);
  const daily = [0, 1, 2, 3].flatMap((day) => [
    [day * DAY + 9 * HOUR, 30],
    [day * DAY + 10 * HOUR, 1],
  ]);

  test.each([
    ['keep coming', climb],
    ['come every day', daily],
  ])('buy nothing if they %s', (_, rows) => {
    const { all } = play(
      [nodeGroup('any', { maxNodes: 50, optimizeFor: mode }), solo],
      [[0, 1], ...rows].map(([t, replicas]) => [t, 'solo', replicas]),
    );
    expect(all('bound')).toHaveLength(1);
    expect(all('launched')).toHaveLength(1);
  });
});

test.each(['Balanced', 'Latency'])(
  'a burst that a step divides buys no room, under %s',
  (optimizeFor) => {
    const rows = [
      [0, 16],
      [3 * HOUR, 100],
      [3 * HOUR + 120, 200],
      [5 * HOUR, 200],
    ];
    const { all } = run(rows, { optimizeFor });
    const used = new Set(all('bound').map(({ machine }) => machine));
    expect(all('launched').filter(({ machine }) => !used.has(machine))).toEqual([]);
  },
);

test('after two like mornings, the machine is Ready for the third, in a group with no pods', () => {
  const { all, totals } = run(mornings([0, 1, 2, 3]), { optimizeFor: 'Latency' });
  const fourth = 3 * DAY + 9 * HOUR + 300;
  expect(all('bound').filter(({ t }) => t === fourth)).toHaveLength(4);
  expect(totals.podsWaited).toBeLessThanOrEqual(12);
});

test.each(['Balanced', 'Latency'])(
  'one spike buys nothing on later days, under %s',
  (optimizeFor) => {
    const rows = [
      [0, 16],
      [DAY + HOUR, 100],
      [DAY + 2 * HOUR, 16],
      [16 * DAY, 16],
    ];
    expect(launchTimes(run(rows, { optimizeFor })).filter((t) => t > DAY + 2 * HOUR)).toEqual([]);
  },
);

test.each(['Balanced', 'Latency'])('a flat load pays for no room, under %s', (optimizeFor) => {
  const flat = [
    [0, 160],
    [3 * DAY, 160],
  ];
  expect(run(flat, { optimizeFor }).totals.cost).toBe(
    run(flat, { optimizeFor: 'Cost' }).totals.cost,
  );
});

test('a group that loses its pods after bursts empties after its window', () => {
  const bursts = Array.from({ length: 36 }, (_, at) => [at * 600 + 30, at % 2 ? 60 : 30]);
  const end = 6 * HOUR;
  const spec = { optimizeFor: 'Latency', scaleDownPolicy: { stabilizationWindowSeconds: 600 } };
  const { all } = run([...bursts, [end, 0], [end + 700, 0]], spec);
  expect(all('deleted')).toHaveLength(all('launched').length);
});

test('the room stays within maxNodes', () => {
  const climb = Array.from({ length: 60 }, (_, at) => [at * 120, 10 + 2 * at]);
  const { events } = run(climb, { optimizeFor: 'Latency', maxNodes: 4, offeringIDs: ['large'] });
  let machines = 0;
  const counts = events.map(({ type }) => (machines += { launched: 1, deleted: -1 }[type] ?? 0));
  expect(Math.max(...counts)).toBe(4);
});

test("under the cluster's cap, one group's room gives way to another group's pods", () => {
  const inGroup = (name, cpu) =>
    workload('Deployment', name, {
      replicas: 0,
      pod: podSpec({ cpu }, { nodeSelector: { for: name } }),
    });
  const groupFor = (name, spec) =>
    nodeGroup(name, { labels: { for: name }, offeringIDs: ['small'], ...spec });
  const items = [
    groupFor('web', { optimizeFor: 'Latency', maxNodes: 50 }),
    groupFor('job'),
    inGroup('web', '1500m'),
    inGroup('job', '1500m'),
  ];
  // Each pod needs a machine. The cap leaves one beyond web's peak, and its room takes that one.
  const waves = Array.from({ length: 36 }, (_, at) => [at * 600 + 300, 'web', at % 2 ? 30 : 26]);
  const comesAt = 4 * HOUR + 60;
  const { all } = play(items, [...waves, [comesAt, 'job', 1]], { limits: { nodes: 31 } });
  const { pod } = all('created').find(({ workload: key }) => key === 'default/job');
  const waited = all('bound').find((event) => event.pod === pod).t - comesAt;
  const countBefore = (type) => all(type).filter(({ t }) => t < comesAt).length;
  expect(countBefore('launched') - countBefore('deleted')).toBe(31);
  expect(waited).toBeLessThan(2 * 60);
});

test('under Latency, most pods of a rise that lasts some minutes find a node', () => {
  const rises = Array.from({ length: 7 }, (_, at) => at * 1900).flatMap((start) => [
    ...[0, 1, 2, 3, 4, 5, 6, 7].map((minute) => [start + minute * 60, 10 + 12 * minute]),
    [start + 720, 10],
  ]);
  const { all } = run(rises, { optimizeFor: 'Latency' });
  const boundAt = new Map(all('bound').map(({ pod, t }) => [pod, t]));
  const late = all('created').filter(({ t }) => t > 2 * HOUR);
  const waited = late.filter(({ pod, t }) => boundAt.get(pod) > t + 10);
  expect(waited.length / late.length).toBeLessThan(1 / 3);
});

test('room for a daily step is not bought again once its pods have come', () => {
  const rows = [0, 1, 2, 3].flatMap((day) => [
    [day * DAY + 9 * HOUR, 60],
    [day * DAY + 17 * HOUR, 6],
  ]);
  const { all } = run([[0, 6], ...rows], { optimizeFor: 'Latency' });
  const used = new Set(all('bound').map(({ machine }) => machine));
  expect(all('launched').filter(({ machine }) => !used.has(machine))).toEqual([]);
});
