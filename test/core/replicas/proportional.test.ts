import { sizeMonitor } from '../../../core/replicas/monitor-size.js';
import { replicasFor, countNodes, toCountedNode } from '../../../core/replicas/proportional.js';
import { TaintKey } from '../../../core/api/names.js';
import { MINUTE } from '../../../core/time.js';
import { NOW, rawNode } from '../../support/builders.js';
import { countedNodes } from '../../support/monitors.js';

const answer = (rule, nodes) => replicasFor(rule, countNodes(rule, nodes));
const someSchedulable = (schedulable, total, millicores = 1000) => [
  ...countedNodes(schedulable, { millicores }),
  ...countedNodes(total - schedulable, { millicores, schedulable: false }),
];
const level = (...thresholds) => thresholds.map((count) => [count, count]);

test.each([
  [0, 0],
  [10, 1],
  [15, 1],
  [16, 2],
  [31, 3],
])('%i nodes get %i monitors, at 15 for each and by default', (nodes, replicas) => {
  expect(answer({ nodesPerMonitor: 15 }, countedNodes(nodes))).toBe(replicas);
  expect(answer({}, countedNodes(nodes))).toBe(replicas);
});

describe("the examples in cluster-proportional-autoscaler's tests", () => {
  const byCores = { linear: { coresPerReplica: 2, min: 2, max: 100 } };
  const guarded = { min: 1, max: 100, preventSinglePointFailure: true };
  const byBoth = { linear: { coresPerReplica: 2, nodesPerReplica: 2.5, ...guarded } };
  const fromZero = { ladder: { nodesToReplicas: level(0, 3) } };

  test.each([
    [byCores, 0, 0, 2],
    [byCores, 11, 0, 6],
    [byCores, 21, 0, 11],
    [byBoth, 0, 0, 1],
    [byBoth, 1, 2, 2],
    [byBoth, 8, 15, 6],
    [byBoth, 8, 16, 7],
    [byBoth, 23, 20, 12],
    [fromZero, 0, 2, 0],
    [fromZero, 0, 3, 3],
  ])('%j with %i cores and %i nodes gives %i', (rule, cores, nodes, replicas) => {
    expect(replicasFor(rule, { cores, nodes })).toBe(replicas);
  });

  test.each([
    [0, 1],
    [6, 4],
    [19, 10],
    [40, 20],
  ])('a ladder, in any order, takes %i to %i', (count, replicas) => {
    const sorted = level(1, 2, 3, 4, 10, 20);
    const shuffled = level(10, 3, 20, 1, 4, 2);
    const nodes = count;
    const cores = count;
    expect(replicasFor({ ladder: { nodesToReplicas: sorted } }, { nodes, cores: 0 })).toBe(
      replicas,
    );
    expect(replicasFor({ ladder: { coresToReplicas: shuffled } }, { nodes: 0, cores })).toBe(
      replicas,
    );
  });

  test('a line through unschedulable nodes', () => {
    const ratios = { coresPerReplica: 2, nodesPerReplica: 2 };
    const linear = { ...ratios, ...guarded, includeUnschedulableNodes: true };
    expect(answer({ linear }, someSchedulable(6, 8))).toBe(4);
    expect(answer({ linear }, someSchedulable(21, 210))).toBe(100);
  });

  test('a ladder with and without them', () => {
    const coresToReplicas = [0, 1, 2, 3].map((replicas) => [4 * replicas, replicas]);
    const steps = { nodesToReplicas: level(0, 1, 2, 3), coresToReplicas };
    const rule = (includeUnschedulableNodes) => ({
      ladder: { ...steps, includeUnschedulableNodes },
    });
    expect(answer(rule(false), someSchedulable(1, 3, 4000))).toBe(1);
    expect(answer(rule(true), someSchedulable(2, 3, 4000))).toBe(3);
  });

  test('which nodes count', () => {
    const labels = { pool: 'a' };
    const nodes = [
      rawNode('one', { cpu: 1, labels }),
      rawNode('two', { cpu: 2, labels, taints: [{ key: 'any', effect: 'NoSchedule' }] }),
      rawNode('cordoned', { cpu: 3, labels, unschedulable: true }),
      rawNode('not-ready', { cpu: 3, labels, ready: false, readySince: NOW }),
      rawNode('other', { cpu: 4, labels: { pool: 'b' } }),
    ].map((node) => toCountedNode(node));
    const counts = (linear) => countNodes({ linear, nodeSelector: { matchLabels: labels } }, nodes);
    expect(counts({ includeUnschedulableNodes: false })).toEqual({ nodes: 2, cores: 3 });
    expect(counts({ includeUnschedulableNodes: true })).toEqual({ nodes: 4, cores: 9 });
    expect(counts({})).toEqual({ nodes: 4, cores: 9 });
  });
});

