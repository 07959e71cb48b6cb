import { runCli } from '../support/cli.js';

const FIXTURES = 'test/core/convert/fixtures';
const SITE = ['--project', 'acme', '--cluster', 'prod', '--location', 'us-central1'];

const pod = (name, nodeSelector, tolerations = []) =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: {
      nodeSelector,
      tolerations,
      containers: [{ name, resources: { requests: { cpu: 1 } } }],
    },
  });

test("pods that select on another autoscaler's labels get machines from the converted groups", async () => {
  const files = ['karpenter', 'compute-class'].map((name) => `${FIXTURES}/${name}.yaml`);
  const { stdout } = await runCli(['convert', '-f', ...files, ...SITE]);
  const ofKarpenter = {
    'karpenter.sh/nodepool': 'shop',
    'karpenter.sh/capacity-type': 'on-demand',
    'karpenter.k8s.gcp/instance-family': 'n2',
  };
  const input = [
    stdout,
    pod('shop', ofKarpenter, [{ key: 'dedicated', operator: 'Exists' }]),
    pod('batch', { 'cloud.google.com/compute-class': 'batch' }),
  ];
  const plan = await runCli(['plan', '-o', 'json', '-f', '-'], input.join('\n---\n'));
  const { launch, unschedulable } = JSON.parse(plan.stdout);
  expect(unschedulable).toEqual([]);
  expect(launch.map(({ nodeGroup }) => nodeGroup).sort()).toEqual([
    'default/batch-1',
    'default/shop',
  ]);
});

test('what only the user knows is left blank, and is refused until it is filled in', async () => {
  const { status, stdout, stderr } = await runCli(['convert', '--', '--nodes=1:10:web']);
  expect(status).toBe(0);
  expect(stderr).toContain('Fill in <PROJECT>, <CLUSTER>, <LOCATION>');
  const plan = await runCli(['plan', '-f', '-'], stdout);
  expect(plan).toMatchObject({ status: 2, stderr: expect.stringContaining('<PROJECT>') });
});

test('formats may be mixed, and a command line may come on standard input', async () => {
  const files = [
    `${FIXTURES}/compute-class.yaml`,
    'test/core/planton/fixtures/first-version.yaml',
    '-',
  ];
  const { stdout } = await runCli(
    ['convert', '-f', ...files, ...SITE],
    'cluster-autoscaler --nodes=1:3:web',
  );
  const kinds = [...stdout.matchAll(/^kind: (.*)/gm)].map(([, kind]) => kind);
  expect(kinds).toEqual(['GcpGkeNodePool', ...Array(4).fill('NodeGroup'), 'AutoscalerConfig']);
});
