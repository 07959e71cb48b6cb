import { convert, fixture, required, SITE } from './support.js';

const nodePool = (spec = {}, node = {}, apiVersion = 'karpenter.sh/v1') => ({
  apiVersion,
  kind: 'NodePool',
  metadata: { name: 'web' },
  spec: { template: { spec: node }, ...spec },
});
const requiring = (key, operator, values, spec = {}) =>
  nodePool(spec, { requirements: [{ key, operator, values }] });
const provisioner = (spec) => ({
  ...nodePool({}, {}, 'karpenter.sh/v1alpha5'),
  kind: 'Provisioner',
  spec,
});

test('a NodePool and its GCE node class become one group', () => {
  const { names, spec, notes } = convert(fixture('karpenter'));
  expect(names).toEqual(['shop']);
  expect(required(spec)).toEqual([
    'capacity-type In spot on-demand',
    'machine-family In n2 e2',
    'cpu Lt 17',
    'memory-gib Gt 7',
    'zone In us-central1-a us-central1-b',
  ]);
  const warming = [{ key: 'example.com/warming', effect: 'NoExecute' }];
  expect(spec).toMatchObject({
    minNodes: 0,
    maxNodes: 1000,
    priority: 20,
    limits: { cpu: 200, memory: '800Gi' },
    spotConfig: { enabled: true, maxSpotPercentage: 100 },
    labels: { team: 'shop', 'karpenter.sh/nodepool': 'shop' },
    taints: [{ key: 'dedicated', value: 'shop', effect: 'NoSchedule' }],
    startupTaints: warming,
    scaleDownPolicy: { stabilizationWindowSeconds: 300 },
  });
  expect(spec.disruption.budgets).toEqual([
    { nodes: '20%' },
    {
      nodes: '0',
      reasons: ['Underused', 'Consolidated'],
      schedule: '0 9 * * mon-fri',
      duration: '8h',
    },
  ]);
  expect(spec.gke).toEqual({
    ...SITE,
    poolTemplate: {
      serviceAccount: 'nodes@acme.iam.gserviceaccount.com',
      imageType: 'UBUNTU_CONTAINERD',
      diskType: 'pd-ssd',
      diskSizeGb: 80,
      networkTags: ['shop'],
      secureBoot: true,
      privateNodes: true,
      subnetwork: 'nodes',
      maxPodsPerNode: 64,
      taints: warming,
    },
  });
  expect(notes.split('\n')).toEqual([
    'GCENodeClass hardened: no counterpart, so left out: spec.disks[1].category, spec.disks[1].sizeGiB, spec.kubeletConfiguration.podsPerCore.',
    'NodePool shop: no counterpart, so left out: spec.template.metadata.annotations.owner, spec.template.spec.requirements[1].minValues.',
  ]);
});

test('a family that cannot boot from the disk of the node class is named', () => {
  const { notes } = convert(fixture('karpenter').replace(/\bn2\b/, 'n4'));
  expect(notes).toContain('NodePool shop: n4 cannot boot from pd-ssd, and will not be bought.');
});

test("Karpenter's defaults are written out where ours differ", () => {
  const { spec, notes } = convert(nodePool());
  expect(spec.scaleDownPolicy).toEqual({ stabilizationWindowSeconds: 0 });
  expect(spec.disruption).toEqual({
    budgets: [{ nodes: '10%' }],
    maxNodeAge: '720h',
    drain: { deleteEmptyDirData: true },
  });
  expect(notes).toMatch(/nothing limits its size[^]*buys Spot first/);
});

test.each([
  [
    { consolidateAfter: 'Never' },
    { scaleDownPolicy: { enabled: false }, costOptimization: { enabled: false } },
  ],
  [
    { consolidationPolicy: 'WhenEmpty', consolidateAfter: '30s' },
    {
      scaleDownPolicy: { stabilizationWindowSeconds: 30, cpuThreshold: 0, memoryThreshold: 0 },
      costOptimization: { enabled: false },
    },
  ],
  [{ consolidateAfter: '3h' }, { scaleDownPolicy: { stabilizationWindowSeconds: 3600 } }],
  [{ expireAfter: '24h' }, { disruption: { maxNodeAge: '24h' } }],
  [
    { budgets: [{ nodes: '0' }] },
    { disruption: { budgets: [{ reasons: ['Empty', 'Underused', 'Consolidated', 'Drifted'] }] } },
  ],
])('disruption %j', (disruption, expected) => {
  expect(convert(nodePool({ disruption }, {}, 'karpenter.sh/v1beta1')).spec).toMatchObject(
    expected,
  );
});

