// What a plan from files makes of edits, autoscalers, and objects that it cannot price.
import { parseDocuments } from '../../../adapters/files/parse.js';
import { preview } from '../../../core/decisions/preview.js';
import { toOfferings } from '../../../core/manifests/offerings.js';
import { toScenario } from '../../../core/manifests/scenario.js';
import { toWorld } from '../../../core/manifests/world.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { NOW } from '../../support/builders.js';
import {
  manifest,
  node,
  nodeGroup,
  offerings,
  podSpec,
  workload,
} from '../../support/manifests.js';

const read = (value) => parseDocuments(JSON.stringify(value), 'input.json');
const inputOf = (objects, sizes = offerings) => ({
  documents: read(objects),
  offerings: toOfferings(read(sizes)),
  now: NOW,
});
const worldOf = (...objects) => toWorld(inputOf(objects));
const planOf = (...objects) => preview({ ...worldOf(nodeGroup(), ...objects), now: NOW });
const notesOf = (...objects) => worldOf(...objects).notes.join('\n');
/** The millicores of each pod that waits for a node. */
const pending = (...objects) =>
  worldOf(...objects)
    .cluster.pods.filter(needsNode)
    .map(({ shape }) => shape.requests.cpu);

const stored = (object, metadata = {}) => ({
  ...object,
  metadata: { ...object.metadata, uid: `uid-${object.metadata.name}`, ...metadata },
});
const ownedBy = (kind, name) => ({ ownerReferences: [{ kind, name, controller: true }] });
const web = (kind, pod = podSpec(), spec = {}) =>
  workload(kind, 'web', { [kind === 'Job' ? 'parallelism' : 'replicas']: 2, pod, ...spec });
const podsOf = (kind, spec = podSpec(), metadata = {}) =>
  [0, 1].map((index) => {
    const owner = kind === 'Deployment' ? ownedBy('ReplicaSet', 'web-5d9c') : ownedBy(kind, 'web');
    const pod = manifest('v1', 'Pod', `web-${index}`, { spec: { ...spec, nodeName: `n${index}` } });
    return stored(pod, { labels: { app: 'web' }, ...owner, ...metadata });
  });
const nodes = [node('n0'), node('n1')];
const dumpOf = (kind, ...pod) => [...nodes, stored(web(kind)), ...podsOf(kind, ...pod)];
const larger = podSpec({ cpu: 3 });
const proxy = { name: 'proxy', resources: { requests: { cpu: '100m' } } };
const withProxy = podSpec(undefined, { containers: [...podSpec().containers, proxy] });

describe.each(['Deployment', 'StatefulSet', 'Job'])('an edit of a %s', (kind) => {
  test('makes its pods anew in either order, or with only its pods given', () => {
    expect(pending(...dumpOf(kind), web(kind, larger))).toEqual([3000, 3000]);
    expect(pending(web(kind, larger), ...dumpOf(kind))).toEqual([3000, 3000]);
    expect(pending(stored(web(kind, larger)), ...dumpOf(kind))).toEqual([3000, 3000]);
    expect(pending(...nodes, ...podsOf(kind), web(kind, larger))).toEqual([3000, 3000]);
  });

  test('keeps the sidecar that was injected', () => {
    expect(pending(...dumpOf(kind, withProxy), web(kind, larger))).toEqual([3100, 3100]);
  });

  test.each([
    ['a sidecar', withProxy, {}],
    ['an added toleration', podSpec(undefined, { tolerations: [{ operator: 'Exists' }] }), {}],
    ['a default request', podSpec({ cpu: '1000m', memory: '1Gi' }), {}],
    ['a resize', podSpec({ cpu: '200m' }), { generation: 2 }],
    ['a VPA', podSpec({ cpu: '200m' }), { annotations: { vpaUpdates: 'cpu request' } }],
  ])('is not seen in pods that differ by %s', (_, spec, metadata) => {
    expect(pending(...dumpOf(kind, spec, metadata), web(kind))).toEqual([]);
    expect(pending(...nodes, ...podsOf(kind, spec, metadata), web(kind))).toEqual([]);
  });
});

