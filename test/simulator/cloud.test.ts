import { nodeGroup, offerings, podSpec, workload } from '../support/manifests.js';
import { DAY, HOUR, play } from './play.js';

const MONTH = 730 * HOUR;
const web = workload('Deployment', 'web');
const times = (events) => events.map(({ t }) => t);
const steady = (seconds, replicas = 1) => [
  [0, 'web', replicas],
  [seconds, 'web', replicas],
];

describe('a machine', () => {
  const briefly = [
    [0, 'web', 1],
    [300, 'web', 0],
    [3 * HOUR, 'web', 0],
  ];

  it('is Ready a boot after its launch, and its pod waits until then', () => {
    const { all, totals } = play([nodeGroup(), web], steady(HOUR), { bootMs: 75_000 });
    const [launched] = all('launched');
    expect(launched).toMatchObject({ t: 0.5, offering: 'small' });
    expect(all('ready')).toEqual([{ t: 75.5, type: 'ready', machine: launched.machine }]);
    expect(totals).toMatchObject({ podsWaited: 1, waitSeconds: 75.5, machinesLaunched: 1 });
  });

  it('is billed from its launch to its deletion, as the timeline shows too', () => {
    const { all, totals, timeline } = play([nodeGroup(), web], briefly);
    const seconds = all('deleted')[0].t - all('launched')[0].t;
    expect(seconds).toBeLessThan(HOUR / 2);
    expect(totals.cost).toBeCloseTo((20.1 * seconds) / MONTH, 9);
    const meanBill = timeline.reduce((sum, { bill }) => sum + bill, 0) / timeline.length;
    expect((meanBill * 3 * HOUR) / MONTH).toBeCloseTo(totals.cost, 9);
  });

  it('is kept for most of a billing period, and billed for all of it', () => {
    const group = nodeGroup('any', { disruption: { billingPeriod: '1h' } });
    const { all, totals } = play([group, web], briefly);
    expect(all('deleted')[0].t).toBeGreaterThan(HOUR / 2);
    expect(totals.cost).toBeCloseTo(20.1 / 730, 9);
  });
});

describe('the floor', () => {
  const sizes = [
    { id: 'cpu', monthlyPrice: 73, allocatable: { cpu: 5, memory: '5Gi' } },
    { id: 'memory', monthlyPrice: 146, allocatable: { cpu: 5, memory: '17Gi' } },
  ];
  const agent = workload('DaemonSet', 'agent', { pod: podSpec({ cpu: '1', memory: '1Gi' }) });

  // Beside the DaemonSet, an hour of 4 cores costs 0.1 with 4 GiB, and 0.2 with 16 GiB.
  it.each([
    ['half of the first size', { cpu: '2', memory: '1Gi' }, 0.05],
    ['half of the second', { cpu: '1', memory: '8Gi' }, 0.1],
    ['a quarter of each', { cpu: '2', memory: '5Gi' }, 0.075],
  ])('is %s, whatever the group may buy', (_, requests, floorCost) => {
    const app = workload('Deployment', 'web', { pod: podSpec(requests) });
    const group = nodeGroup('any', { offeringIDs: ['memory'] });
    const { totals } = play([group, agent, app], steady(HOUR), { sizes });
    expect(totals.floorCost).toBeCloseTo(floorCost, 9);
  });
});

describe('a stock-out', () => {
  const firstLaunch = (seed, stockOuts) =>
    play([nodeGroup(), web], steady(DAY), { seed, stockOuts }).all('launched')[0];

  it('delays a purchase or changes its size, as the seed says', () => {
    const launches = [1, 2, 3, 4, 5, 6].map((seed) => firstLaunch(seed, 0.5));
    expect(times(launches)).toContain(0.5);
    expect(Math.max(...times(launches))).toBeGreaterThan(1);
    expect(launches.map(({ offering }) => offering)).toContain('large');
  });

  it('costs nothing, and leaves the pod pending while it lasts', () => {
    const { totals } = play([nodeGroup(), web], steady(2 * HOUR), { stockOuts: 1 });
    expect(totals).toMatchObject({ cost: 0, machinesLaunched: 0, podsPending: 1 });
  });
});

describe('a Spot preemption', () => {
  const sizes = [...offerings, { ...offerings[0], id: 'spot', monthlyPrice: 6, spot: true }];
  const spot = nodeGroup('any', { spotConfig: { maxSpotPercentage: 100 } });
  const run = (group, options) => play([group, web], steady(DAY), { sizes, ...options });
  const spotLifetimeMs = 4 * HOUR * 1000;

  it('takes a machine with its pods, at a time that the seed sets, and another is bought', () => {
    const { all, totals } = run(spot, { spotLifetimeMs });
    const [lost] = all('evicted');
    expect(lost).toMatchObject({ reason: 'MachineLost', t: all('deleted')[0].t });
    expect(all('launched')[1].t).toBe(lost.t + 0.5);
    expect(totals.podsPending).toBe(0);
    expect(run(spot, { spotLifetimeMs, seed: 2 }).all('evicted')[0].t).not.toBe(lost.t);
  });

  it('needs both a lifetime and a Spot machine', () => {
    expect(run(spot, {}).all('deleted')).toEqual([]);
    expect(run(nodeGroup(), { spotLifetimeMs }).all('deleted')).toEqual([]);
  });
});

describe('a run', () => {
  const sizes = [...offerings, { ...offerings[1], id: 'spot', monthlyPrice: 50, spot: true }];
  const items = [
    nodeGroup('any', { maxNodes: 30, spotConfig: { maxSpotPercentage: 100 } }),
    workload('Deployment', 'web', { pod: podSpec({ cpu: '2' }) }),
  ];
  const wave = [2, 4, 6, 8, 10, 13, 16, 9, 3, 3, 12, 5, 1, 1, 1].map((replicas, step) => [
    step * 600,
    'web',
    replicas,
  ]);
  const options = { sizes, stockOuts: 0.2, spotLifetimeMs: HOUR * 1000, seed: 3 };

  it('has the same events for the same input', () => {
    const { events, all } = play(items, wave, options);
    expect(all('evicted')).not.toEqual([]);
    expect(play(items, wave, options).events).toEqual(events);
  });

  it.each([3, 6, 10])('decides nothing by the load from step %d on', (step) => {
    const [cut] = wave[step];
    const untilCut = (rows) => play(items, rows, options).events.filter(({ t }) => t < cut);
    expect(untilCut([...wave.slice(0, step), [cut, 'web', 0]])).toEqual(untilCut(wave));
  });
});
