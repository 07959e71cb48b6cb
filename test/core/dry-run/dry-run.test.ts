import { preview } from '../../../core/decisions/preview.js';
import { carriedOn, compare, lookOf } from '../../../core/dry-run/comparison.js';
import { entriesIn, reportOn } from '../../../core/dry-run/report.js';
import { withWatchedPools } from '../../../core/dry-run/watched-pools.js';
import { MONTH } from '../../../core/time.js';
import { FAMILY, pool, scene } from '../../support/adoption.js';
import { NOW, rawPod } from '../../support/builders.js';

const busy = rawPod('web-0', { nodeName: 'old-0', cpu: '7' });

function look({ world: real, group, pools }) {
  const { world, nodes } = withWatchedPools(real, [{ group, pools }]);
  return lookOf(real, nodes, preview(world));
}

test('the nodes of pools that GKE autoscales are planned for as if they were adopted', () => {
  const pools = [pool('old'), pool('fixed', { autoscaling: undefined, size: 0 })];
  expect(compare(undefined, look(scene(pools, { pods: [busy] })), NOW).entry).toMatchObject({
    actual: { nodes: 2, monthlyCost: 160 },
    planned: { nodes: 1, monthlyCost: 80, add: {}, remove: { old: 1 } },
  });
});

test('a group that names pools watches only those, and would buy from them', () => {
  const pools = [pool('old', { size: 1 }), pool('other', { cpu: 1 })];
  const pods = [busy, rawPod('web-1', { cpu: '7' })];
  const { entry } = compare(
    undefined,
    look(scene(pools, { pods, gke: { nodePools: ['old'] } })),
    NOW,
  );
  expect(entry).toMatchObject({
    pendingPods: 1,
    actual: { nodes: 1 },
    planned: { add: { old: 1 } },
  });
});

test('a pool counts once, for the group that could buy from it', () => {
  const requirements = [{ key: FAMILY, operator: 'In', values: ['e2'] }];
  const { world, group, pools } = scene([pool('old')]);
  const choosy = { ...scene(pools, { spec: { requirements } }).group, key: 'default/a' };
  world.fleet.groups.push(choosy);
  const watched = withWatchedPools(
    world,
    [choosy, group].map((one) => ({ group: one, pools })),
  );
  expect(watched.world.fleet.machines.map((one) => one.group)).toEqual([group.key, group.key]);
});

test('a node with no price is named, and one that is not Ready is billed on both sides', () => {
  const pools = [pool('old'), pool('gpu', { size: 1, offerings: [], problem: 'No price.' })];
  const { entry } = compare(undefined, look(scene(pools, { pods: [busy], down: ['old-1'] })), NOW);
  expect(entry).toMatchObject({
    unpriced: ['gpu-0'],
    actual: { monthlyCost: 160 },
    planned: { monthlyCost: 160 },
  });
});

describe('the report', () => {
  const withNodes = (size) => look(scene([pool('old', { size })], { pods: [busy] }));
  /** Two nodes for half a month, and then three for as long again. */
  function run(start) {
    const first = compare(undefined, withNodes(2), start);
    const second = compare(first, withNodes(3), start + MONTH / 2);
    return [first.entry, second.entry, carriedOn(second.entry, start + MONTH)];
  }
  const line = (comparison) => JSON.stringify({ level: 'info', comparison, msg: 'Dry run' });

  test('adds up both costs, and lists only the changes', () => {
    const report = reportOn(run(NOW));
    expect(report).toMatchObject({ watchedMs: MONTH, cost: { actual: 200, planned: 80 } });
    expect(report.changes.map(({ actual }) => actual.add)).toEqual([{}, { old: 1 }]);
  });

  test('keeps its totals when the log has lost its first lines', () => {
    expect(reportOn(run(NOW).slice(2)).cost).toEqual({ actual: 200, planned: 80 });
  });

  test('adds up restarts, and counts replicas that watched side by side once', () => {
    const restarted = reportOn([...run(NOW + 2 * MONTH), ...run(NOW)]);
    expect(restarted).toMatchObject({ watchedMs: 2 * MONTH, cost: { actual: 400 } });
    expect(reportOn([...run(NOW), ...run(NOW + 1000), ...run(NOW)]).cost.actual).toBe(200);
  });

  test('is read from a log with prefixes, CRLF, other lines and a line that is cut off', () => {
    const [first, second, third] = run(NOW).map(line);
    const log = [
      first.slice(0, 90),
      'Starting',
      `[pod/a] 2026-01-15T12:00:00Z ${second}`,
      third,
      '',
    ];
    expect(entriesIn(log.join('\r\n'))).toEqual([undefined, ...run(NOW).slice(1)]);
    expect(entriesIn('{"comparison":1}')).toEqual([undefined]);
    expect(reportOn([])).toBeUndefined();
  });

  test('counts an entry whose times are in seconds as damaged', () => {
    const [{ startedAt, at, ...rest }] = run(NOW);
    const inSeconds = { ...rest, startedAt: startedAt / 1000, at: at / 1000 };
    expect(entriesIn(line(inSeconds))).toEqual([undefined]);
  });

  test("is read from Cloud Logging's export, which is an indented list with the newest first", () => {
    const entries = run(NOW).map((one) => ({ ...one, unpriced: ['a"}'] }));
    const list = entries.toReversed().map((comparison) => ({ jsonPayload: { comparison } }));
    expect(reportOn(entriesIn(JSON.stringify(list, null, 2)))).toEqual(reportOn(entries));
  });
});
