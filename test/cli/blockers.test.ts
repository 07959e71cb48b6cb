import { explainGroup } from '../../cli/explain/group.js';
import { explainNode } from '../../cli/explain/node.js';
import { explainPod, explainWorkload } from '../../cli/explain/pods.js';
import { explainRecord } from '../../cli/explain/removed-node.js';
import { toTables } from '../../cli/plan-output.js';
import { describeResize } from '../../cli/steer/preview.js';
import { preview } from '../../core/decisions/preview.js';
import { podBudget, Scene } from '../core/scale-down/scene.js';
import { NOW, rawPod } from '../support/builders.js';
import { ago, record } from '../support/records.js';

const pods = [{ volumes: [{ name: 'cache', emptyDir: {} }] }];
const world = new Scene().node('a', { pods }).node('b', { pods }).world();
const WAY_OUT = 'spec.disruption.drain.deleteEmptyDirData: true';

test('plan lists the nodes that blockers keep, with their cost and the way out', () => {
  const tables = toTables(preview(world), world);
  expect(tables).toMatch(/a +kube-system\/web +40.00 +LocalStorage: pod default\/a-0/);
  expect(tables).toContain(
    `LocalStorage keeps 2 nodes, at 80.00 a month. To lift it, set ${WAY_OUT}`,
  );
});

test('explain says the same of one node', () => {
  expect(explainNode('a', world, { ignoreWaits: true })).toContain(
    `That costs 40.00 a month. To let it go, set ${WAY_OUT}`,
  );
});

describe('every blocker is listed', () => {
  const ignoreWaits = { ignoreWaits: true };
  const marked = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
  const guarded = { labels: { app: 'db' } };
  const troubled = (spec) =>
    new Scene(spec)
      .node('a', { pods: [{ ...pods[0], ...marked }, guarded], node: marked })
      .node('b', { pods: [0.1] })
      .add(podBudget('db', 0))
      .world();
  const codesIn = (text) => text.match(/(?<=^ {2}|\()[A-Z]\w+(?=:|\):)/gm);
  const ALL = ['ProtectedNode', 'ProtectedPod', 'LocalStorage', 'PodDisruptionBudget'];

  test('for a node, once each', () => {
    const text = explainNode('a', troubled({ minNodes: 2 }), ignoreWaits);
    expect(codesIn(text)).toEqual([...ALL, 'MinNodes']);
    expect(text).toContain('To lift it, add a replica, or loosen the budget.');
  });

  test('for a group, with every cap that it has reached', () => {
    const full = troubled({ maxNodes: 2, limits: { monthlyCost: 90 } });
    full.fleet.limits.nodes = 2;
    const text = explainGroup(full.fleet.groups[0], full, ignoreWaits);
    expect(text).toContain('has 2 machines (2 serving), at 80.00 a month, and may have 0 to 2.');
    expect(text.match(/Cap: .*/g)).toEqual([
      'Cap: it is at its cap of 2 nodes.',
      'Cap: it would pass its cap of 90 a month.',
      "Cap: it is at the cluster's cap of 2 nodes.",
    ]);
    expect(codesIn(text)).toEqual(expect.arrayContaining(ALL));
    expect(text).toContain('Remove b (Underused)');
  });

  test('for a workload, only those of its own pods, and its replicas together', () => {
    const scene = new Scene().node('a', { pods: [guarded, guarded, pods[0]] }).node('b');
    const seen = scene.add(podBudget('db', 0)).world();
    const own = seen.cluster.pods.filter(({ labels }) => labels.app === 'db');
    const text = explainWorkload('Deployment default/db', own, seen);
    expect(codesIn(text)).toEqual(['PodDisruptionBudget']);
    expect(text).toContain('The same goes for 1 more pod.');
    expect(text).toContain('That holds for a, at 40.00 a month.');
  });

  test('for a resize, beside the nodes that do go', () => {
    const text = describeResize('kube-system/web', troubled({ replicas: 0 }));
    expect(text).toMatch(/It drains and removes 1 node:\n.*\n +b +medium +40.00 +1/);
    expect(text).toContain('It stays at 1, above 0, until these change:');
    expect(codesIn(text)).toEqual(expect.arrayContaining(ALL));
    expect(text).toContain('The group goes from 2 machines to 1, which saves 40.00 a month.');
  });
});

