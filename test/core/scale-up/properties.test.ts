import fc from 'fast-check';
import { packingCase, worldOf as caseWorld, CASE_KINDS } from '../../../bench/planning/cases.js';
import { firstFitDecreasing } from '../../../bench/planning/first-fit.js';
import { lowerBound } from '../../../bench/planning/lower-bound.js';
import { Random } from '../../../bench/planning/random.js';
import { groupLabels } from '../../../core/fleet/node-template.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { TaintKey } from '../../../core/api/names.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { Simulation } from '../../../core/scheduling/simulation.js';
import { group, offering, rawDaemonSet, rawNode, rawPod, rawPods } from '../../support/builders.js';
import { awayFrom, HOST, listening, near, spreadOver, ZONE } from '../../support/constraints.js';
import { granted, inZones, plan } from './support.js';

const RUNS = { numRuns: Number(process.env.PLANNER_RUNS ?? 60), seed: 1 };

const rules = {
  none: () => ({}),
  zoneSpread: (app) => spreadOver(ZONE, app),
  hostSpread: (app) => spreadOver(HOST, app, { maxSkew: 2 }),
  apart: (app) => awayFrom(HOST, app),
  zonesApart: (app) => awayFrom(ZONE, app),
  avoids: () => awayFrom(HOST, 'app0'),
  together: (app) => near(ZONE, app),
  follows: () => near(HOST, 'app0'),
  port: () => listening({ hostPort: 80 }),
  pinned: () => ({ nodeSelector: { [ZONE]: 'b' } }),
};

const workloads = fc.record({
  count: fc.integer({ min: 1, max: 9 }),
  cpu: fc.constantFrom('100m', '500m', '900m', '1500m', '3'),
  memory: fc.constantFrom('128Mi', '1Gi', '3Gi'),
  priority: fc.constantFrom(0, 0, 10),
  rule: fc.oneof(fc.constant('none'), fc.constantFrom(...Object.keys(rules))),
});

const scenes = fc
  .record({
    apps: fc.array(workloads, { minLength: 1, maxLength: 6 }),
    nodes: fc.array(fc.record({ zone: fc.constantFrom('a', 'b'), cpu: fc.constantFrom(1, 2) }), {
      maxLength: 3,
    }),
    minNodes: fc.constantFrom(0, 0, 2),
    maxNodes: fc.constantFrom(3, 100, 100),
    headroom: fc.constantFrom(
      undefined,
      undefined,
      { percent: 20 },
      { pods: [{ count: 2, requests: { cpu: 1 } }] },
    ),
  })
  .map(({ apps, nodes, ...spec }) => ({
    groups: [group('web', spec, inZones('a', 'b', 'c'))],
    objects: [
      rawDaemonSet('agent'),
      ...nodes.map((options, at) => rawNode(`old-${at}`, options)),
      ...apps.flatMap(({ count, rule, ...options }, at) =>
        rawPods(`app${at}`, count, { ...options, ...rules[rule](`app${at}`) }),
      ),
    ],
    [fc.toStringMethod]: () => JSON.stringify({ apps, nodes, spec }),
  }));

const nodeFor = ({ offering: size }, name, owner, options = {}) =>
  rawNode(name, { allocatable: size.allocatable, labels: groupLabels(owner, size), ...options });

test('planning again on a plan buys nothing, as its machines register and are held', () => {
  const taints = [{ key: TaintKey.hold, effect: 'NoSchedule' }];
  const stages = fc.array(fc.constantFrom('requested', 'registered', 'held'), { minLength: 1 });
  fc.assert(
    fc.property(scenes, stages, ({ objects, groups }, stage) => {
      const first = plan(objects, { groups });
      const nodes = [];
      const machines = granted(first).map((machine, at) => {
        const reached = stage[at % stage.length];
        if (reached === 'requested') return machine;
        const ready = reached === 'held';
        nodes.push(nodeFor(first.launch[at], `n${at}`, groups[0], { taints, ready }));
        return { ...machine, nodeName: `n${at}`, state: ready ? 'serving' : 'arriving' };
      });
      const second = plan([...objects, ...nodes], { groups, machines });
      expect(second.launch.map(({ reason }) => reason)).toEqual([]);
      expect(second.unschedulable.length).toBeLessThanOrEqual(first.unschedulable.length);
    }),
    RUNS,
  );
});

