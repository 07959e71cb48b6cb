import { desiredPool } from '../../core/gke-node-pools/desired.js';
import { usePoolRig } from '../support/pool-rig.js';

const current = usePoolRig();
let rig;
beforeEach(() => void (rig = current.rig));

const ADOPT = { adoptExisting: true };
const taint = (key, value = '') => ({ key, value, effect: 'NO_SCHEDULE' });
const keysOf = (taints) => taints.map(({ key }) => key).sort();
const THEIRS = {
  initialNodeCount: 2,
  management: { autoUpgrade: false, autoRepair: true },
  upgradeSettings: { maxSurge: 4, maxUnavailable: 2 },
  maxPodsConstraint: { maxPodsPerNode: '32' },
  config: {
    machineType: 'n1-standard-4',
    diskType: 'pd-ssd',
    diskSizeGb: 50,
    spot: true,
    imageType: 'UBUNTU_CONTAINERD',
    serviceAccount: 'nodes@p.iam',
    tags: ['ssh'],
    labels: { team: 'a' },
    resourceLabels: { budget: 'x' },
    taints: [taint('team', 'a')],
    oauthScopes: ['https://www.googleapis.com/auth/cloud-platform'],
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '1' }],
    kubeletConfig: { cpuManagerPolicy: 'static' },
    linuxNodeConfig: { sysctls: { 'vm.swappiness': '1' } },
    shieldedInstanceConfig: { enableSecureBoot: true },
  },
};

describe('an adopted pool', () => {
  test.each([
    ['of a fixed size', THEIRS],
    ['that GKE scales', { ...THEIRS, autoscaling: { enabled: true, maxNodeCount: 5 } }],
    ['that upgrades blue-green', { upgradeSettings: { strategy: 'BLUE_GREEN' } }],
    ['of preemptible VMs', { config: { preemptible: true } }],
  ])('%s is not touched by a spec that names nothing', async (_, settings) => {
    await rig.addPool(settings);
    expect(await rig.apply({ ...ADOPT, allowReplacement: true })).toMatchObject({
      reason: 'InSync',
    });
    expect(rig.routes()).toEqual([]);
  });

  test('changes in only the parts of a setting that are named', async () => {
    const autoscaling = { enabled: true, minNodeCount: 1, maxNodeCount: 5, locationPolicy: 'ANY' };
    await rig.addPool({ ...THEIRS, initialNodeCount: 0, autoscaling });
    const expected = structuredClone(rig.pool.settings);
    await rig.apply({
      ...ADOPT,
      env: 'prod',
      diskSizeGb: 60,
      autoscaling: { maxNodes: 9 },
      management: { disableAutoRepair: true },
      upgradeSettings: { maxSurge: 1 },
      kubeletConfig: { podPidsLimit: 2048 },
      sysctls: { 'net.core.somaxconn': '9' },
    });
    expected.autoscaling.maxNodeCount = 9;
    expected.management.autoRepair = false;
    expected.upgradeSettings.maxSurge = 1;
    expected.config.diskSizeGb = 60;
    expected.config.labels.environment = 'prod';
    expected.config.kubeletConfig.podPidsLimit = '2048';
    expected.config.linuxNodeConfig.sysctls['net.core.somaxconn'] = '9';
    expect(rig.pool.settings).toEqual(expected);
  });

  test('loses only the entries that we gave it', async () => {
    await rig.addPool({ ...THEIRS, initialNodeCount: 0 });
    const before = structuredClone(rig.pool.settings.config);
    await rig.apply({
      ...ADOPT,
      nodeLabels: { team: 'a', ours: '1' },
      resourceLabels: { ours: '1' },
      networkTags: ['ours'],
      taints: [{ key: 'ours', effect: 'NoSchedule' }],
      sysctls: { 'net.core.somaxconn': '9' },
    });
    expect(keysOf(rig.pool.settings.config.taints)).toEqual(['ours', 'team']);
    await rig.apply(ADOPT);
    expect(rig.pool.settings.config).toEqual(before);
  });

  test.each([
    ['Windows', { imageType: 'WINDOWS_LTSC_CONTAINERD' }, 'node.kubernetes.io/os'],
    [
      'gVisor',
      { machineType: 'e2-standard-2', sandboxConfig: { type: 'GVISOR' } },
      'sandbox.gke.io/runtime',
    ],
    ['TPU', { taints: [taint('google.com/tpu', 'present')] }, 'google.com/tpu'],
  ])('keeps the taints and labels that GKE gives a %s pool', async (_, config, key) => {
    await rig.addPool({ config });
    const { labels } = rig.pool.settings.config;
    const taints = [{ key: 'a', effect: 'NoSchedule' }];
    await rig.apply({ ...ADOPT, nodeCount: 0, taints, nodeLabels: { a: 'b' } });
    expect(keysOf(rig.pool.settings.config.taints)).toEqual(['a', key]);
    expect(rig.pool.settings.config.labels).toEqual({ ...labels, a: 'b' });
  });

  test.each([
    [undefined, true],
    ['Delete', false],
  ])('with deletionPolicy %s outlives its resource: %s', async (deletionPolicy, outlives) => {
    await rig.addPool();
    await rig.apply(ADOPT);
    await rig.apply({ nodeCount: 0, deletionPolicy });
    expect((await rig.delete()).reason).toBe('Released');
    expect(rig.pool !== undefined).toBe(outlives);
  });

  test('keeps its settings through a replacement, and is still not ours to delete', async () => {
    await rig.addPool({
      ...THEIRS,
      config: { ...THEIRS.config, sandboxConfig: { type: 'GVISOR' } },
    });
    const expected = structuredClone(rig.pool.settings);
    expect((await rig.apply({ ...ADOPT, spot: false, allowReplacement: true })).reason).toBe(
      'InSync',
    );
    expect(rig.routes()).toEqual(['deletePool', 'createPool']);
    expected.config.spot = false;
    Object.assign(expected.config.resourceLabels, {
      resource_kind: 'gcp-gke-node-pool',
      resource_name: 'web',
    });
    expect(rig.pool.settings).toMatchObject(expected);
    await rig.delete();
    expect(rig.pool).toBeDefined();
  });
});

