import { expectedGrowth, stepsUntilChange } from '../../../core/demand/forecast/growth.js';
import { podsByGroup } from '../../../core/demand/forecast/group-pods.js';
import { countsUntil, recorded } from '../../../core/demand/forecast/history.js';
import { describeRoom } from '../../../core/demand/forecast/room.js';
import { followRise } from '../../../core/demand/forecast/rise.js';
import { forecastSettings } from '../../../core/demand/forecast/settings.js';
import { toPod } from '../../../core/scheduling/pod.js';
import { MINUTE, toTimestamp } from '../../../core/time.js';
import { group, machine, NOW, rawPods } from '../../support/builders.js';

const stepMs = 10 * MINUTE;
const settings = {
  methods: ['Pattern', 'Trend', 'Bursts'],
  stepMs,
  stepsADay: 144,
  shareOfStep: 1,
  burstQuantile: 0.5,
  leastUsed: 0.5,
  mostShare: 1,
};
const flat = (steps, count = 100) => Array(steps).fill(count);
/** Ten more pods run in steps 50 to 59. */
const busyDay = [...flat(50), ...flat(10, 110), ...flat(84)];
const growthAfter = (counts, changes = {}) =>
  expectedGrowth(counts, { ...settings, ...changes }).growth;

test("a group's pods include the pending pods of its workloads, unless they are gated", () => {
  const [running, pending, gated] = rawPods('web', 3).map((raw) => toPod(raw));
  const pods = [{ ...running, nodeName: 'a' }, pending, { ...gated, gated: true }];
  const fleet = { machines: [{ nodeName: 'a', group: 'default/web' }] };
  const counted = podsByGroup({ cluster: { pods }, fleet }, new Set());
  expect(counted.get('default/web')).toEqual(pods.slice(0, 2));
});

describe('the history', () => {
  const record = (old, steps, count) =>
    recorded(
      old,
      rawPods('web', count).map((raw) => toPod(raw)),
      { now: NOW + steps * stepMs, stepMs },
    );

  test('changes once in a step at most, and not at all while the count stays', () => {
    const first = record(undefined, 0, 2);
    expect(record(first, 0.9, 5)).toBe(first);
    expect(record(first, 500, 2)).toBe(first);
    const second = record(first, 3.5, 5);
    expect(second.podCounts).toBe('0 2x3 5');
    expect(countsUntil(second, NOW + 4 * stepMs)).toEqual([0, 2, 2, 2, 5, 5]);
  });

  test('keeps 15 days, and the shapes of a group that has emptied', () => {
    const { podCounts, shapes } = record(record(undefined, 0, 2), 1e6, 0);
    expect(podCounts).toBe('2x2159 0');
    expect(shapes[0]).toEqual({ millicores: 100, memoryMiB: 128 });
  });
});

test('three steps of growth are a trend, and a burst over two is not', () => {
  expect(growthAfter([100, 104, 150, 155], { leastUsed: 0 })).toMatchObject({
    pods: 5,
    method: 'Trend',
  });
  expect(growthAfter([100, 100, 150, 200], { leastUsed: 0 })).toBeUndefined();
});

test('a first trend is believed at once, and has a score after four forecasts', () => {
  const climb = (length) => Array.from({ length }, (_, at) => 100 + 5 * at);
  expect(growthAfter(climb(4))).toEqual({ pods: 5, method: 'Trend' });
  expect(growthAfter(climb(7))).toEqual({ pods: 5, method: 'Trend' });
  expect(growthAfter(climb(8))).toEqual({ pods: 5, method: 'Trend', usedPercent: 100 });
});

test('it takes two days to make a pattern, which holds its room a step early', () => {
  expect(growthAfter([...flat(144), ...busyDay, ...flat(49)])).toBeUndefined();
  const twice = [...busyDay, ...busyDay];
  expect(growthAfter([...twice, ...flat(49)])).toMatchObject({ pods: 10, method: 'Pattern' });
  expect(stepsUntilChange([...twice, ...flat(9)], settings)).toBe(40);
});

test('an exact pattern with many peaks a day scores in full', () => {
  const peak = [...flat(12), ...flat(12, 110)];
  const counts = [
    ...Array(6 * 4)
      .fill(peak)
      .flat(),
    ...flat(11),
  ];
  expect(growthAfter(counts, { leastUsed: 0.6 })).toEqual({
    pods: 10,
    method: 'Pattern',
    usedPercent: 100,
  });
});

