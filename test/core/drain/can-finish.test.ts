import { whyDrainCannotFinish } from '../../../core/drain/can-finish.js';
import { whyNotStart } from '../../../core/drain/drain-step.js';
import { drainSettings } from '../../../core/scale-down/settings.js';
import { Annotation, Label, TaintKey } from '../../../core/api/names.js';
import { MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { NOW, offering } from '../../support/builders.js';
import { leaving, podBudget, Scene } from '../scale-down/scene.js';

const CA = 'cluster-autoscaler.kubernetes.io';
const web = { labels: { app: 'web' }, cpu: 0.5 };
const labelSelector = { matchLabels: web.labels };
const daemon = { owner: { kind: 'DaemonSet', name: 'logs' }, labels: { app: 'logs' } };
const everywhere = { tolerations: [{ operator: 'Exists' }] };
const spread = (topologyKey, more = {}) => ({
  ...web,
  topologySpreadConstraints: [
    { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector, ...more },
  ],
});
const oneNode = (pods, spec = {}, machine = {}) =>
  new Scene(spec).node('a', { pods, machine }).foreign('x');
const startOf = (scene) => whyNotStart({ ...scene.world(), machine: scene.fleet.machines[0] });

describe('a draining node still counts in a hard spread', () => {
  const zones = (pod, first = {}) => {
    const catalogue = ['b', 'c', 'a'].map((zone) => offering('medium', { zone }));
    const scene = new Scene({}, { catalogue }).add(podBudget('web', 1));
    for (const zone of ['a', 'b', 'c']) {
      const machine = { zone, ...(zone === 'a' && first) };
      scene.node(zone, { pods: [pod, pod], node: { zone }, machine });
    }
    return scene;
  };

  it("so a zone's last node stays", () => {
    const plan = zones(spread(Label.zone)).plan({ ignoreWaits: true });
    expect(plan.steps).toEqual([]);
    expect(plan.verdict('a')).toMatchObject({
      code: 'Affinity',
      reason: expect.stringContaining('while its own is draining'),
    });
  });

  it('unless the spread honours taints, or the zone has another node', () => {
    const honours = zones(spread(Label.zone, { nodeTaintsPolicy: 'Honor' }));
    expect(honours.plan().steps).toEqual(['Underused a']);
    const roomy = zones(spread(Label.zone)).foreign('a2', { node: { zone: 'a' } });
    expect(roomy.plan().steps).toEqual(['Underused a']);
  });

  it('so the drain checks that too, and a deletion that would stall never starts', () => {
    expect(zones(spread(Label.zone), leaving('Underused')).drain('a').code).toBe('Affinity');
    expect(startOf(zones(spread(Label.zone), leaving('Deleted'))).reason).toContain(
      'would use up PodDisruptionBudget default/web',
    );
  });

  it('so a replacement is bought in the same zone', () => {
    const scene = zones(spread(Label.zone), { createdAt: 0 });
    scene.group.spec.disruption = { maxNodeAge: '1000h' };
    const [{ code, launch }] = scene.plan().actions;
    expect([code, ...launch.map(({ offering }) => offering.zone)]).toEqual(['Expired', 'a']);
  });

  it('and a rollout lets the last pod wait for the old node to go, which a saving does not', () => {
    const pods = [spread(Label.hostname), spread(Label.hostname)];
    const scene = (machine) =>
      new Scene({ disruption: { maxNodeAge: '1000h' } })
        .node('a', { pods, machine })
        .foreign('x', { pods })
        .add(podBudget('web', 1));
    expect(scene({ createdAt: 0 }).plan().steps).toEqual(['Expired a -> small']);
    expect(scene({}).plan().verdict('a').code).toBe('Affinity');
  });
});

it('pods that must share a node do not leave it if their budget moves one at a time', () => {
  const term = { topologyKey: Label.hostname, labelSelector };
  const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const scene = () =>
    oneNode([
      { ...web, affinity },
      { ...web, affinity },
    ]);
  expect(scene().plan().steps).toEqual(['Underused a']);
  expect(scene().add(podBudget('web', 1)).plan().verdict('a').code).toBe('Affinity');
});

describe("a DaemonSet's pod", () => {
  it('keeps its node if its budget would refuse the last tier', () => {
    expect(oneNode([1, daemon]).add(podBudget('logs', 0)).plan().verdict('a')).toMatchObject({
      code: 'PodDisruptionBudget',
      removable: false,
    });
  });

  it('shares its budget with the other drains', () => {
    const scene = new Scene().node('a', { pods: [daemon] }).node('b', { pods: [daemon] });
    expect(scene.add(podBudget('logs', 1)).plan().steps).toEqual(['Empty a']);
    Object.assign(scene.fleet.machines[0], leaving('Empty'));
    expect(scene.plan().steps).toEqual([]);
  });

  it("keeps its node with Karpenter's mark, and not with Cluster Autoscaler's", () => {
    const marked = (annotations) =>
      oneNode([{ ...daemon, annotations }])
        .plan()
        .verdict('a').code;
    expect(marked({ 'karpenter.sh/do-not-disrupt': 'true' })).toBe('ProtectedPod');
    expect(marked({ [`${CA}/safe-to-evict`]: 'false' })).toBe('Empty');
  });

  it('may belong to any controller that says so', () => {
    const annotations = { [`${CA}/daemonset-pod`]: 'true' };
    const agent = { owner: { kind: 'AgentSet', name: 'agent' }, annotations };
    expect(new Scene().node('a', { pods: [agent] }).plan().steps).toEqual(['Empty a']);
  });

  it('that tolerates everything is evicted once if it opts in, after the other pods', () => {
    const annotations = { [`${CA}/enable-ds-eviction`]: 'true' };
    const optedIn = { ...daemon, ...everywhere, annotations };
    const drain = (pods, evictedPods = []) =>
      oneNode(pods, {}, { ...leaving('Underused'), evictedPods }).drain('a');
    expect(drain([optedIn, 1]).evict).toEqual(['a-1']);
    expect(drain([optedIn]).evict).toEqual(['a-0']);
    const successor = { ...optedIn, metadata: { creationTimestamp: toTimestamp(NOW) } };
    expect(drain([successor], ['default/logs-x7k2p'])).toEqual({ kind: 'done' });
  });
});

describe('a pod that no eviction keeps off the node', () => {
  const tolerant = { ...web, ...everywhere };
  const later = { metadata: { creationTimestamp: toTimestamp(NOW + 5 * SECOND) } };

  it('keeps it if its budget cannot spare all such pods at once', () => {
    const scene = (allowed) => oneNode([tolerant, tolerant]).add(podBudget('web', allowed));
    expect(scene(1).plan().verdict('a').reason).toContain('cannot spare it');
    expect(scene(2).plan().steps).toEqual(['Underused a']);
  });

  it('holds the deletion of the machine while its budget allows nothing', () => {
    const scene = (allowed) =>
      oneNode([{ ...tolerant, ...later }], {}, leaving('Deleted')).add(podBudget('web', allowed));
    expect(scene(0).drain('a')).toMatchObject({
      evict: [],
      cause: { code: 'PodDisruptionBudget' },
    });
    expect(scene(1).drain('a')).toEqual({ kind: 'done' });
  });

  it('shares its budget with such pods on the other machines that are going, or have gone', () => {
    const pods = [{ ...tolerant, ...later }];
    const machine = { ...leaving('Deleted'), isDraining: true };
    const scene = new Scene().node('a', { pods, machine }).node('b', { pods, machine });
    scene.add(podBudget('web', 1));
    expect([scene.drain('a').kind, scene.drain('b').kind]).toEqual(['done', 'proceed']);
    scene.fleet.machines.shift();
    scene.objects = scene.objects.filter(({ metadata }) => metadata.name !== 'a');
    expect(scene.drain('b').kind).toBe('proceed');
  });

  it('undoes the drain if its controller binds it to the cordoned node', () => {
    const node = {
      taints: [{ key: TaintKey.draining, effect: 'NoSchedule' }],
      annotations: { [Annotation.drainStartTime]: toTimestamp(NOW) },
    };
    const machine = { ...leaving('Underused'), evictedPods: ['default/a-old'] };
    const scene = new Scene().node('a', { pods: [later], node, machine }).foreign('x');
    expect(scene.drain('a').reason).toContain('pod default/a-0 came back');
  });
});

it('bare pods that may be evicted keep their node if their budget would run out halfway', () => {
  const bare = { ...web, owner: null, annotations: { [`${CA}/safe-to-evict`]: 'true' } };
  const code = (allowed) =>
    oneNode([bare, bare]).add(podBudget('web', allowed)).plan().verdict('a').code;
  expect([code(1), code(2)]).toEqual(['PodDisruptionBudget', 'Underused']);
});

it('a pod with a device claim keeps its node, unless the user deletes that', () => {
  const pods = [{ resourceClaims: [{ name: 'card' }] }];
  expect(oneNode(pods).plan().verdict('a').code).toBe('DeviceClaim');
  expect(oneNode(pods, { maxNodes: 0 }).plan().verdict('a').code).toBe('DeviceClaim');
  expect(oneNode(pods, {}, leaving('Expired')).drain('a').code).toBe('DeviceClaim');
  expect(oneNode(pods, {}, leaving('Deleted')).drain('a').evict).toEqual(['a-0']);
});

it('deleteEmptyDirData lifts the protection of an emptyDir, and not of a hostPath', () => {
  const lifted = { disruption: { drain: { deleteEmptyDirData: true } } };
  const code = (volume, spec) =>
    oneNode([{ volumes: [{ name: 'tmp', ...volume }] }], spec)
      .plan()
      .verdict('a').code;
  expect(code({ emptyDir: {} }, {})).toBe('LocalStorage');
  expect(code({ emptyDir: {} }, lifted)).toBe('Underused');
  expect(code({ hostPath: { path: '/data' } }, lifted)).toBe('LocalStorage');
});

it('a drain says that it waits for a grace period, until a minute after that', () => {
  const stopping = { metadata: { deletionTimestamp: toTimestamp(NOW + 2 * MINUTE) } };
  const scene = oneNode([stopping], {}, leaving('Underused'));
  expect(scene.drain('a', NOW + 2 * MINUTE)).toMatchObject({ stopping: true });
  expect(scene.drain('a', NOW + 3 * MINUTE)).toEqual({ kind: 'done' });
});

describe("a deletion's drain", () => {
  const deleted = (pods, spec = {}) =>
    new Scene(spec).node('a', { pods, machine: leaving('Deleted') });
  const full = { maxNodes: 1 };

  it('does not start under a budget that allows nothing, unless it may use force', () => {
    const force = { disruption: { drain: { force: true } } };
    expect(startOf(deleted([web]).add(podBudget('web', 0))).code).toBe('PodDisruptionBudget');
    expect(startOf(deleted([web], force).add(podBudget('web', 0)))).toBeUndefined();
  });

  it('starts under a budget that is only used up for now', () => {
    expect(startOf(deleted([web]).add(podBudget('web', 0, 'web', 3)))).toBeUndefined();
  });

  it('may leave pods with no node, but not so many that their budget holds the rest', () => {
    const budget = podBudget('web', 1);
    expect(startOf(deleted([web], full).add(budget))).toBeUndefined();
    expect(startOf(deleted([web, web], full).add(budget)).code).toBe('PodDisruptionBudget');
    expect(startOf(deleted([web, web]).add(budget))).toBeUndefined();
  });

  it('is judged the same for nodes that no group has', () => {
    const { cluster } = new Scene()
      .foreign('x', { pods: [web] })
      .foreign('y', { pods: [web] })
      .add(podBudget('web', 1))
      .world();
    const terms = { now: NOW, settings: drainSettings({}) };
    expect(whyDrainCannotFinish(cluster, cluster.nodes.slice(1), terms)).toBeUndefined();
    expect(whyDrainCannotFinish(cluster, cluster.nodes, terms).code).toBe('PodDisruptionBudget');
  });
});
