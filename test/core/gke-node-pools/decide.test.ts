import { nodePool } from '../../../providers/gke/google/replies.js';
import { decide } from '../../../core/gke-node-pools/decide.js';
import { desiredPool } from '../../../core/gke-node-pools/desired.js';
import { retriesAfter } from '../../../core/gke-node-pools/retry.js';
import { isOurs, rivalFor, scalerOf } from '../../../core/gke-node-pools/survey.js';
import { uncordonFor } from '../../../core/lifecycle/node-marks.js';
import { cordonForPool } from '../../../core/gke-node-pools/drain.js';

const afterFailure = (...args) => retriesAfter(...args)[0];

const ref = { project: 'p', location: 'us-central1', cluster: 'c', pool: 'web' };
const clock = { now: 1_000_000, retryPeriod: 30_000, stopped: false };

const resource = (spec = {}, status = {}, metadata = {}) => ({
  metadata: {
    namespace: 'a',
    name: 'web',
    uid: '1',
    generation: 1,
    creationTimestamp: '2',
    ...metadata,
  },
  spec: { clusterProjectId: 'p', clusterName: 'c', nodeCount: 2, ...spec },
  status: { claim: { ...ref, established: true }, ...status },
});

/** The pool that the spec would make, as GKE reports it. */
function found(spec = {}, { config = {}, sizes = [2, 2], ...rest } = {}) {
  const wanted = desiredPool(resource(spec));
  const filled = { ...wanted.config, diskSizeGb: 100, serviceAccount: 'default', ...config };
  const pool = {
    ...wanted,
    config: filled,
    autoscaling: wanted.autoscaling ?? { enabled: false },
    status: 'RUNNING',
    conditions: [],
    instanceGroupUrls: ['g'],
    ...rest,
  };
  return { ref, pool, sizes };
}

function look(subject, survey, given = {}) {
  const decision = decide(subject, survey, { ...clock, ...given });
  const [ready, synced] = decision.status.conditions;
  return { ...decision, ready, synced, write: decision.step?.write };
}