describe('an edit', () => {
  const apart = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'web' } } };

  test.each([
    { nodeSelector: { disk: 'ssd' } },
    { tolerations: [{ key: 'gpu', operator: 'Exists' }] },
    { topologySpreadConstraints: [{ ...apart, maxSkew: 1 }] },
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
  ])('that adds or removes %j replaces the pods', (fields) => {
    const ruled = podSpec(undefined, fields);
    expect(pending(...nodes, ...podsOf('Deployment'), web('Deployment', ruled))).toHaveLength(2);
    const before = [stored(web('Deployment', ruled)), ...podsOf('Deployment', ruled)];
    expect(pending(...nodes, ...before, web('Deployment'))).toHaveLength(2);
    expect(pending(...nodes, ...before, web('Deployment', ruled))).toEqual([]);
  });

  test('made in the dump itself is seen against the ReplicaSet', () => {
    const set = stored(workload('ReplicaSet', 'web-5d9c'), ownedBy('Deployment', 'web'));
    const smaller = stored(web('Deployment', podSpec({ cpu: '500m' })));
    expect(pending(...nodes, set, smaller, ...podsOf('Deployment'))).toEqual([500, 500]);
  });

  test.each([
    ['Deployment', { paused: true }, []],
    ['StatefulSet', { updateStrategy: { type: 'OnDelete' } }, []],
    ['StatefulSet', { updateStrategy: { rollingUpdate: { partition: 1 } } }, [3000]],
  ])('of a %s with %j keeps pods, and says so', (kind, spec, made) => {
    const objects = [...dumpOf(kind), web(kind, larger, spec)];
    expect(pending(...objects)).toEqual(made);
    expect(notesOf(...objects)).toContain(`no rollout replaces: ${kind} default/web`);
  });

  test('deletes pods beyond its replicas, and keeps the count if it states none', () => {
    const fewer = web('StatefulSet', podSpec(), { replicas: 1 });
    expect(worldOf(...dumpOf('StatefulSet'), fewer).cluster.pods).toMatchObject([
      { name: 'web-0' },
    ]);
    const unstated = web('Deployment', larger, { replicas: undefined });
    expect(pending(...dumpOf('Deployment'), unstated)).toHaveLength(2);
  });

  test('runs a finished Job again only if its template changed', () => {
    const status = { conditions: [{ type: 'Complete', status: 'True' }] };
    const finished = stored(web('Job', podSpec(), { status }));
    expect(pending(finished, web('Job'))).toEqual([]);
    expect(pending(finished, web('Job', larger))).toHaveLength(2);
  });

  test('leaves a claim its volume', () => {
    const claim = (spec) => manifest('v1', 'PersistentVolumeClaim', 'data', { spec });
    const { claims } = worldOf(stored(claim({ volumeName: 'disk' })), claim({})).cluster;
    expect(claims).toMatchObject([{ volumeName: 'disk' }]);
  });

  test('of a DaemonSet preempts what it can, and names what it cannot', () => {
    const app = stored(manifest('v1', 'Pod', 'app', { spec: { ...podSpec(), nodeName: 'n0' } }));
    const edited = (priority) => [
      ...dumpOf('DaemonSet'),
      app,
      web('DaemonSet', podSpec({ cpu: '1500m' }, { priority })),
    ];
    expect(planOf(...edited(9)).launch).toMatchObject([{ pods: [{ name: 'app' }] }]);
    expect(pending(...edited(0))).toEqual([]);
    expect(notesOf(...edited(0))).toMatch(/no room .*: DaemonSet default\/web/);
  });

  test('does not free the nodes that its new pods need', () => {
    const edit = web('Deployment', podSpec({ cpu: '1800m' }));
    const { launch, removals } = planOf(...dumpOf('Deployment'), edit);
    expect([launch, removals.actions]).toEqual([[], []]);
  });

  test('is where a simulation starts', () => {
    const objects = [...dumpOf('Deployment'), web('Deployment', larger)];
    const [only, ...others] = toScenario(inputOf(objects)).workloads;
    expect([only.replicas, only.pods, others]).toEqual([2, [], []]);
    expect(only.create(0).pod.shape.requests.cpu).toBe(3000);
  });
});

