import { convert, fixture, required, SITE } from './support.js';

const CLASS = 'cloud.google.com/compute-class';
const computeClass = (spec, name = 'c') => ({
  apiVersion: 'cloud.google.com/v1',
  kind: 'ComputeClass',
  metadata: { name },
  spec,
});

test('each priority becomes a group, in order, and ScaleUpAnyway adds a last one', () => {
  const { names, specs, notes } = convert(fixture('compute-class'));
  expect(names).toEqual(['batch-1', 'batch-2', 'batch-fallback']);
  expect(specs.map(({ priority }) => priority)).toEqual([2, 1, 0]);
  expect(specs.map(required)).toEqual([
    [
      'capacity-type In spot',
      'machine-family In n2',
      'cpu Gt 7',
      'memory-gib Gt 31',
      'zone In us-central1-a',
    ],
    ['capacity-type In on-demand', 'instance-type In n2d-standard-8', 'zone In us-central1-b'],
    ['capacity-type In on-demand', 'machine-family In e2', 'zone In us-central1-a'],
  ]);
  for (const spec of specs) {
    expect(spec).toMatchObject({
      gke: { poolTemplate: { serviceAccount: 'batch@acme.iam.gserviceaccount.com' } },
      labels: { [CLASS]: 'batch', tier: 'batch' },
      taints: [{ key: CLASS, value: 'batch', effect: 'NoSchedule' }],
      scaleDownPolicy: { stabilizationWindowSeconds: 1200, cpuThreshold: 70, memoryThreshold: 70 },
      costOptimization: { enabled: false },
    });
  }
  expect(specs[1].gke.poolTemplate.diskSizeGb).toBe(200);
  expect(notes).toContain('left out: spec.nodePoolConfig.imageStreaming.enabled.');
});

test("the cluster's default class taints no node", () => {
  expect(
    convert(computeClass({ priorities: [{ spot: true }] }, 'default')).spec,
  ).not.toHaveProperty('taints');
});

test('the maximum of pools that exist is left to be filled in', () => {
  const input = computeClass({ priorities: [{ nodepools: ['a'] }] });
  expect(convert(input).spec).toMatchObject({ maxNodes: '<MAX_NODES>', gke: { nodePools: ['a'] } });
  expect(convert(input, { ...SITE, maxNodes: 7 }).spec.maxNodes).toBe(7);
});

test('a rule with GPUs takes the threshold for GPUs', () => {
  const gpu = { type: 'nvidia-l4', count: 2, driverVersion: 'latest' };
  const autoscalingPolicy = { consolidationThreshold: 70, gpuConsolidationThreshold: 20 };
  const { spec } = convert(computeClass({ priorities: [{ gpu }], autoscalingPolicy }));
  expect(required(spec).slice(1)).toEqual(['gke-accelerator In nvidia-l4', 'gpu-count In 2']);
  expect(spec).toMatchObject({
    gke: { poolTemplate: { gpuDriverVersion: 'LATEST' } },
    scaleDownPolicy: { cpuThreshold: 20 },
  });
});

test('a rule that plain machines cannot stand in for is paused, and the minimum goes to the best other', () => {
  const rules = [
    { reservations: { affinity: 'Specific', specific: [{ name: 'r' }] } },
    { flexStart: { enabled: true } },
    { tpu: { type: 'tpu-v6e-slice' } },
    { reservations: { affinity: 'AnyBestEffort' } },
    { spot: true },
  ];
  const { specs } = convert(
    computeClass({ priorities: rules, minimumCapacity: { targetNodeCount: 3 } }),
  );
  expect(specs.map(({ paused = false }) => paused)).toEqual([true, true, true, false, false]);
  expect(specs.map(({ minNodes }) => minNodes)).toEqual([0, 0, 0, 3, 0]);
});

test('scores take the place of the order', () => {
  const priorities = [{ priorityScore: 5 }, { priorityScore: 9, spot: true }];
  expect(convert(computeClass({ priorities })).specs.map(({ priority }) => priority)).toEqual([
    5, 9,
  ]);
});