test('a resize shows what it buys, and the cap that leaves it short', () => {
  const capped = new Scene({ replicas: 4 }).node('a', { pods }).world();
  capped.fleet.limits.nodes = 3;
  const text = describeResize('kube-system/web', capped);
  expect(text).toContain('It buys 2 machines:');
  expect(text).toContain("It stays at 3, below 4, for now.\n  Cap: it is at the cluster's cap");
  expect(text).toContain('from 1 machine to 3, which adds 40.00 a month.');
});

test('a preempted node is explained by its record, unless a stranger has its name', () => {
  const gone = record('web-1', {
    phase: 'Failed',
    hostname: 'n1',
    nodeName: 'n1',
    nodeUID: 'ours',
    failure: { code: 'Preempted', at: ago(60) },
    lastError: 'Google has taken it back.',
    deletedAt: ago(30),
  });
  expect(explainRecord('n1', [gone])).toBe(
    `Removed node n1 (Preempted): Google has taken it back. Its pods stopped with it.\nIt went at ${ago(30)}.`,
  );
  expect(explainRecord('n1', [gone], 'theirs')).toBeUndefined();
});

describe('in a cluster in trouble', () => {
  const live = { ignoreWaits: false };
  const ofGroup = (seen) => explainGroup(seen.fleet.groups[0], seen, live);
  const ofWorkload = (seen) => explainWorkload('Deployment default/web', seen.cluster.pods, seen);

  test("the cloud's error is given to whoever waits for the machine", () => {
    const error = { type: 'Error', status: 'True', reason: 'VPSieAPIError', message: 'HTTP 503.' };
    const seen = new Scene({}, { status: { conditions: [error] } })
      .node('a', { machine: { state: 'arriving', nodeName: undefined }, node: null })
      .add(rawPod('p', { cpu: 1 }))
      .world();
    for (const text of [explainPod('default/p', seen), ofWorkload(seen), ofGroup(seen)]) {
      expect(text).toContain('VPSieAPIError: HTTP 503.');
      expect(text).not.toContain('Nothing keeps it from buying');
    }
  });

  test('a group names the pods that get no machine', () => {
    const seen = new Scene().add(rawPod('huge', { cpu: 200 })).world();
    expect(ofGroup(seen)).toContain('default/huge (TooLarge): needs 200 of cpu');
  });

  test('a pod that runs says what it blocks', () => {
    expect(explainPod('default/a-0', world)).toMatch(/is on the node a.\n.*\n {2}LocalStorage:/);
  });

  test('a dead node is named, and is not said to have been dead for longer than it has', () => {
    const seen = new Scene().node('a', { pods: [1, 1] }).world();
    Object.assign(seen.cluster.nodes[0], { ready: false, readySince: NOW });
    expect(ofWorkload(seen)).toContain('a is NotReady, with 2 pods.');
    expect(explainPod('default/a-0', seen)).toContain('a is NotReady.');
    expect(explainNode('a', seen, live)).toContain('Unless it recovers, it will go once it is');
  });

  test('a deleted machine whose drain is blocked says so', () => {
    const drainFailure = { code: 'PodDisruptionBudget', reason: 'the budget allows no eviction' };
    const machine = { state: 'leaving', drainFailure };
    const seen = new Scene().node('a', { pods: [1], machine }).world();
    for (const text of [ofGroup(seen), ofWorkload(seen), explainNode('a', seen, live)]) {
      expect(text).toContain('Its last drain failed: the budget allows no eviction.');
    }
  });
});