describe('a node counts once it has been able to take pods', () => {
  const startup = { key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' };
  const NEW = { ready: false };

  test.each([
    ['that has just registered', [NEW], 0],
    ['that has gone from NotReady to Unknown', [NEW, { ready: false, readySince: NOW }], 0],
    ['that is Ready', [NEW, {}], 1],
    ['that is Ready and still has a start-up taint', [NEW, { taints: [startup] }], 0],
    ['that waits for the rest of its plan', [NEW, { taints: [{ key: TaintKey.hold }] }], 0],
    ['that was Ready for a moment', [NEW, {}, NEW], 1],
    ['that failed before the worker started', [{ ready: false, readySince: NOW }], 1],
  ])('one %s', (_, states, nodes) => {
    const node = states.reduce(
      (before, state) => toCountedNode(rawNode('n', state), before),
      undefined,
    );
    expect(countNodes({ ladder: { includeUnschedulableNodes: true } }, [node]).nodes).toBe(nodes);
  });

  test('one that was silent when the worker started keeps the count up, and never raises it', () => {
    const silent = rawNode('silent', { ready: false, readySince: NOW });
    silent.status.conditions[0].status = 'Unknown';
    const nodes = [rawNode('ready'), silent].map((node) => toCountedNode(node));
    const counts = [undefined, 1, 2, 5].map((before) => countNodes({}, nodes, before).nodes);
    expect(counts).toEqual([1, 1, 2, 2]);
  });

  test('and a new node of the same name starts afresh', () => {
    const before = { ...toCountedNode(rawNode('n')), uid: 'earlier' };
    expect(toCountedNode(rawNode('n', NEW), before).hasStarted).toBe(false);
  });
});

test('a ratio of 0 is unset, as in cluster-proportional-autoscaler', () => {
  expect(answer({ linear: { nodesPerReplica: 2, coresPerReplica: 0 } }, countedNodes(5))).toBe(3);
  expect(answer({ linear: { nodesPerReplica: 0, coresPerReplica: 1 } }, countedNodes(5))).toBe(5);
});

test('cores are rounded up once, not node by node', () => {
  expect(countNodes({}, countedNodes(3, { millicores: 1100 })).cores).toBe(4);
});

test('a line never gives 0, and an empty ladder does', () => {
  expect(answer({ linear: { nodesPerReplica: 15, min: 0 } }, [])).toBe(1);
  expect(answer({ ladder: {} }, countedNodes(9))).toBe(0);
});

test('min and max bound both rules, and max has the last word', () => {
  const nodes = countedNodes(9);
  const linear = { nodesPerReplica: 100, preventSinglePointFailure: true };
  expect(answer({ linear: { ...linear, max: 0 } }, nodes)).toBe(2);
  expect(answer({ linear: { ...linear, max: 1 } }, nodes)).toBe(1);
  expect(answer({ ladder: { nodesToReplicas: level(9), max: 4 } }, nodes)).toBe(4);
  expect(answer({ ladder: { nodesToReplicas: level(1), min: 3 } }, nodes)).toBe(3);
});

describe('the desired size', () => {
  /** Feeds it `minute: nodes`, one pass after another. */
  function follow(spec, timeline) {
    let status;
    return Object.entries(timeline).map(([minute, nodes]) => {
      status = sizeMonitor({ spec, status }, countedNodes(nodes), NOW + minute * MINUTE).size;
      return status.desiredReplicas;
    });
  }
  const delayed = { nodesPerMonitor: 1, scaleDownDelay: '5m' };

  test('falls at once with no delay', () => {
    expect(follow({ nodesPerMonitor: 1 }, { 0: 3, 1: 1 })).toEqual([3, 1]);
  });

  test('holds through a rolling replacement of nodes, however long', () => {
    expect(follow(delayed, { 0: 3, 10: 2, 14: 3, 15: 2, 19: 2, 20: 3 })).toEqual([
      3, 3, 3, 3, 3, 3,
    ]);
  });

  test('gives each step down the whole delay, and rises at once', () => {
    expect(follow(delayed, { 0: 3, 10: 2, 14: 1, 15: 1, 19: 1, 20: 4 })).toEqual([
      3, 3, 3, 2, 1, 4,
    ]);
  });

  test('says when it will fall, and obeys a lowered max now', () => {
    const status = { calculatedReplicas: 5 };
    const spec = { scaleDownDelay: '5m', linear: { nodesPerReplica: 1, max: 3 } };
    const sizing = sizeMonitor({ spec, status }, countedNodes(1), NOW);
    expect(sizing).toMatchObject({ size: { desiredReplicas: 3 }, shrinksAt: NOW + 5 * MINUTE });
  });

  test('stays as it was when the rule asks for an absurd number', () => {
    const spec = { linear: { nodesPerReplica: 0.0001 } };
    const sizing = sizeMonitor({ spec, status: { calculatedReplicas: 2 } }, countedNodes(1), NOW);
    expect(sizing).toMatchObject({ size: { desiredReplicas: 2 }, excessive: 10_000 });
  });
});
