import { convert, fixture, SITE } from './support.js';

const manifest = fixture('cluster-autoscaler');
const bounds = ({ specs }) =>
  specs.map(({ gke, minNodes, maxNodes }) => [gke.nodePools[0], minNodes, maxNodes]);

test('a Deployment and the priority ConfigMap become groups and an AutoscalerConfig', () => {
  const result = convert(manifest);
  expect(bounds(result)).toEqual([
    ['web', 1, 10],
    ['spot-batch', 0, 30],
  ]);
  expect(result.specs.map(({ priority }) => priority)).toEqual([10, 50]);
  expect(result.spec).toMatchObject({
    scaleDownPolicy: { stabilizationWindowSeconds: 300, cpuThreshold: 57, memoryThreshold: 57 },
    costOptimization: { enabled: false },
    disruption: {
      budgets: [{ nodes: 1 }],
      drain: { deleteEmptyDirData: true },
      repair: { notReadyAfter: '20m' },
    },
  });
  expect(result.config).toEqual({ maxClusterWorkers: 40, maxConcurrentScaleDowns: 10 });
  expect(result.notes).toContain('left out: --cloud-provider.');
});

test('the priorities count only under the priority expander', () => {
  const { spec, notes } = convert(manifest.replace('=priority', '=random'));
  expect(spec).not.toHaveProperty('priority');
  expect(notes).toContain('the priorities are left out');
});

const pod = (container) => ({ kind: 'Pod', spec: { containers: [container] } });
const values = {
  autoscalingGroups: [{ name: 'web', minSize: 1, maxSize: 10 }],
  extraArgs: { 'scale-down-enabled': false },
};

test.each([
  ['flags alone', '--nodes=1:10:web --scale-down-enabled=false'],
  [
    'a flag on each line',
    '--nodes 1:10:web\r\n# Off for now: see the runbook\r\n--scale_down_enabled=0\r\n',
  ],
  [
    'a script',
    '#!/bin/sh\nset -e\nexec /cluster-autoscaler \\\n  --nodes="1:10:web" \\\n  --scale-down-enabled=false\necho --nodes=0:1:x',
  ],
  [
    'lines that end in a carriage return',
    'cluster-autoscaler \\\r--nodes=1:10:web \\\r--scale-down-enabled=f',
  ],
  ['a list', ['--nodes=1:10:web', '--scale-down-enabled=false']],
  [
    "an image's arguments",
    pod({
      image: 'example.com/cluster-autoscaler:v1',
      args: ['--nodes=1:10:web', '--scale-down-enabled=false'],
    }),
  ],
  [
    'a shell in a Pod',
    pod({
      command: [
        '/bin/sh',
        '-c',
        './cluster-autoscaler --nodes=1:10:web --scale-down-enabled=false 2>&1',
      ],
    }),
  ],
  ["Helm's values", values],
  ["a subchart's values", { 'cluster-autoscaler': values }],
  [
    "Argo CD's values",
    { kind: 'Application', spec: { source: { helm: { values: JSON.stringify(values) } } } },
  ],
])('%s', (_, input) => {
  const result = convert(input);
  expect(bounds(result)).toEqual([['web', 1, 10]]);
  expect(result.spec.scaleDownPolicy.enabled).toBe(false);
});

test("an instance group's URL gives the project, the zone and the pool", () => {
  const url =
    'https://example.com/projects/mine/zones/us-east1-b/instanceGroups/gke-prod-web-0a1b2c3d-grp';
  expect(convert(`--nodes=0:3:${url}`, { cluster: 'prod' }).spec).toMatchObject({
    gke: { project: 'mine', nodePools: ['web'] },
    requirements: [{ values: ['us-east1-b'] }],
  });
});

test('groups that are discovered are left to be filled in, or named by an option', () => {
  const flags = '--node-group-auto-discovery=mig:namePrefix=gke-prod,min=2,max=8';
  expect(bounds(convert(flags))).toEqual([['<NODE_POOL>', 2, 8]]);
  expect(bounds(convert(flags, { ...SITE, nodePools: ['a', 'b'] }))).toEqual([
    ['a', 2, 8],
    ['b', 2, 8],
  ]);
  expect(bounds(convert('--node-group-auto-discovery=asg:tag=x'))).toEqual([
    ['<NODE_POOL>', 0, '<MAX_NODES>'],
  ]);
});

test('the ConfigMap alone gives a group for each pattern', () => {
  const { names, specs } = convert(manifest.split('---')[1]);
  expect(names).toEqual(['spot', 'default']);
  expect(specs.map(({ priority }) => priority)).toEqual([50, 10]);
});

test("the cluster's totals cap each group, and the note gives the worker's flags", () => {
  const { spec, notes } = convert(
    '--nodes=0:5:a --cores-total=0:64 --memory-total=0:256 --gpu-total=nvidia-l4:0:4',
  );
  expect(spec.limits).toEqual({ cpu: '64', memory: '256Gi', 'nvidia.com/gpu': 4 });
  expect(notes).toMatch(/--max-cpu-total=64[^]*--max-memory-total=256Gi/);
});

test("no secret of Helm's values is shown", () => {
  const { notes } = convert({
    ...values,
    awsSecretAccessKey: 'hunter2',
    extraArgs: { token: 'hunter2' },
  });
  expect(notes).toMatch(/awsSecretAccessKey[^]*--token/);
  expect(notes).not.toContain('hunter2');
});

test.each([
  ['--nodes=10:web', '--nodes must be MIN:MAX:NAME'],
  ['--expander=Priority', '--expander must be one or more of'],
  ['--nodes=5:1:web', 'minimum above its maximum'],
  ['--scale-down-unneeded-time=10', 'must be a duration'],
  ['--scale-down-utilization-threshold=50', 'must be a number from 0 to 1'],
  ['--max-node-total=5', 'did you mean --max-nodes-total?'],
  ['--v=4 \u2013max-nodes-total=5', 'two plain hyphens'],
])('%s is refused', (flags, message) => {
  expect(() => convert(flags)).toThrow(message);
});
