import { readFileSync } from 'node:fs';
import { parseDocuments } from '../../../adapters/files/parse.js';
import { convertPools } from '../../../core/planton/convert.js';

const text = (name) => readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url), 'utf8');
const referenced = text('referenced');

function convert(pool, options = {}, others = referenced) {
  const documents = [...parseDocuments(pool, 'pool.yaml'), ...parseDocuments(others, 'other.yaml')];
  const { pools, notes } = convertPools(documents, options);
  return { ...JSON.parse(JSON.stringify(pools[0].value)), notes };
}
const edited = (name, from, to) => {
  expect(text(name)).toMatch(from);
  return text(name).replace(from, to);
};
const cluster = { clusterProjectId: 'acme-staging', clusterName: 'east' };

test('the first version, in snake_case, with id, org and env moved into the spec', () => {
  expect(convert(text('first-version'))).toEqual({
    apiVersion: 'autoscaler.vpsie.com/v1alpha1',
    kind: 'GcpGkeNodePool',
    metadata: { name: 'crawlers', labels: { cost_center: 'search' } },
    spec: {
      ...cluster,
      id: 'gkenp-7f3a',
      org: 'Acme',
      env: 'staging',
      machineType: 'e2-standard-2',
      diskSizeGb: 40,
      spot: true,
      autoscaling: { minNodes: 0, maxNodes: 4, locationPolicy: 'ANY' },
      nodeLabels: { environment: 'trial', crawl_depth: 'yes' },
      management: { disableAutoUpgrade: true, disableAutoRepair: false },
    },
    notes: ["GcpGkeNodePool crawlers: metadata.tags is Planton's own, and left out."],
  });
});

test('planton.dev/v1, with the options of the command', () => {
  const { metadata, spec } = convert(text('planton-dev'), { namespace: 'infra', adopt: true });
  expect(metadata).toEqual({ name: 'front', namespace: 'infra' });
  expect(spec).toEqual({
    ...cluster,
    clusterLocation: 'us-central1',
    nodePoolName: 'front-end',
    machineType: 'n2-standard-4',
    diskType: 'pd-ssd',
    adoptExisting: true,
    autoscaling: { minNodes: 1, maxNodes: 6 },
  });
});

test('both forms of reference resolve, through other references too', () => {
  expect(convert(text('openmcf')).spec).toEqual({
    ...cluster,
    clusterLocation: 'us-central1',
    nodePoolName: 'ledger',
    nodeCount: 2,
  });
});

test('an output that was recorded wins over the spec', () => {
  const status = '  location: us-central1\nstatus: { outputs: { name: east-2 } }';
  const deployed = referenced.replace('  location: us-central1', status);
  expect(convert(text('openmcf'), {}, deployed).spec.clusterName).toBe('east-2');
});

test('v1alpha1, whose defaults are GKE’s', () => {
  expect(convert(text('v1alpha1')).spec).toEqual({
    ...cluster,
    clusterLocation: 'us-central1',
    deletionPolicy: 'Retain',
    nodeLocations: ['us-central1-a', 'us-central1-b'],
    autoscaling: { totalMinNodes: 1, totalMaxNodes: 8 },
    management: { disableAutoRepair: false, disableAutoUpgrade: true },
    upgradeSettings: { maxSurge: 3, maxUnavailable: 0, strategy: 'SURGE' },
    machineType: 'n1-standard-4',
    diskType: 'pd-balanced',
    networkTags: ['training'],
    serviceAccount: 'nodes@acme-staging.iam.gserviceaccount.com',
    nodeLabels: { team: 'vision' },
    taints: [{ key: 'dedicated', value: 'training', effect: 'PreferNoSchedule' }],
    guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 2, gpuDriverVersion: 'LATEST' }],
    kubeletConfig: { cpuManagerPolicy: 'static', podPidsLimit: 4096 },
    sysctls: { 'net.ipv4.tcp_rmem': '4096 87380 6291456' },
  });
});

test('a manifest with no size gets one node, and is told so', () => {
  const { spec, notes } = convert(edited('openmcf', '  nodeCount: 2\n', ''));
  expect(spec.nodeCount).toBe(1);
  expect(notes[0]).toContain('has no size');
});

test('a machine that takes no pd-balanced disk is not given one', () => {
  expect(convert(edited('v1alpha1', 'n1-standard-4', 'n4-standard-4')).spec).not.toHaveProperty(
    'diskType',
  );
});

test('a pool to adopt is given no default, so that it keeps what it has', () => {
  const { spec } = convert(edited('openmcf', '  nodeCount: 2\n', ''), { adopt: true });
  expect(spec).not.toHaveProperty('nodeCount');
  expect(convert(text('v1alpha1'), { adopt: true }).spec).not.toHaveProperty('diskType');
});

test('a missing project comes from the option, or is an error', () => {
  const pool = edited('planton-dev', / {2}clusterProjectId:\n.*\n/, '');
  expect(convert(pool, { project: 'given' }).spec.clusterProjectId).toBe('given');
  expect(() => convert(pool)).toThrow('spec names no project');
});