describe('differences', () => {
  test('what GKE adds or chooses is not drift', () => {
    const spec = { guestAccelerators: [{ type: 'nvidia-l4', count: 1 }] };
    const { config: ours } = desiredPool(resource(spec));
    const config = {
      resourceLabels: { ...ours.resourceLabels, 'goog-gke-node': '' },
      tags: ['gke-c-0a1b2c3d-node', ...ours.tags],
      taints: [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NO_SCHEDULE' }],
      accelerators: [
        { ...ours.accelerators[0], gpuDriverInstallationConfig: { gpuDriverVersion: 'DEFAULT' } },
      ],
      kubeletConfig: { cpuManagerPolicy: 'none', cpuCfsQuota: true, cpuCfsQuotaPeriod: '0.1s' },
      imageType: 'cos_containerd',
    };
    const own = found(spec, { config, locations: ['z'] });
    expect(look(resource(spec), { own }).synced).toMatchObject({ status: 'True' });
    const tainted = resource({ ...spec, taints: [{ key: 'k', effect: 'NoExecute' }] });
    expect(look(tainted, { own }).write.body.taints.taints.map(({ key }) => key)).toEqual([
      'k',
      'nvidia.com/gpu',
    ]);
  });

  test.each([
    [{ spot: true }, 'spot'],
    [{ serviceAccount: 'a@b' }, 'serviceAccount'],
    [{ guestAccelerators: [{ type: 'nvidia-l4', count: 1 }] }, 'guestAccelerators'],
  ])('%j needs a replacement, and no node is rolled meanwhile', (spec, field) => {
    const held = look(resource({ ...spec, machineType: 'g2-standard-4' }), { own: found() });
    expect(held.next).toEqual({ act: 'rest' });
    expect(held.synced).toMatchObject({
      reason: 'ReplacementRequired',
      message: expect.stringContaining(field),
    });
    expect(look(resource({ ...spec, nodeCount: 3 }), { own: found() }).write.call).toBe('setSize');
    expect(look(resource({ ...spec, allowReplacement: true }), { own: found() }).next.act).toBe(
      'drain',
    );
  });

  test('the GPUs that come with a machine type are no reason to replace it', () => {
    const spec = { machineType: 'g2-standard-4', allowReplacement: true };
    const accelerators = [{ acceleratorType: 'nvidia-l4', acceleratorCount: '1' }];
    const own = found(spec, { config: { accelerators } });
    expect(look(resource(spec), { own }).synced.reason).toBe('InSync');
    const plain = resource({ ...spec, machineType: 'e2-medium' });
    expect(look(plain, { own }).next.act).toBe('drain');
  });

  test('kernel and kubelet settings that the spec has no field for survive a change', () => {
    const config = {
      kubeletConfig: { cpuManagerPolicy: 'static', insecureKubeletReadonlyPortEnabled: false },
      linuxNodeConfig: { cgroupMode: 'CGROUP_MODE_V1', sysctls: { 'vm.swappiness': '1' } },
    };
    const own = { ...found(), pool: nodePool.parse(found({}, { config }).pool) };
    const bodyFor = (kubeletConfig) => look(resource({ kubeletConfig }), { own }).write.body;
    expect(bodyFor({ podPidsLimit: 2048 })).toEqual({
      kubeletConfig: { podPidsLimit: '2048', insecureKubeletReadonlyPortEnabled: false },
    });
    expect(bodyFor({ cpuManagerPolicy: 'static' })).toEqual({
      linuxNodeConfig: { cgroupMode: 'CGROUP_MODE_V1', sysctls: {} },
    });
  });

  test('a pool is not deleted for a name that is taken', () => {
    const target = { ref: { ...ref, pool: 'new' }, clusterZones: 2 };
    const renamed = resource({ nodePoolName: 'new', allowReplacement: true });
    expect(look(renamed, { own: found(), target }).step.message).toContain(
      'nodePoolName from web to new',
    );
    const taken = look(renamed, { own: found(), target: { ...target, occupant: found() } });
    expect([taken.next.act, taken.synced.reason]).toEqual(['rest', 'AlreadyExists']);
  });

  test('total bounds start the pool within them, and blue-green sends no surge', () => {
    const autoscaling = { totalMinNodes: 4, totalMaxNodes: 5 };
    const spec = { nodeCount: undefined, autoscaling, upgradeSettings: { strategy: 'BLUE_GREEN' } };
    const { initialNodeCount, upgradeSettings } = desiredPool(resource(spec), 3);
    expect([initialNodeCount, upgradeSettings]).toEqual([1, { strategy: 'BLUE_GREEN' }]);
  });
});

describe('size', () => {
  const grown = { sizes: [5, 4] };

  test('GKE’s autoscaler is never overruled', () => {
    const spec = { nodeCount: undefined, autoscaling: { minNodes: 1, maxNodes: 6 } };
    const { status, step } = look(resource(spec), { own: found(spec, grown) });
    expect(step).toBeUndefined();
    expect(status).toMatchObject({ currentNodeCount: 9, minNodes: 1, maxNodes: 6 });
  });

  test('nor is a NodeGroup, even once it is gone, until nodeCount changes', () => {
    const own = found({}, grown);
    const { status, step } = look(resource({ nodeCount: 1 }), { own, scaledBy: 'a/g' });
    expect(step).toBeUndefined();
    expect(look(resource({ nodeCount: 1 }, status), { own }).step).toBeUndefined();
    expect(look(resource({ nodeCount: 6 }, status), { own }).write).toEqual({
      call: 'setSize',
      body: 6,
    });
    const { disruption } = look(resource({ nodeCount: 3 }, status), { own }).step;
    expect(disruption).toEqual({ kind: 'shrink', perZone: 3 });
  });

  test('the surge of an upgrade is waited out', () => {
    const own = found({}, { ...grown, status: 'RECONCILING' });
    expect(look(resource(), { own })).toMatchObject({
      next: { act: 'await' },
      ready: { status: 'True' },
    });
  });

  test('a NodeGroup counts only if it names this pool of this cluster', () => {
    const group = (gke) => ({
      spec: { gke: { project: 'p', cluster: 'c', nodePools: ['web'], ...gke } },
    });
    const others = [
      { spec: {} },
      group({ cluster: 'd' }),
      group({ location: 'x' }),
      group({ nodePools: ['db'] }),
    ];
    expect(scalerOf(ref, others)).toBeUndefined();
    expect(scalerOf(ref, [...others, group()])).toEqual(group());
  });
});

describe('failures', () => {
  test('waits double up to a limit, and a new spec ends them', () => {
    const waits = (reason) => {
      let retry;
      return [1, 2, 3, 4, 5, 6, 7, 8].map(() => {
        retry = afterFailure(resource({}, { retry }), { reason, message: '' }, clock);
        return (Date.parse(retry.at) - clock.now) / 1000;
      });
    };
    expect(waits('OverQuota')).toEqual([30, 60, 120, 240, 480, 960, 1800, 1800]);
    expect(waits('Busy')).toEqual([2, 4, 8, 16, 32, 60, 60, 60]);
    const retry = afterFailure(resource(), { reason: 'Invalid', message: 'No.' }, clock);
    const next = (generation) =>
      look(resource({ nodeCount: 3 }, { retry }, { generation }), { own: found() }).next;
    expect(next(1)).toEqual({ act: 'rest', until: clock.now + 30_000 });
    expect(next(2).act).toBe('send');
  });

  test('a change that GKE accepts and does not make is not repeated at once', () => {
    const spec = { imageType: 'UBUNTU_CONTAINERD' };
    const { step } = look(resource(spec), { own: found() });
    const waiting = resource(spec, { operation: { name: 'op', step: step.id } });
    const { next, synced } = look(waiting, {
      own: found(),
      operation: { name: 'op', status: 'DONE' },
    });
    expect([next.act, synced.reason]).toEqual(['rest', 'NoEffect']);
  });

  test('a pool that GKE made otherwise than asked is not replaced by its like', () => {
    const spec = { serviceAccount: 'A@b', allowReplacement: true };
    const creating = look(resource(spec), { target: { ref, clusterZones: 2 } }).status;
    const own = found(spec, { config: { serviceAccount: 'a@b' } });
    const { status, synced } = look(resource(spec, creating), { own });
    expect(synced).toMatchObject({ reason: 'NoEffect', message: expect.stringContaining('A@b') });
    const next = (change, before = status) =>
      look(resource({ ...spec, ...change }, before), { own }).next.act;
    expect([next({}), next({ nodeCount: 3 }), next({ spot: true })]).toEqual([
      'rest',
      'send',
      'drain',
    ]);
    const onceRight = look(resource(spec, creating), { own: found(spec, { config: spec }) }).status;
    expect(next({}, onceRight)).toBe('drain');
  });

  test('only a pool that never ran is made again for being in error', () => {
    const own = found({}, { status: 'ERROR', conditions: [{ message: 'Broken.' }] });
    const { next, ready } = look(resource(), { own });
    expect([next.act, ready.status, ready.reason, ready.message]).toEqual([
      'rest',
      'False',
      'Error',
      'Broken.',
    ]);
    const unproven = resource({}, { claim: { ...ref, established: false } });
    expect(look(unproven, { own }).next.act).toBe('drain');
  });
});

describe('a drain under way', () => {
  const draining = (spec, status = {}) => resource(spec, { draining: true, ...status });
  const replacing = { spot: true, allowReplacement: true };
  const after = (reason) => ({ retry: afterFailure(resource(), { reason, message: '' }, clock) });

  test.each([
    ['the change is taken back', draining({}), {}, true],
    ['the stop switch is set', draining(replacing), { stopped: true }, true],
    ['Google refuses the deletion', draining(replacing, after('Denied')), {}, true],
    ['the cluster is only busy', draining(replacing, after('Busy')), {}, false],
    ['nothing has changed', draining(replacing), {}, false],
  ])('when %s, is undone or not', (_, subject, given, undone) => {
    const { undoDrain, status } = look(subject, { own: found() }, given);
    expect([undoDrain, status.draining ?? false]).toEqual([undone, !undone]);
  });

  test('its nodes are uncordoned only by whoever cordoned them', () => {
    const cordoned = cordonForPool({ metadata: { name: 'n' }, spec: {} }, 'a/web', 0);
    expect(uncordonFor(cordoned).spec.unschedulable).toBe(true);
    expect(uncordonFor(cordoned, 'a/other').spec.unschedulable).toBe(true);
    expect(uncordonFor(cordoned, 'a/web').spec).toEqual({});
  });
});

describe('ownership', () => {
  const asked = { claim: { ...ref, established: false } };

  test('a claim covers only a pool with our labels, until that has run', () => {
    const foreign = found({}, { config: { resourceLabels: {} } }).pool;
    expect(isOurs(found().pool, resource({}, asked))).toBe(true);
    expect(isOurs(foreign, resource({}, asked))).toBe(false);
    expect(isOurs(foreign, resource())).toBe(true);
  });

  test.each([
    ['deleted', {}, { deletionTimestamp: 'now' }, undefined, 'release'],
    ['renamed', { nodePoolName: 'new' }, {}, { ref: { ...ref, pool: 'new' } }, 'send'],
  ])('a resource that is %s waits for a pool that is on its way', (_, spec, meta, target, then) => {
    const subject = resource(spec, { ...asked, operation: { name: 'op', step: 's' } }, meta);
    const once = (status) => look(subject, { target, operation: { name: 'op', status } });
    expect(once('PENDING')).toMatchObject({ next: { act: 'await' }, status: asked });
    expect(once('DONE').next.act).toBe(then);
  });

  test('of two claims, an established one wins, and then the older', () => {
    const older = resource({}, asked, { uid: '0', name: 'older', creationTimestamp: '1' });
    expect(rivalFor(ref, resource({}, asked), [older])).toBe('a/older');
    expect(rivalFor(ref, older, [resource({}, asked)])).toBeUndefined();
    expect(rivalFor(ref, older, [resource()])).toBe('a/web');
  });
});