describe('a pool that we made', () => {
  test('is deleted with its resource, even if it could have been adopted', async () => {
    await rig.apply({ ...ADOPT, nodeCount: 0 });
    await rig.delete();
    expect(rig.routes()).toEqual(['createPool', 'deletePool']);
  });

  test('keeps the entries that others add, and loses those that leave the spec', async () => {
    await rig.apply({ nodeCount: 0, nodeLabels: { a: '1' }, networkTags: ['a'] });
    const { config } = rig.pool.settings;
    Object.assign(config.labels, { theirs: '1' });
    Object.assign(config.resourceLabels, { theirs: '1' });
    config.tags.push('theirs');
    config.taints.push(taint('theirs'));
    await rig.settle();
    expect(rig.routes()).toEqual(['createPool']);
    await rig.apply({ nodeCount: 0, env: 'prod' });
    expect(config).toMatchObject({
      tags: ['gke-sandbox', 'theirs'],
      taints: [taint('theirs')],
      labels: { theirs: '1' },
      resourceLabels: { theirs: '1', environment: 'prod' },
    });
    expect(config.labels).not.toHaveProperty('a');
  });

  test.each([
    ['e2-standard-4', 'pd-standard'],
    ['c3-standard-4', 'pd-balanced'],
    ['n4-standard-4', 'hyperdisk-balanced'],
  ])('of type %s boots from %s', async (machineType, diskType) => {
    await rig.apply({ nodeCount: 0, machineType });
    expect(rig.pool.settings.config.diskType).toBe(diskType);
  });

  test('gets a disk that its new machine type takes, unless the spec names one', async () => {
    await rig.apply({ nodeCount: 0 });
    const n4 = { nodeCount: 0, machineType: 'n4-standard-4' };
    expect((await rig.apply({ ...n4, diskType: 'pd-ssd' })).message).toContain(
      'pd-ssd disk type cannot',
    );
    await rig.apply(n4);
    expect(rig.pool.settings.config.diskType).toBe('hyperdisk-balanced');
  });

  test('gets its other changes while one is refused', async () => {
    await rig.apply({ nodeCount: 0 });
    const refused = {
      nodeLabels: { 'node-role.kubernetes.io/a': '' },
      nodeLocations: ['mars-1-a'],
    };
    const synced = await rig.apply({
      nodeCount: 0,
      ...refused,
      networkTags: ['a'],
      diskSizeGb: 20,
    });
    expect(synced).toMatchObject({
      reason: 'Invalid',
      message: expect.stringContaining('managed by GKE'),
    });
    expect(rig.pool.settings.config).toMatchObject({ tags: ['gke-sandbox', 'a'], diskSizeGb: 20 });
    expect(rig.writes().map(({ status }) => status)).toEqual([200, 400, 200, 400, 200]);
  });
});