test('a budget whose schedule we cannot read always applies', () => {
  const budgets = [{ nodes: '1', schedule: '5/15 * * * *', duration: '5m' }];
  const { spec, notes } = convert(nodePool({ disruption: { budgets } }));
  expect(spec.disruption.budgets).toEqual([{ nodes: '1' }]);
  expect(notes).toContain('budgets[0].schedule cannot be kept');
});

test('only a terminationGracePeriod passes PodDisruptionBudgets', () => {
  const { spec } = convert(nodePool({}, { terminationGracePeriod: '48h', expireAfter: 'Never' }));
  expect(spec.disruption.drain).toMatchObject({ timeout: '48h', force: true });
  expect(spec.disruption).not.toHaveProperty('maxNodeAge');
});

test('a Provisioner buys amd64 on demand, and removes nothing unless it says so', () => {
  const { spec } = convert(provisioner({ limits: { resources: { cpu: '1k' } } }));
  expect(required(spec)).toEqual(['capacity-type In on-demand', 'arch In amd64']);
  expect(spec).toMatchObject({
    labels: { 'karpenter.sh/provisioner-name': 'web' },
    limits: { cpu: '1k' },
    scaleDownPolicy: { enabled: false },
  });
  expect(
    convert(provisioner({ ttlSecondsAfterEmpty: 30, ttlSecondsUntilExpired: 7200 })).spec,
  ).toMatchObject({
    scaleDownPolicy: { stabilizationWindowSeconds: 30, cpuThreshold: 0 },
    disruption: { maxNodeAge: '2h' },
  });
});

test.each([
  ['karpenter.k8s.aws/instance-cpu', 'In', ['4', '8'], ['cpu In 4 8']],
  ['karpenter.azure.com/sku-memory', 'Lt', ['65537'], ['memory-gib Lt 65']],
  ['eks.amazonaws.com/instance-category', 'In', ['c', 'm'], ['gke-accelerator DoesNotExist']],
  [
    'karpenter.k8s.aws/instance-family',
    'In',
    ['g4dn', 'g6'],
    ['arch In amd64', 'gke-accelerator In nvidia-tesla-t4 nvidia-l4'],
  ],
  [
    'node.kubernetes.io/instance-type',
    'In',
    ['m7g.xlarge', 'c6g.9xlarge'],
    ['cpu Gt 3', 'cpu Lt 49', 'arch In arm64', 'gke-accelerator DoesNotExist'],
  ],
  ['node.kubernetes.io/instance-type', 'In', ['n2-standard-4'], ['instance-type In n2-standard-4']],
  ['karpenter.azure.com/sku-family', 'In', ['N'], ['gke-accelerator Exists']],
  ['karpenter.k8s.aws/instance-size', 'NotIn', ['small', 'medium'], ['memory-gib Gt 3']],
])('%s %s %j', (key, operator, values, expected) => {
  expect(required(convert(requiring(key, operator, values)).spec).slice(1)).toEqual(expected);
});

test.each([
  ['topology.kubernetes.io/zone', 'In', ['us-west-2a']],
  ['karpenter.k8s.aws/instance-generation', 'Gt', ['2']],
  ['example.com/team', 'Exists', []],
])('%s %s is named, and left out', (key, operator, values) => {
  const { spec, notes } = convert(requiring(key, operator, values));
  expect(spec.requirements).toHaveLength(1);
  expect(notes).toContain(`the requirement "${key} ${operator}`);
});

