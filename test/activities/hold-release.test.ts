import { createHoldRelease } from '../../activities/nodes/autoscaler/hold-release.js';
import { KubeError } from '../../adapters/kubernetes/client.js';
import { Annotation, TaintKey } from '../../core/api/names.js';
import { NO_INHERITANCE } from '../../core/migration/inheritance.js';
import { planHoldRelease } from '../../core/scale-up/hold-release.js';
import { holdToleration } from '../../core/scheduling/taints.js';
import { MINUTE, SECOND, toTimestamp } from '../../core/time.js';
import { granted, plan, worldOf } from '../core/scale-up/support.js';
import { NOW, rawNode, rawPod } from '../support/builders.js';

const now = NOW + 9 * SECOND;
const DEADLINE = NOW + MINUTE;
const OURS = holdToleration('of-new-0');

/** One pod that is planned for one held node. The cache never hears of a write. */
function setUp({ beforePatch = undefined, mayPatchPods = undefined } = {}) {
  const pod = rawPod('web');
  const machines = granted(plan([pod]), { state: 'serving' });
  const node = rawNode('new-0', {
    createdAt: NOW,
    taints: [{ key: TaintKey.hold, value: OURS.value, effect: 'NoSchedule' }],
    annotations: { [Annotation.holdUntil]: toTimestamp(DEADLINE) },
  });
  const { cluster, fleet } = worldOf([pod, node], { machines });
  const stored = structuredClone(pod);
  Object.assign(stored.metadata, { uid: cluster.pods[0].uid, resourceVersion: '1' });
  const seen = { reads: 0, patches: 0, released: [], warnings: [] };
  const kube = {
    async get() {
      seen.reads++;
      return structuredClone(stored);
    },
    async patch(_type, _ref, { metadata, spec, status }) {
      if (status) return Object.assign(stored.status, status);
      seen.patches++;
      beforePatch?.(stored);
      const { uid, resourceVersion } = stored.metadata;
      if (metadata.uid !== uid || metadata.resourceVersion !== resourceVersion) {
        throw new KubeError(409, 'Conflict', 'the object has been modified');
      }
      return Object.assign(stored.spec, spec);
    },
  };
  const none = { all: () => [] };
  const pods = { onChange() {}, get: () => cluster.pods[0], versionOf: () => '1' };
  const run = createHoldRelease({
    cache: {
      groups: none,
      records: none,
      cluster: { pods },
      healthy: true,
      snapshot: () => cluster,
    },
    clock: { now: () => now },
    policy: { watch: { healthy: true }, current: { inheritance: NO_INHERITANCE } },
    planner: { ask: async (_, world) => planHoldRelease({ ...world, fleet }) },
    nodes: { read: async () => node, edit: async ({ name }) => seen.released.push(name) },
    log: { warn: (_, message) => seen.warnings.push(message) },
    kube,
    mayPatchPods,
  });
  return { run, stored, seen };
}

test('a pod is given its toleration once, though the cache is behind', async () => {
  const { run, stored, seen } = setUp();
  expect([await run(), await run()]).toEqual([DEADLINE, DEADLINE]);
  expect(stored.spec.tolerations).toEqual([OURS]);
  expect(seen).toMatchObject({ reads: 1, patches: 1, released: [] });
});

test('a toleration that someone adds meanwhile is kept', async () => {
  const theirs = { key: 'example.com/spot', operator: 'Exists', tolerationSeconds: 5 };
  const { run, stored } = setUp({
    beforePatch({ metadata, spec }) {
      metadata.resourceVersion = '2';
      spec.tolerations = [theirs];
    },
  });
  await run();
  expect(stored.spec.tolerations).toEqual([theirs, OURS]);
});

test.each([
  ['is replaced by one of the same name', ({ metadata }) => (metadata.uid = 'another')],
  ['is bound', ({ spec }) => (spec.nodeName = 'elsewhere')],
  ['is admitted to another node', ({ spec }) => (spec.tolerations = [holdToleration('other')])],
])('a pod that %s meanwhile is left alone', async (_, change) => {
  const { run, stored } = setUp({
    beforePatch(pod) {
      pod.metadata.resourceVersion = '2';
      change(pod);
    },
  });
  expect(await run()).toBe(now);
  expect(stored.spec.tolerations ?? []).not.toContainEqual(OURS);
});

test.each([
  [403, 'pods "web" is forbidden'],
  [500, 'failed calling webhook "guard.example.com"'],
])('after a refusal with %i, the pod is nominated and the hold lifted', async (code, message) => {
  const { run, stored, seen } = setUp({
    beforePatch() {
      throw new KubeError(code, 'Refused', message);
    },
  });
  expect([await run(), await run()]).toEqual([now, undefined]);
  expect(stored.status.nominatedNodeName).toBe('new-0');
  expect(seen).toMatchObject({
    patches: 1,
    released: ['new-0'],
    warnings: [expect.stringContaining(message)],
  });
});

test('without the right to patch pods, no patch is tried', async () => {
  const { run, stored, seen } = setUp({ mayPatchPods: false });
  await run();
  expect(stored.status.nominatedNodeName).toBe('new-0');
  expect(seen).toMatchObject({ patches: 0, released: ['new-0'] });
});
