import { nodeGroup, podSpec, workload } from '../support/manifests.js';
import { DAY, HOUR, play } from './play.js';

const web = workload('Deployment', 'web');
const mornings = { schedule: '0 7 * * mon-fri', duration: '3h', timeZone: 'Europe/Berlin' };
/** A run starts on a Monday in January, at midnight UTC. */
const opening = (day) => day * DAY + 6 * HOUR;
const groupWith = (fields) =>
  nodeGroup('any', { offeringIDs: ['small'], schedules: [{ ...mornings, ...fields }] });

function readyAt(time, { all }) {
  const upTo = (type) => all(type).filter(({ t }) => t <= time).length;
  return upTo('ready') - upTo('deleted');
}

test('six machines are Ready on each weekday morning, and none is kept or bought otherwise', () => {
  const rows = [0, 7 * DAY].map((t) => [t, 'web', 0]);
  const run = play([groupWith({ minNodes: 6 }), web], rows, { bootMs: 90_000 });
  const onEachDay = (after) =>
    [0, 1, 2, 3, 4, 5, 6].map((day) => readyAt(opening(day) + after, run));
  expect(onEachDay(0)).toEqual([6, 6, 6, 6, 6, 0, 0]);
  expect(onEachDay(3 * HOUR - 1)).toEqual([6, 6, 6, 6, 6, 0, 0]);
  expect(onEachDay(4 * HOUR)).toEqual([0, 0, 0, 0, 0, 0, 0]);
  expect(run.totals.machinesLaunched).toBe(30);
  expect(opening(4) - run.all('launched').at(-1).t).toBeLessThan(150);
});

test('a boot that is slower than assumed makes only the first morning late', () => {
  const rows = [0, 2 * DAY].map((t) => [t, 'web', 0]);
  const run = play([groupWith({ minNodes: 2 }), web], rows, { bootMs: 480_000 });
  expect([0, 1].map((day) => readyAt(opening(day), run))).toEqual([0, 2]);
});

test('a boot that was measured before the first morning starts that one early too', () => {
  const rows = [0, DAY].map((t) => [t, 'web', 1]);
  const run = play([groupWith({ minNodes: 3 }), web], rows, { bootMs: 480_000 });
  expect(readyAt(opening(0), run)).toBe(3);
});

test('pods that come as the window opens find its headroom, even above the usual maxNodes', () => {
  const headroom = { pods: [{ count: 30, requests: { cpu: '1' } }] };
  const rows = [
    [0, 'web', 0],
    [opening(0), 'web', 30],
    [opening(0) + HOUR, 'web', 30],
  ];
  const { totals } = play([groupWith({ maxNodes: 40, headroom }), web], rows);
  expect(totals).toMatchObject({ podsCreated: 30, podsWaited: 0 });
});

test('a lowered maxNodes stops purchases from its start to its end', () => {
  const rows = [
    [0, 'web', 0],
    [opening(0) - 30, 'web', 2],
    [opening(0) + HOUR, 'web', 4],
    [opening(0) + 4 * HOUR, 'web', 4],
  ];
  const { all } = play([groupWith({ maxNodes: 1 }), web], rows);
  expect(all('launched').map(({ t }) => Math.floor(t - opening(0)))).toEqual([-30, 3 * HOUR]);
});

test('a window that raises minNodes moves no pod of a flat load', () => {
  const size = (id, cpu, monthlyPrice) => ({
    id,
    monthlyPrice,
    allocatable: { cpu, memory: '8Gi' },
  });
  const sizes = [size('small', '1900m', 20), size('medium', '3900m', 38)];
  const group = nodeGroup('any', { schedules: [{ ...mornings, minNodes: 6 }] });
  const app = workload('Deployment', 'web', { pod: podSpec({ cpu: '1' }) });
  const rows = [0, 2 * DAY].map((t) => [t, 'web', 3]);
  const { totals } = play([group, app], rows, { sizes });
  expect(totals).toMatchObject({ evictions: 0, machinesLaunched: 11 });
});

test('machines for a scheduled minimum are large enough for the last peak to fit under maxNodes', () => {
  const group = nodeGroup('any', { maxNodes: 8, schedules: [{ ...mornings, minNodes: 5 }] });
  const busy = workload('Deployment', 'web', { pod: podSpec({ cpu: '1' }) });
  const rows = [0, 1].flatMap((day) => [
    [opening(day) + HOUR, 'web', 50],
    [opening(day) + 2 * HOUR, 'web', 2],
  ]);
  const { all } = play([group, busy], [[0, 'web', 2], ...rows]);
  const isInSecondPeak = ({ t }) => t >= opening(1) + HOUR && t < opening(1) + HOUR + 300;
  expect(all('bound').filter(isInSecondPeak)).toHaveLength(48);
});
