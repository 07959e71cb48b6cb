// What an empty pool's next node is taken to be, against the node that the simulator makes.
import { instanceTemplate } from '../../../providers/gke/google/replies.js';
import { parseKubeEnv } from '../../../providers/gke/core/kube-env.js';
import { TEMPLATE_PERMISSION } from '../../../providers/gke/core/permissions.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { Predictor } from '../../../core/forecast/prediction.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { toResources } from '../../../core/scheduling/quantity.js';
import { hostOf } from '../../../sandbox/gke/hosts.js';
import { SYSTEM_DAEMON_SETS } from '../../../sandbox/gke/system-pods.js';
import { fleet, group, NOW, rawPods } from '../../support/builders.js';
import { until } from '../../../sandbox/until.js';
import { onGke } from '../../support/provider-rigs.js';

const sharedBy = (maxSharedClientsPerGpu, gpuSharingStrategy = 'TIME_SHARING') => ({
  gpuSharingConfig: { maxSharedClientsPerGpu, gpuSharingStrategy },
});
const POOLS = {
  small: { machineType: 'e2-medium', labels: { tier: 'web' }, diskSizeGb: 30 },
  usual: { machineType: 'n2-standard-4' },
  spot: {
    machineType: 'n2-highmem-8',
    spot: true,
    taints: [{ key: 'a', value: 'b', effect: 'NO_EXECUTE' }],
  },
  gpu: {
    machineType: 'n1-standard-4',
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
  },
  'built-in-gpu': { machineType: 'g2-standard-4' },
  'dra-gpu': {
    machineType: 'n1-standard-4',
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
    labels: { 'cloud.google.com/gke-nvidia-gpu-dra-driver': 'true' },
  },
  'shared-gpu': {
    machineType: 'n1-standard-4',
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '1', ...sharedBy('8') }],
  },
  'cut-gpu': {
    machineType: 'a2-highgpu-2g',
    accelerators: [
      {
        acceleratorType: 'nvidia-tesla-a100',
        acceleratorCount: '2',
        gpuPartitionSize: '2g.10gb',
        ...sharedBy('5', 'MPS'),
      },
    ],
  },
  'one-thread': { machineType: 'c2-standard-8', advancedMachineFeatures: { threadsPerCore: '1' } },
  'added-ssds': {
    machineType: 'n2-standard-4',
    ephemeralStorageLocalSsdConfig: { localSsdCount: 2 },
  },
  'built-in-ssds': { machineType: 'c4a-standard-16-lssd' },
  'raw-ssds': { machineType: 'c3-standard-8-lssd', localNvmeSsdBlockConfig: { localSsdCount: 2 } },
  streaming: { machineType: 'n4d-highmem-16', gcfsConfig: { enabled: true } },
  custom: { machineType: 'n2-custom-6-12288' },
  hyperdisk: { machineType: 'n4-standard-4', diskType: 'hyperdisk-balanced' },
  arm: { machineType: 't2a-standard-4' },
  'open-arm': { machineType: 't2a-standard-4', taintConfig: { architectureTaintBehavior: 'NONE' } },
  gvisor: { machineType: 'n2-standard-4', sandboxConfig: { type: 'GVISOR' } },
  windows: { machineType: 'n2-standard-4', imageType: 'WINDOWS_LTSC_CONTAINERD' },
  'node-account': {
    machineType: 'n2-standard-4',
    workloadMetadataConfig: { mode: 'GCE_METADATA' },
  },
};