test('a pattern that has stopped coming is dropped', () => {
  const peak = [...flat(12), ...flat(12, 110)];
  const counts = [
    ...Array(6 * 4)
      .fill(peak)
      .flat(),
    ...flat(144 + 11),
  ];
  expect(growthAfter(counts, { leastUsed: 0 })).toMatchObject({ usedPercent: 0 });
  expect(growthAfter(counts)).toBeUndefined();
});

test('a day of the week that was quiet twice holds no room', () => {
  const week = [...flat(144), ...Array(6).fill(busyDay).flat()];
  expect(growthAfter([...week, ...flat(49)])).toBeDefined();
  expect(growthAfter([...week, ...week, ...flat(49)])).toBeUndefined();
});

test('a trend that has kept ending as it was seen is no longer believed', () => {
  const counts = Array(5).fill([100, 105, 110, 115, 100]).flat().slice(0, -1);
  expect(growthAfter(counts, { leastUsed: 0, burstQuantile: 0 })).toMatchObject({ usedPercent: 0 });
  expect(growthAfter(counts, { burstQuantile: 0 })).toBeUndefined();
});

test("the room is bounded by a share of the day's pods", () => {
  // A day at the mean of 250 pods has 36,000 in its 144 steps.
  expect(growthAfter([100, 200, 300, 400], { mostShare: 0.001 })).toMatchObject({ pods: 36 });
  expect(growthAfter([...flat(141), 200, 300, 400], { mostShare: 0.001 })).toMatchObject({
    pods: 15,
  });
});

describe('a rise', () => {
  const short = { ...settings, methods: ['Rise'], stepMs: MINUTE, shareOfStep: 2 };
  const seriesOf = (...counts) => ({
    stepSeconds: 60,
    changedAt: toTimestamp(NOW - MINUTE),
    podCounts: counts.flat(2).join(' '),
  });
  const lasting = seriesOf(Array(4).fill([100, 110, 120, 130, 140]), 100);

  test('gets room at once if earlier ones went on, and loses it when it ends', () => {
    const { growth, recent, recheckAt } = followRise(lasting, 107, short, NOW);
    expect(growth).toEqual({ pods: 14, method: 'Rise', usedPercent: 75 });
    expect(recheckAt).toBe(NOW + 2 * MINUTE);
    const ended = followRise(recent, 107, short, recheckAt);
    expect([ended.growth, ended.recheckAt, ended.recent]).toEqual([undefined, Infinity, recent]);
  });

  test('gets none if earlier ones were single bursts', () => {
    const bursts = seriesOf(Array(6).fill([100, 140, 140]), 100);
    expect(followRise(bursts, 140, short, NOW).growth).toBeUndefined();
  });

  test('is counted once in a step, and keeps few steps', () => {
    const { recent } = followRise(seriesOf(flat(500)), 107, short, NOW);
    expect(recent.podCounts).toBe('100x143 107');
    expect(followRise(recent, 120, short, NOW + 1)).toMatchObject({
      recent,
      recheckAt: NOW + MINUTE,
    });
  });
});

test('the room follows the boot time of the sizes that the group runs', () => {
  const learned = [
    { offering: 'small', bootSeconds: 40 },
    { offering: 'large', bootSeconds: 200 },
  ];
  const shareWith = (...sizes) =>
    forecastSettings(
      group('web', {}, { status: { learned } }),
      sizes.map((offering) => machine(offering, { offering })),
    ).history.shareOfStep;
  expect([shareWith('small'), shareWith('small', 'large'), shareWith()]).toEqual([0.2, 1, 1]);
});

test('a flat history needs no timer', () => {
  expect(stepsUntilChange(flat(2000), settings)).toBe(Infinity);
});

test('the room is told with its cause, its cost and its score', () => {
  expect(describeRoom({ pods: 3, method: 'Trend', monthlyCost: 12.5, usedPercent: 80 })).toBe(
    'Room for 3 more pods is held, as the group keeps growing. While it is held, it costs 12.50 a month. Pods have lately used 80% of such room.',
  );
});