test.each(['Deployment', 'StatefulSet'])('a resized pod of a %s comes back large', (kind) => {
  const removed = (template) => {
    const pods = podsOf(kind, podSpec({ cpu: '300m' }), { generation: 2 });
    return planOf(...nodes, ...pods, web(kind, podSpec({ cpu: template }))).removals.actions;
  };
  expect(removed('300m')).toHaveLength(1);
  expect(removed('1900m')).toEqual([]);
});

describe('autoscalers', () => {
  const scaleTargetRef = { kind: 'Deployment', name: 'web' };
  const scaler =
    (apiVersion, kind) =>
    (spec, metadata = {}) =>
      manifest(apiVersion, kind, 'scaler', { metadata, spec: { scaleTargetRef, ...spec } });
  const hpa = scaler('autoscaling/v1', 'HorizontalPodAutoscaler');
  const wpa = scaler('datadoghq.com/v1alpha1', 'WatermarkPodAutoscaler');
  const keda = scaler('keda.sh/v1alpha1', 'ScaledObject');
  const monitor = scaler('monitor.example.com/v1alpha1', 'StateMonitor');

  test.each([
    [undefined, hpa({ minReplicas: 4, maxReplicas: 9 }), 4],
    [7, hpa({ maxReplicas: 5 }), 5],
    [0, hpa({ minReplicas: 4, maxReplicas: 9 }), 0],
    [1, wpa({ minReplicas: 3, maxReplicas: 9 }), 3],
    [1, wpa({ minReplicas: 3, maxReplicas: 9, dryRun: true }), 1],
    [0, keda({ scaleTargetRef: { name: 'web' }, minReplicaCount: 2 }), 2],
    [1, keda({}, { annotations: { 'autoscaling.keda.sh/paused-replicas': '6' } }), 6],
    [1, monitor({ namespace: 'default', linear: { nodesPerReplica: 10, min: 3 } }), 3],
  ])('case %#: %s replicas are brought within bounds', (replicas, object, count) => {
    expect(pending(web('Deployment', podSpec(), { replicas }), object)).toHaveLength(count);
  });

  test('a lower count in an edit does not undo their work', () => {
    const edit = web('Deployment', larger, { replicas: 1 });
    expect(pending(...dumpOf('Deployment'), hpa({ maxReplicas: 9 }), edit)).toHaveLength(2);
  });

  test('a missing target is named, unless enough of its pods are given', () => {
    const notes = (minReplicas) => notesOf(...podsOf('Deployment'), hpa({ minReplicas }));
    expect(notes(3)).toContain('Deployment default/web (HorizontalPodAutoscaler default/scaler)');
    expect(notes(2)).not.toContain('Scale targets');
  });
});

