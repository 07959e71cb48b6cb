// Estimates from a list of offerings, whose round prices give results that can be worked out by hand.
import { largeDump } from '../../../bench/savings/cluster.js';
import { Label } from '../../../core/api/names.js';
import { nodeGroupSpec } from '../../../core/api/node-group.js';
import { toOfferings } from '../../../core/manifests/offerings.js';
import { toScenario } from '../../../core/manifests/scenario.js';
import { simulate } from '../../../simulator/simulate.js';
import { rawNode, rawPod } from '../../support/builders.js';
import { budgetOf, replicasOn } from '../../support/gke-dump.js';
import { documentsOf, estimate, sumOfParts, typesAfter } from './estimate.js';

const size = (id, cpu, monthlyPrice, more = {}) => ({
  id,
  monthlyPrice,
  allocatable: { cpu, memory: `${cpu * 2}Gi` },
  ...more,
});
const SIZES = [size('small', 2, 24), size('medium', 4, 44), size('large', 8, 80)];
const NAMES = ['a', 'b', 'c'];
const large = (name, { labels = {}, ...options } = {}) =>
  rawNode(name, {
    cpu: '8',
    memory: '16Gi',
    labels: { [Label.instanceType]: 'large', ...labels },
    ...options,
  });
const NODES = NAMES.map((name) => large(name));
const web = (options = {}) => replicasOn(NAMES, 'shop/web', options);
const run = (objects, options = {}) => estimate(objects, { sizes: SIZES, ...options });

describe('the cost now', () => {
  test('is shared out by requests, and the rest is idle', () => {
    const result = run([
      ...NODES,
      ...web({ cpu: '2', memory: '4Gi' }),
      rawPod('db', { namespace: 'data', nodeName: 'a', cpu: '4', memory: '8Gi' }),
      rawPod('done', { nodeName: 'a', cpu: '2', status: { phase: 'Succeeded' } }),
    ]);
    expect(result).toMatchObject({
      monthlyCost: { now: 240 },
      namespaces: [
        { name: 'shop', monthlyCost: 60 },
        { name: 'data', monthlyCost: 40 },
      ],
      workloads: [{ name: 'Deployment shop/web', monthlyCost: 60, pods: 3 }, { monthlyCost: 40 }],
      idleMonthlyCost: 140,
    });
  });

  test('adds up to the cent, also where pods request more than their node has', () => {
    const pods = Array.from({ length: 70 }, (_, at) =>
      rawPod('app', { namespace: `team-${at}`, nodeName: 'a', cpu: '133m', memory: '777Mi' }),
    );
    const result = run([large('a'), ...pods]);
    expect(result.idleMonthlyCost).toBe(0);
    expect(sumOfParts(result)).toBeCloseTo(80, 6);
  });

  test('knows a node with no size label by its capacity', () => {
    const node = rawNode('a', { cpu: '4', memory: '7900Mi' });
    expect(run([node, rawPod('web', { nodeName: 'a' })]).monthlyCost.now).toBe(44);
  });

  test('does not take the on-demand price for a Spot node', () => {
    const spot = large('a', { labels: { [Label.capacityType]: 'spot' } });
    expect(run([spot, ...web()])).toMatchObject({
      unpriced: ['a'],
      unpricedSizes: ['large (Spot)'],
    });
  });

  test('gives the capacity of a node that has no size label and matches no size', () => {
    const node = rawNode('a', { cpu: '6', memory: '16000Mi' });
    expect(run([node, ...web()]).unpricedSizes).toEqual(['6 CPUs with 15.6 GiB']);
  });

  test("says that another cloud's nodes cannot be managed", () => {
    const node = { ...large('a'), spec: { providerID: 'aws:///us-east-1a/i-0abc' } };
    expect(run([node, rawPod('web', { nodeName: 'a' })]).notes).toEqual([
      'The autoscaler runs only on GKE and VPSie, so it cannot manage these nodes: a.',
    ]);
  });
});