test('every pod is accounted for once, and those bought for can be scheduled where planned', () => {
  fc.assert(
    fc.property(scenes, ({ objects, groups }) => {
      const { launch, waiting, unschedulable } = plan(objects, { groups });
      const bought = launch.flatMap(({ pods }, at) => pods.map((pod) => ({ pod, on: `n${at}` })));
      const keys = [...bought, ...waiting, ...unschedulable].map(({ pod }) => pod.key);
      const cluster = toCluster(objects);
      expect(keys.sort()).toEqual(cluster.pods.map(({ key }) => key).sort());
      expect(launch.length).toBeLessThanOrEqual(groups[0].spec.maxNodes);

      const simulation = Simulation.of(cluster);
      for (const { pod, on } of waiting) simulation.place(pod, simulation.node(on));
      const agents = launch.map((_, at) => rawPod(`agent-${at}`, { nodeName: `n${at}` }));
      const added = toCluster([
        ...launch.map((each, at) => nodeFor(each, `n${at}`, groups[0])),
        ...agents,
      ]);
      // A machine bought with no pods is left out: a spread may rightly send some there instead.
      added.nodes.forEach((node, at) => {
        if (launch[at].pods.length > 0) simulation.place(added.pods[at], simulation.addNode(node));
      });
      const staysPending = ({ pod, on }) => {
        if (!simulation.fits(pod, simulation.node(on))) return true;
        simulation.place(pod, simulation.node(on));
        return false;
      };
      const left = bought.reduce((rest) => rest.filter(staysPending), bought);
      expect(left.map(({ pod }) => pod.key)).toEqual([]);
    }),
    RUNS,
  );
});

test('the order of the input does not change the plan', () => {
  fc.assert(
    fc.property(scenes, ({ objects, groups: [owner] }) => {
      const mirrored = { ...owner, catalogue: owner.catalogue.toReversed() };
      expect(plan(objects.toReversed(), { groups: [mirrored] })).toEqual(
        plan(objects, { groups: [owner] }),
      );
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 3 },
  );
});

test('a few pods cost no more than the best of every way to group them', () => {
  const catalogue = [
    offering('a', { cpu: 2, memoryMB: 8192, monthlyPrice: 31 }),
    offering('b', { cpu: 4, memoryMB: 4096, monthlyPrice: 43 }),
    offering('c', { cpu: 8, memoryMB: 16384, monthlyPrice: 89 }),
  ];
  const price = (pods) => {
    const total = (slot) => pods.reduce((sum, pod) => sum + pod[slot], 0);
    return (
      catalogue.find((size) => size.cpu * 1000 >= total(0) && size.memoryMB >= total(1))
        ?.monthlyPrice ?? Infinity
    );
  };
  const best = ([pod, ...rest], sets = []) =>
    pod
      ? Math.min(
          ...[...sets, []].map((set, at) => best(rest, sets.toSpliced(at, 1, [...set, pod]))),
        )
      : sets.reduce((sum, set) => sum + price(set), 0);
  const requests = fc.tuple(
    fc.constantFrom(300, 900, 1500, 2500),
    fc.constantFrom(512, 2048, 5000),
  );
  fc.assert(
    fc.property(fc.array(requests, { minLength: 1, maxLength: 7 }), (pods) => {
      const objects = pods.map(([cpu, memory], at) =>
        rawPod(`p${at}`, { cpu: `${cpu}m`, memory: `${memory}Mi` }),
      );
      expect(plan(objects, { groups: [group('web', {}, { catalogue })] }).monthlyCost).toBe(
        best(pods),
      );
    }),
    RUNS,
  );
});

test.each(CASE_KINDS)('a %s case lies between the proven bound and first fit', (kind) => {
  const world = caseWorld(packingCase(kind, 1));
  const { monthlyCost, unschedulable } = planPurchases(world);
  const bound = lowerBound(world);
  expect(unschedulable).toEqual([]);
  expect(monthlyCost).toBeGreaterThanOrEqual(bound - 0.01);
  expect(monthlyCost).toBeLessThanOrEqual(firstFitDecreasing(world).monthlyCost + 0.01);
  // One small machine's rounding weighs more in a small plan.
  expect(monthlyCost).toBeLessThan(1.03 * bound + 40);
});

test('a large mix of GPU pods is within 1% of the cheapest known plan, in one group or across ten', () => {
  const random = new Random(2);
  const sizeWith = (gpus, cpu, monthlyPrice) =>
    offering(`${gpus}x${cpu}`, {
      cpu,
      memoryMB: cpu * 4096,
      monthlyPrice,
      allocatable: { 'example.com/gpu': `${gpus}` },
    });
  const catalogue = [
    sizeWith(1, 4, 520),
    sizeWith(1, 8, 620),
    sizeWith(1, 16, 840),
    sizeWith(4, 48, 2920),
    sizeWith(8, 96, 5840),
  ];
  const pods = Array.from({ length: 40 }, (_, at) => {
    const size = { cpu: `${random.between(30, 150)}00m`, memory: `${random.between(8, 56)}Gi` };
    return rawPods(`job${at}`, 20, { ...size, requests: { 'example.com/gpu': 1 } });
  }).flat();
  const costWith = (count) => {
    const groups = Array.from({ length: count }, (_, at) =>
      group(`g${at}`, { maxNodes: 1000 / count + 20 }, { catalogue }),
    );
    const { monthlyCost, unschedulable } = plan(pods, { groups });
    expect(unschedulable).toEqual([]);
    return monthlyCost;
  };
  const cheapestKnown = 553_600;
  expect(Math.max(costWith(1), costWith(10))).toBeLessThan(1.01 * cheapestKnown);
});