describe('other kinds', () => {
  const { template } = web('Deployment').spec;
  const rollout = (spec) => manifest('argoproj.io/v1alpha1', 'Rollout', 'web', { spec });
  const byReference = rollout({ replicas: 3, workloadRef: { kind: 'Deployment', name: 'web' } });

  test('a ReplicationController and a Rollout are priced', () => {
    const spec = { replicas: 3, selector: { app: 'web' }, template };
    expect(pending(manifest('v1', 'ReplicationController', 'web', { spec }))).toHaveLength(3);
    expect(pending(rollout({ replicas: 3, template }))).toHaveLength(3);
    expect(pending(byReference, web('Deployment', podSpec(), { replicas: 0 }))).toHaveLength(3);
  });

  const meshed = { ...template, metadata: { annotations: { 'linkerd.io/inject': 'enabled' } } };
  test.each([
    [manifest('db.example.com/v1', 'Database', 'orders'), /Database in db.example.com\/v1.*orders/],
    [manifest('serving.knative.dev/v1', 'Service', 'shop'), /Service in serving.knative.dev/],
    [manifest('batch/v1', 'CronJob', 'nightly'), /CronJob.*nightly/],
    [
      { ...web('Deployment'), apiVersion: 'extensions/v1beta1' },
      /extensions\/v1beta1 are left out/,
    ],
    [{ ...web('Deployment'), apiVersion: 'apps/v1beta2' }, /apps\/v1beta2 are read as apps\/v1/],
    [byReference, /template is not in the input: Rollout default\/web/],
    [web('Deployment', podSpec({}, { runtimeClassName: 'kata' })), /RuntimeClass kata/],
    [web('Deployment', podSpec({}, { schedulingGates: [{ name: 'quota' }] })), /gates.*web-0/],
    [web('Deployment', podSpec({}, { nodeName: 'gone' })), /not in the input.*web-0/],
    [web('Deployment', podSpec(), { template: meshed }), /Sidecars.*default\/web/],
    [web('Job', podSpec(), { suspend: true }), /Suspended.*default\/web/],
  ])('case %# is named in a note', (object, note) => {
    expect(notesOf(object)).toMatch(note);
  });

  test('those that make no pods get no note', () => {
    const role = manifest('rbac.authorization.k8s.io/v1', 'Role', 'web');
    expect(notesOf(role, manifest('v1', 'Service', 'a'), manifest('v1', 'Secret', 'a'))).toBe('');
  });

  const preferring = (term) => {
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [term] };
    return web('Deployment', podSpec({}, { affinity: { nodeAffinity } }));
  };
  const capacity = (fields) => manifest('storage.k8s.io/v1', 'CSIStorageCapacity', 'a', fields);
  test.each([
    [preferring({ weight: 101, preference: {} }), 'weight must be at most 100'],
    [preferring({ weight: 1 }), 'preference is missing'],
    [capacity({ storageClassName: 'a', capacity: '5GB' }), 'capacity must be a quantity'],
    [capacity({}), 'storageClassName is missing'],
  ])('mistake %# is named', (object, message) => {
    expect(() => worldOf(object)).toThrow(message);
  });
});

describe('a GKE node', () => {
  const POOL = 'cloud.google.com/gke-nodepool';
  const size = { ...offerings[0], machineType: 'e2-small', zones: ['a', 'b'] };
  const sizes = [
    { ...size, id: 'cheap', spot: true, monthlyPrice: 5 },
    { ...size, id: 'main', monthlyPrice: 20 },
    { ...size, id: 'other', monthlyPrice: 21 },
  ];
  const gke = { project: 'p', cluster: 'c', nodePools: ['cheap', 'main', 'other'] };
  const worldWith = (object) => toWorld(inputOf([nodeGroup('any', { gke }), object], sizes));

  test.each([
    [{ [POOL]: 'other' }, 'other', 21],
    [{}, 'main', 20],
    [{ [POOL]: 'unlisted' }, 'main', 20],
    [{ 'cloud.google.com/gke-spot': 'true' }, 'cheap', 5],
  ])('with %j is of %s', (labels, offering, monthlyPrice) => {
    const given = node('n0');
    Object.assign(given.metadata.labels, labels, {
      'node.kubernetes.io/instance-type': 'e2-small',
      'topology.kubernetes.io/zone': 'b',
    });
    expect(worldWith(given).fleet.machines).toMatchObject([{ offering, monthlyPrice, zone: 'b' }]);
  });

  test('is bought for a pod that selects its pool', () => {
    const pod = podSpec(undefined, { nodeSelector: { [POOL]: 'other' } });
    const { launch } = preview({ ...worldWith(web('Deployment', pod)), now: NOW });
    expect(launch).toMatchObject([{ offering: { id: 'other' } }]);
  });
});