describe('a resource that is restored without its status', () => {
  async function restore(spec, metadata = {}) {
    const { annotations } = rig.resource.metadata;
    rig.remove(rig.resource);
    return rig.apply(spec, { annotations, ...metadata });
  }

  test('has its pool back, on the same terms', async () => {
    await rig.apply({ nodeCount: 0 });
    expect((await restore({ nodeCount: 0 })).reason).toBe('InSync');
    await rig.delete();
    expect(rig.routes()).toEqual(['createPool', 'deletePool']);
  });

  test('does not take a later pool of the same name', async () => {
    await rig.apply({ nodeCount: 0 });
    rig.gke.cloud.pools.remove(rig.pool, 'someone else');
    await rig.addPool();
    expect((await restore({ nodeCount: 0 })).reason).toBe('AlreadyExists');
  });
});

describe('a claim that records no origin', () => {
  const theirScopes = { oauthScopes: ['https://www.googleapis.com/auth/cloud-platform'] };

  test.each([
    ['was never allowed to adopt', {}, 1, {}, 'Created'],
    ['was edited, and has a pool like ours', {}, 3, {}, 'Created'],
    ['was edited, and has a pool unlike ours', {}, 3, theirScopes, 'Adopted'],
    ['was edited, and is younger than its pool', {}, 3, {}, 'Adopted', 60_000],
    ['may adopt', ADOPT, 1, {}, 'Adopted'],
  ])('and %s changes nothing', async (_, fields, generation, config, origin, poolsLead = 0) => {
    const { gke } = rig;
    const spec = {
      clusterProjectId: gke.project,
      clusterName: 'sandbox',
      nodeCount: 1,
      env: 'a',
      ...fields,
    };
    const creationTimestamp = new Date(Date.now() + poolsLead).toISOString();
    const metadata = { namespace: 'default', name: 'web', generation, creationTimestamp };
    const pool = JSON.parse(JSON.stringify(desiredPool({ metadata, spec })));
    await rig.addPool({ ...pool, config: { ...pool.config, ...config } });
    const claim = { project: gke.project, location: gke.location, cluster: 'sandbox', pool: 'web' };
    const instanceGroupUrls = rig.pool.groups.map(
      ({ zone, name }) => `projects/${gke.project}/zones/${zone}/instanceGroupManagers/${name}`,
    );
    const status = { claim: { ...claim, established: true }, instanceGroupUrls };
    rig.objects.push({ kind: 'GcpGkeNodePool', metadata, spec, status });
    expect((await rig.settle()).reason).toBe('InSync');
    expect([rig.routes(), rig.resource.status.claim.origin]).toEqual([[], origin]);
  });
});