test('fields with no counterpart are dropped only on request, and then named', () => {
  const pool = edited(
    'v1alpha1',
    'kubeletConfig: { ',
    'gvnic_enabled: true\n    kubeletConfig: { extra: 1, ',
  );
  expect(() => convert(pool)).toThrow('spec.nodeConfig.gvnic_enabled is not a field that can be');
  const { spec, notes } = convert(pool, { dropUnsupported: true });
  expect(spec).toEqual(convert(text('v1alpha1')).spec);
  expect(notes.join()).toMatch(/gvnic_enabled is left out.*nodeConfig.kubeletConfig.extra is left/);
});

test.each([
  [
    'first-version',
    'size_gb: 40',
    'size_gb: 5',
    ':18: GcpGkeNodePool crawlers: spec.disk_size_gb must be at least 10, not 5',
  ],
  [
    'first-version',
    'min_nodes: 0',
    'min_nodes: 9',
    'spec.autoscaling.min_nodes is not valid: minNodes must not be above',
  ],
  ['first-version', 'policy: ANY', 'policy: SOME', 'location_policy must be one of BALANCED, ANY'],
  [
    'first-version',
    'spot: true',
    'node_count: 1',
    'spec must have exactly one of nodeCount and autoscaling',
  ],
  ['first-version', 'spot: true', 'diskSizeGb: 50', 'spec.diskSizeGb is given twice'],
  ['first-version', 'machine_type', 'machine_typ', 'did you mean machineType?'],
  ['first-version', 'name: crawlers', 'name: 9-lives', 'metadata.name must be up to 40'],
  ['first-version', 'org: Acme', 'org: Acme Inc', 'metadata.org must be a valid label value'],
  ['first-version', 'planton.org/v1', 'planton.org/v9', 'apiVersion must be one of'],
  ['planton-dev', 'front-end', '<your-name>', 'spec.nodePoolName must be lower-case'],
  ['planton-dev', 'GcpGkeNodePool', 'GcpGkeNodepool', 'did you mean GcpGkeNodePool?'],
  ['planton-dev', 'kind:', 'sort:', 'kind is missing'],
  ['planton-dev', 'pd-ssd', 'floppy', 'spec.diskType must be one of'],
  ['v1alpha1', 'PREFER_NO_SCHEDULE', 'NEVER', 'spec.nodeConfig.taints[0].effect is not valid'],
  ['v1alpha1', 'totalMaxNodes: 8', 'maxNodes: 8', 'may not mix'],
  [
    'v1alpha1',
    'name: node-identity',
    'name: ghost',
    'spec.nodeConfig.serviceAccount refers to GcpServiceAccount ghost, which is in none',
  ],
  [
    'openmcf',
    'env: staging',
    'env: prod',
    'refers to GcpGkeCluster east-cluster in env prod, which is in none',
  ],
  [
    'openmcf',
    'outputs.name',
    'outputs.endpoint',
    'status.outputs.endpoint of GcpGkeCluster east-cluster',
  ],
])('%s with %s as %s is refused', (name, from, to, words) => {
  expect(() => convert(edited(name, from, to))).toThrow(words);
});

test('a reference that is ambiguous or circular is named', () => {
  const twice = `${referenced}---\n${referenced}`;
  expect(() => convert(text('openmcf'), {}, twice)).toThrow('more than once');
  const circle = referenced.replace(
    'project_id: acme-staging',
    'project_id: { value_from: { name: acme } }',
  );
  expect(() => convert(text('openmcf'), {}, circle)).toThrow('in a circle');
});

describe("Planton's current fields", () => {
  const current = (fields, options = {}, clusterName = { value: 'main' }) => {
    const spec = { projectId: { value: 'shop' }, clusterName, ...fields };
    const pool = {
      apiVersion: 'gcp.planton.dev/v1alpha1',
      kind: 'GcpGkeNodePool',
      metadata: { name: 'a' },
      spec,
    };
    return convert(JSON.stringify(pool), options, '');
  };

  test('Workload Identity converts, and a pool that opts out of it does not', () => {
    const withMode = (workloadMetadataMode) =>
      current({ nodeCount: 1, nodeConfig: { workloadMetadataMode } });
    expect(withMode('GKE_METADATA').notes).toEqual([expect.stringContaining('Workload Identity')]);
    expect(() => withMode('GCE_METADATA')).toThrow(
      'workloadMetadataMode is not a field that can be',
    );
  });

  test("a new pool gets its initialNodeCount or GKE's three, and an adopted one keeps its size", () => {
    expect(current({ initialNodeCount: 5 }).spec.nodeCount).toBe(5);
    expect(current({}).spec.nodeCount).toBe(3);
    expect(current({ initialNodeCount: 5 }, { adopt: true }).spec).not.toHaveProperty('nodeCount');
    expect(current({ initialNodeCount: 1, autoscaling: { maxNodes: 2 } }).spec).not.toHaveProperty(
      'nodeCount',
    );
  });

  test('a pool that may not be deleted is retained', () => {
    expect(current({ nodeCount: 1, deletionPolicy: 'PREVENT' }).spec.deletionPolicy).toBe('Retain');
  });

  test('an option stands in for a cluster that is not in the input', () => {
    const reference = { valueFrom: { name: 'elsewhere' } };
    expect(current({ nodeCount: 1 }, { cluster: 'prod' }, reference).spec.clusterName).toBe('prod');
  });
});