test("requirements on the parts of a GCE machine's name become the machines that meet them", () => {
  const gcp = (name, operator, ...values) => ({
    key: `karpenter.k8s.gcp/instance-${name}`,
    operator,
    values,
  });
  const specOf = (...requirements) => convert(nodePool({}, { requirements })).spec;
  const families = gcp('family', 'In', 'n1', 'n2', 'c3d');
  expect(
    specOf(families, gcp('generation', 'Gt', '1'))
      .requirements.at(-1)
      .values.sort(),
  ).toEqual(['c3d', 'n2']);
  const highmem = specOf(families, gcp('shape', 'In', 'highmem'), gcp('size', 'In', '2'));
  expect(required(highmem).at(-1)).toBe('instance-type In n1-highmem-2 n2-highmem-2');
  expect(highmem.labels['karpenter.k8s.gcp/instance-shape']).toBe('highmem');
  expect(specOf(gcp('shape', 'NotIn', 'micro')).requirements.at(-1)).toMatchObject({
    operator: 'NotIn',
    values: expect.arrayContaining(['e2-micro']),
  });
});

test("a NodePool for Windows gets GKE's Windows image", () => {
  const { gke } = convert(requiring('kubernetes.io/os', 'In', ['windows'])).spec;
  expect(gke.poolTemplate).toEqual({ imageType: 'WINDOWS_LTSC_CONTAINERD' });
});

test("each value of the user's own label gets a group, and the limits are shared out", () => {
  const limits = { cpu: 101, memory: '4Gi', nodes: 9, 'nvidia.com/gpu': 5 };
  const { names, specs } = convert(requiring('team', 'In', ['a', 'b'], { limits }));
  expect(names).toEqual(['web-a', 'web-b']);
  expect(specs.map(({ labels }) => labels.team)).toEqual(['a', 'b']);
  expect(specs[1]).toMatchObject({
    maxNodes: 4,
    limits: { cpu: 50, memory: '2048Mi', 'nvidia.com/gpu': 2 },
  });
});

test.each([
  ['reservations', requiring('karpenter.sh/capacity-type', 'In', ['reserved'])],
  ['Trainium', requiring('karpenter.k8s.aws/instance-family', 'In', ['trn1'])],
  [
    'Confidential VMs',
    fixture('karpenter').replace('networkTags:', 'confidentialInstanceType: SEV\n  networkTags:'),
  ],
])('a group that cannot have its %s is paused', (_, input) => {
  const { spec, notes } = convert(input);
  expect(spec.paused).toBe(true);
  expect(notes).toContain('paused: true');
});

test("another cloud's node class is named field by field, without its values", () => {
  const nodeClass = {
    kind: 'EC2NodeClass',
    metadata: { name: 'x' },
    spec: { role: 'r', userData: 'hunter2' },
  };
  const { notes } = convert({
    kind: 'List',
    items: [nodePool({}, { nodeClassRef: { name: 'x' } }), nodeClass],
  });
  expect(notes).toContain('spec.role, spec.userData');
  expect(notes).not.toContain('hunter2');
});

test.each([
  [
    'limits:',
    'limit:',
    'in.yaml:7: NodePool shop: spec.limit is not a field; did you mean limits?',
  ],
  ['cpu: 200', 'cpu: lots', 'in.yaml:8: NodePool shop: spec.limits.cpu must be a quantity'],
  ['kind: NodePool', 'kind: Nodepool', 'did you mean NodePool?'],
  ['karpenter.sh/v1', 'karpenter.sh/v2', 'apiVersion must be karpenter.sh/v1 or'],
  ['[spot, on-demand]', '[spot, ondemand]', 'has the capacity type "ondemand"'],
  ["['16']", '[many]', 'requirements[2].values must be one whole number'],
])('%s written as %s is refused', (from, to, message) => {
  expect(() => convert(fixture('karpenter').replace(from, to))).toThrow(message);
});

test('a second copy of a NodePool is read once, and refused if it differs', () => {
  expect(convert([nodePool(), nodePool()]).names).toEqual(['web']);
  expect(() => convert([nodePool(), nodePool({ weight: 1 })])).toThrow('is also that of');
});