describe('the cost after', () => {
  test('is that of the cheapest machines for the same pods', () => {
    const result = run([...NODES, ...web()]);
    expect(result).toMatchObject({
      monthlyCost: { now: 240, after: 24 },
      blockers: [],
      unpriced: [],
    });
  });

  test('keeps room on new nodes for DaemonSets of which the dump has only the pods', () => {
    const agents = replicasOn(NAMES, 'ops/agent', {
      cpu: '1600m',
      owner: { kind: 'DaemonSet', name: 'agent' },
    });
    expect(typesAfter(run([...NODES, ...web(), ...agents]))).toEqual({ medium: 1 });
  });

  test('does not count the room on an unpriced node as free', () => {
    const unknown = large('x', { labels: { [Label.instanceType]: 'unheard-of' } });
    expect(run([...NODES, unknown, ...web()])).toMatchObject({
      monthlyCost: { now: 240, after: 24 },
      unpriced: ['x'],
    });
  });

  test('includes the control plane, which stays', () => {
    const role = 'node-role.kubernetes.io/control-plane';
    const control = large('control', {
      labels: { [role]: '' },
      taints: [{ key: role, effect: 'NoSchedule' }],
    });
    const { monthlyCost, notes } = run([...NODES, control, ...web()]);
    expect(monthlyCost).toEqual({ now: 320, after: 104 });
    expect(notes).toEqual(['Control-plane nodes stay, and are in both figures: control.']);
  });

  test('does without a broken node, and keeps a cordoned one', () => {
    const nodes = [large('a'), large('b', { ready: false }), large('c', { unschedulable: true })];
    const result = run([...nodes, ...web()]);
    expect(typesAfter(result)).toEqual({ large: 1, small: 1 });
    expect(result.blockers).toMatchObject([{ code: 'ProtectedNode', nodes: ['c'] }]);
    expect(result.notes).toEqual([]);
  });

  test('promises nothing while many nodes are unready', () => {
    const nodes = NAMES.map((name) => large(name, { ready: name === 'a' }));
    const { monthlyCost, notes } = run([...nodes, ...web()]);
    expect(monthlyCost.after).toBe(240);
    expect(notes).toEqual([expect.stringContaining('Nothing would be saved yet')]);
  });

  test('says why it is higher when pods are pending', () => {
    const { monthlyCost, notes } = run([
      ...NODES,
      ...replicasOn([...NAMES, undefined], 'shop/web', { cpu: '7' }),
    ]);
    expect(monthlyCost).toEqual({ now: 240, after: 320 });
    expect(notes).toEqual([expect.stringMatching(/^The cost rises .* 80.00 .* pending/)]);
  });

  test('has no Spot, which is shown as a further step', () => {
    const sizes = [...SIZES, size('large-spot', 8, 20, { spot: true })];
    const names = [...'abcde'];
    const objects = [
      ...names.map((name) => large(name)),
      ...replicasOn(names, 'shop/web', { cpu: '7' }),
    ];
    expect(run(objects, { sizes }).monthlyCost).toEqual({ now: 400, after: 400, withSpot: 100 });
  });

  test('is where the simulator comes to rest with the printed NodeGroup', () => {
    const names = [...'abcdefgh'];
    const pods = [
      ...replicasOn([...names, ...names], 'shop/web', { cpu: '700m' }),
      ...replicasOn(names.slice(3), 'shop/api', { cpu: '1500m' }),
      ...replicasOn(['a'], 'shop/cart'),
      budgetOf('shop/cart', { minAvailable: 1 }),
    ];
    const { nodeGroups, monthlyCost } = run([...names.map((name) => large(name)), ...pods]);
    const adopted = names.map((name) => large(name, { labels: { [Label.nodeGroup]: 'workers' } }));
    const scenario = toScenario({
      documents: documentsOf([...nodeGroups, ...adopted, ...pods]),
      offerings: toOfferings(documentsOf(SIZES)),
    });
    const load = [0, 4 * 86_400].map((t) => ({ t, workload: 'shop/cart', replicas: 1 }));
    const { timeline } = simulate(scenario, load, { bootMs: 90_000, seed: 1 });
    expect(monthlyCost).toEqual({ now: 640, after: timeline.at(-1).bill });
  });

  test('of a large cluster leaves room for every pod, and keeps the nodes that are blocked', () => {
    const sizes = [
      size('n2-standard-16', 16, 560, { allocatable: { cpu: 16, memory: '57Gi' } }),
      ...['n2-standard-8', 'n2-highmem-8'].map((id) =>
        size(id, 8, 300, { allocatable: { cpu: 8, memory: '28Gi' } }),
      ),
      size('cheap', 8, 150, { zones: ['us-central1-a', 'us-central1-b', 'us-central1-c'] }),
    ];
    const result = run(largeDump(40, 1200), { sizes });
    const [blocker] = result.blockers;
    expect(blocker).toMatchObject({ code: 'LocalStorage', workload: 'ReplicaSet team-3/app-3' });
    expect(blocker.nodes).toHaveLength(2);
    expect(result.notes.join()).not.toContain('pending');
    // The pods request over 200 cores, which take 26 of the cheap machines at the very least.
    expect(result.monthlyCost.after).toBeGreaterThan(26 * 150);
    expect(result.monthlyCost.after).toBeLessThan(result.monthlyCost.now * 0.45);
  });
});

