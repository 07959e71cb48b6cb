import fc from 'fast-check';
import { anyCase, playCase } from './cases.js';
import { violationsOf } from './checker.js';

// To look further, give another seed and more runs: SIMULATOR_SEED=2 SIMULATOR_RUNS=500.
const seed = Number(process.env.SIMULATOR_SEED ?? 3);
const numRuns = Number(process.env.SIMULATOR_RUNS ?? 25);

test('any cluster keeps the invariants under any load, and then comes to rest', () => {
  let evictions = 0;
  const holds = (each) => {
    const run = playCase(each);
    evictions += run.totals.evictions;
    expect(violationsOf(run)).toEqual([]);
  };
  fc.assert(fc.property(anyCase, holds), { seed, numRuns });
  expect(evictions).toBeGreaterThan(numRuns / 2);
}, 3_600_000);

describe('the checker', () => {
  const app = { kind: 'Deployment', cpu: 1500, memory: 256, startSeconds: 1, stopSeconds: 0 };
  const run = playCase({
    apps: [{ ...app, replicas: 2, budget: { maxUnavailable: 0 } }],
    groups: [{ minNodes: 0, maxNodes: 2 }],
    changes: [],
    seed: 1,
  });
  const [{ machine, offering }] = run.all('launched');
  const [{ pod }] = run.all('bound');
  const t = run.totals.seconds - 1;
  const extra = (name) => [
    { type: 'created', pod: name, workload: 'default/app0' },
    { type: 'bound', pod: name, machine },
  ];

  it.each([
    ['does not fit', ['a', 'b', 'c', 'd'].flatMap(extra)],
    ['passes a cap', [{ type: 'launched', machine: 'group0-extra', offering }]],
    ['has passed its budget', [{ type: 'evicted', pod, reason: 'Drain' }]],
    ['is deleted with a pod on it', [{ type: 'deleted', machine }]],
    ['cost is', [{ type: 'launched', machine: 'group0-extra', offering, t: t - 3600 }]],
    ['could run', [{ type: 'removed', pod }, extra('a')[0]]],
    ['The last day has', [{ type: 'evicted', pod, reason: 'Drain' }]],
  ])('finds "%s" in a forged log', (problem, forged) => {
    const events = [...run.events, ...forged.map((event) => ({ t, ...event }))];
    expect(violationsOf(run)).toEqual([]);
    expect(violationsOf({ ...run, events })).toContainEqual(expect.stringContaining(problem));
  });
});