describe.each([
  ['from its instance template', []],
  ['without the permission to read templates', [TEMPLATE_PERMISSION]],
])('%s', (_, deniedPermissions) => {
  let rig, cloud, gke, offerings;
  const readAgain = async () => {
    rig.provider.forgetCatalogues();
    // On a busy host the first read can outlast the time for which a caller waits.
    const read = () => rig.provider.catalogue({ gke }).catch(() => undefined);
    ({ offerings } = await until('the catalogue', read));
  };
  beforeAll(async () => {
    ({ rig, cloud, gke } = await onGke());
    cloud.switches.deniedPermissions = deniedPermissions;
    for (const [name, config] of Object.entries(POOLS)) {
      cloud.addPool({ name, config, locations: ['us-central1-b'] });
    }
    await readAgain();
  });
  afterAll(() => cloud.stop());

  test.each(Object.keys(POOLS))('the predicted node is the one that registers: %s', (name) => {
    const offering = offerings.find(({ id }) => id === name);
    const node = new Predictor(toCluster([])).node({ group: group('web'), offering }, 'next');
    const host = hostOf({ name: 'next', group: cloud.pool(name).groups[0] });
    const ours = /^(autoscaler\.vpsie\.com\/|kubernetes\.io\/hostname$)/;
    const labels = Object.entries(node.labels).filter(([key]) => !ours.test(key));
    expect(Object.fromEntries(labels)).toEqual(host.labels);
    expect(node.taints).toEqual(host.taints);
    expect(host.devices ?? []).toMatchObject(node.expectedDevices ?? []);
    expect(node.allocatable['nvidia.com/gpu'] > 0).toBe('nvidia.com/gpu' in host.allocatable);
    const kubeProxy = host.runsKubeProxy ? { cpu: 100, pods: 1 } : {};
    for (const [resource, all] of Object.entries(toResources(host.allocatable))) {
      const free = all - (kubeProxy[resource] ?? 0);
      expect(node.allocatable[resource]).toBeLessThanOrEqual(free);
      expect(node.allocatable[resource]).toBeGreaterThan(free * 0.999);
    }
  });

  test.each([
    ['shared-gpu', 'nvidia.com/gpu', '8'],
    ['cut-gpu', 'nvidia.com/gpu', '30'],
    ['dra-gpu', 'nvidia.com/gpu', undefined],
    ['one-thread', 'cpu', '3820m'],
  ])('a node of %s has as its %s: %s', (name, resource, amount) => {
    expect(offerings.find(({ id }) => id === name).allocatable[resource]).toBe(amount);
  });

  test.each([
    ['3036m', 1],
    ['3037m', 0],
  ])('884m of system pods leave an n2-standard-4 room for %s: %i', (cpu, bought) => {
    const nodeSelector = { 'iam.gke.io/gke-metadata-server-enabled': 'true' };
    const cluster = toCluster([...SYSTEM_DAEMON_SETS, ...rawPods('web', 1, { cpu, nodeSelector })]);
    const groups = [group('web', { offeringIDs: ['usual'] }, { catalogue: offerings })];
    const { launch } = planPurchases({ cluster, fleet: fleet({ groups }), now: NOW });
    expect(launch).toHaveLength(bought);
  });

  test('a template is asked for again only when its pool has changed', async () => {
    const reads = () => cloud.requestsTo('getInstanceTemplate').length;
    const before = reads();
    await readAgain();
    expect(reads()).toBe(before);
    cloud.pool('small').settings.config.labels = { team: 'shop' };
    await readAgain();
    expect(reads()).toBe(before + 1);
    const { labels } = offerings.find(({ id }) => id === 'small');
    expect([labels.team, labels.tier]).toEqual(['shop', undefined]);
  });
});

test('a template that cannot be read just now stops no purchase, and is asked for again', async () => {
  const { rig, cloud, gke } = await onGke();
  try {
    cloud.pool('web').settings.config.labels = { changed: 'yes' };
    cloud.failNext('getInstanceTemplate', 'unavailable');
    for (const status of [503, 200]) {
      rig.provider.forgetCatalogues();
      expect((await rig.provider.catalogue({ gke })).offerings).toHaveLength(3);
      expect(cloud.requestsTo('getInstanceTemplate').at(-1).status).toBe(status);
    }
  } finally {
    await cloud.stop();
  }
});

test('of kube-env, only the line for autoscalers is kept', () => {
  const value = [
    'AUTOSCALER_ENV_VARS: kube_reserved=cpu=110m,memory=1Gi;node_taints=a=b:NoSchedule,c=:NoExecute;node_labels=x=1,y=',
    'KUBELET_KEY: secret',
  ].join('\n');
  const read = (items) => instanceTemplate.parse({ properties: { metadata: { items } } });
  const template = read([{ key: 'kube-env', value }]);
  expect(JSON.stringify(template)).not.toContain('secret');
  expect(parseKubeEnv(template.autoscalerEnvVars)).toEqual({
    labels: { x: '1', y: '' },
    taints: [
      { key: 'a', value: 'b', effect: 'NoSchedule' },
      { key: 'c', effect: 'NoExecute' },
    ],
    reserved: { cpu: 110, memory: 2 ** 30 },
  });
  for (const items of [[], [{ key: 'kube-env', value: '{ not: [yaml' }]]) {
    expect(parseKubeEnv(read(items).autoscalerEnvVars)).toBeUndefined();
  }
});