describe('what stands in the way', () => {
  const apart = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: Label.hostname };
  const marked = {
    annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' },
  };
  test.each([
    ['PodDisruptionBudget', 240, [...NODES, ...web(), budgetOf('shop/web', { maxUnavailable: 0 })]],
    ['BarePod', 240, [...NODES, ...web({ owner: null })]],
    ['LocalStorage', 240, [...NODES, ...web({ volumes: [{ name: 'tmp', emptyDir: {} }] })]],
    [
      'ProtectedPod',
      240,
      [...NODES, ...web({ annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })],
    ],
    ['ProtectedNode', 240, [...NAMES.map((name) => large(name, marked)), ...web()]],
    ['NodeSelector', 80, [...NODES, ...web({ nodeSelector: { [Label.instanceType]: 'large' } })]],
    [
      'Affinity',
      72,
      [
        ...NODES,
        ...web({
          affinity: {
            podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] },
          },
        }),
      ],
    ],
    [
      'Preference',
      72,
      [
        ...NODES,
        ...web({
          affinity: {
            podAntiAffinity: {
              preferredDuringSchedulingIgnoredDuringExecution: [
                { weight: 100, podAffinityTerm: apart },
              ],
            },
          },
        }),
      ],
    ],
  ])('%s leaves the cost at %d, and has a fix', (code, after, objects) => {
    const { monthlyCost, blockers } = run(objects);
    expect(monthlyCost.after).toBe(after);
    expect(blockers[0]).toMatchObject({ code, fix: expect.stringMatching(/\w/) });
    expect(blockers[0].workload ?? 'no workload').toMatch(
      code === 'ProtectedNode' ? 'no workload' : ' shop/web',
    );
  });

  test('every cause of a node is listed, and the most idle room comes first', () => {
    const { blockers } = run([
      ...NODES,
      rawPod('busy', { nodeName: 'a', owner: null, cpu: '8', memory: '16Gi' }),
      rawPod('shell', { nodeName: 'b', owner: null }),
      ...replicasOn(['b', 'c'], 'shop/cart'),
      budgetOf('shop/cart', { minAvailable: 2 }),
    ]);
    expect(
      blockers.map(({ workload, nodes, monthlyCost }) => [workload, nodes, monthlyCost]),
    ).toEqual([
      ['Deployment shop/cart', ['b', 'c'], 160],
      ['Pod default/shell', ['b'], 80],
      ['Pod default/busy', ['a'], 80],
    ]);
  });
});

describe('the NodeGroups', () => {
  test('keep the taints and the selected labels of dedicated nodes, on smaller machines', () => {
    const taints = [{ key: 'dedicated', value: 'pay', effect: 'NoSchedule' }];
    const objects = [
      ...NODES,
      ...web(),
      large('p', { labels: { team: 'pay', rack: '7' }, taints }),
      ...replicasOn(['p'], 'pay/ledger', {
        nodeSelector: { team: 'pay' },
        tolerations: [{ operator: 'Exists' }],
      }),
    ];
    const result = run(objects);
    expect(
      result.nodeGroups.map(({ metadata, spec }) => [metadata.name, nodeGroupSpec.parse(spec)]),
    ).toEqual([
      ['workers', { minNodes: 0, maxNodes: 20 }],
      ['pay', { minNodes: 0, maxNodes: 20, labels: { team: 'pay' }, taints }],
    ]);
    expect(typesAfter(result)).toEqual({ small: 2 });
    expect(run(objects, { nodeGroups: result.nodeGroups })).toEqual(result);
  });

  test('that are given show what a fix would save', () => {
    const objects = [...NODES, ...web({ volumes: [{ name: 'tmp', emptyDir: {} }] })];
    const [group] = run(objects).nodeGroups;
    const spec = { ...group.spec, disruption: { drain: { deleteEmptyDirData: true } } };
    expect(run(objects, { nodeGroups: [{ ...group, spec }] }).monthlyCost.after).toBe(24);
  });
});
