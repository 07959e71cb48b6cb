import { readdirSync, readFileSync, statSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { METRICS_API_PATH } from '../../sandbox/aggregation.js';
import { installRequestCrd } from '../../sandbox/install.js';
import { projectPath, readFolder } from '../../sandbox/manifests.js';
import { until } from '../../sandbox/until.js';
import { openCrd, startBareCluster } from '../support/bare-cluster.js';
import { runCli } from '../support/cli.js';
import { ALONE, CHART, helm, render } from '../support/helm.js';
import { followEach, terminalOf } from '../support/manual.js';

const files = readdirSync(projectPath('examples'), { recursive: true })
  .map((name) => `examples/${name}`)
  .filter((file) => statSync(projectPath(file)).isFile());
const FOLDERS = ['deploy/crds', 'deploy/datadog-crds'];
const isValues = (file) => file.startsWith('examples/chart/');
const isOfferings = (file) => file.endsWith('offerings.yaml');
const isManifest = (file) => file.endsWith('.yaml') && !isValues(file) && !isOfferings(file);

let cluster;
beforeAll(async () => {
  cluster = await startBareCluster();
  await cluster.installCrds();
  await installRequestCrd(cluster.api);
});
afterAll(() => cluster?.stop());

async function apply(yaml) {
  const items = loadAll(yaml).filter(Boolean);
  for (const name of new Set(items.flatMap(({ metadata }) => metadata?.namespace ?? []))) {
    await cluster.api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  // Stored, one example could stand in the way of another of the same name.
  const flags = ['--dry-run=server', '--validate=strict', '--server-side', '--force-conflicts'];
  const applied = await cluster.kubectl(['apply', ...flags, '-o', 'name', '-f', '-'], yaml);
  expect(applied.trim().split('\n')).toHaveLength(items.length);
}

test.each(files.filter(isManifest))('the API server accepts %s', (file) =>
  apply(readFileSync(projectPath(file), 'utf8')),
);

test.each(files.filter(isValues))('the API server accepts the chart with %s', async (file) => {
  const values = ['-f', projectPath(file), '--set=crds.install=false'];
  await apply(await helm(['template', 'vpsie-autoscaler', CHART, '-n', 'kube-system', ...values]));
});

test.each(files.filter(isOfferings))('plan accepts %s', async (file) => {
  const inputs = ['-f', projectPath('examples/nodegroup.yaml'), '--offerings', projectPath(file)];
  expect(await runCli(['plan', ...inputs])).toMatchObject({ status: 0, stderr: '' });
});

test('the API server stores each CRD as it is written, so GitOps sees no drift', async () => {
  for (const crd of (await Promise.all(FOLDERS.map(readFolder))).flat()) {
    expect(await cluster.api.get(await cluster.api.pathOf(crd))).toMatchObject(crd);
  }
});

test("Karpenter's NodePools are read from the cluster, converted, planned and applied", async () => {
  const items = [
    openCrd('karpenter.sh/v1', 'NodePool', 'nodepools', 'Cluster'),
    openCrd('karpenter.k8s.gcp/v1alpha1', 'GCENodeClass', 'gcenodeclasses', 'Cluster'),
  ];
  const crds = { apiVersion: 'v1', kind: 'List', items };
  await cluster.kubectl(['create', '-f', '-'], crds);
  await cluster.kubectl(['wait', '--for=condition=Established', '-f', '-'], crds);
  await cluster.kubectl(['create', '-f', 'test/core/convert/fixtures/karpenter.yaml']);
  const sh = terminalOf(cluster);
  await sh(`mkdir workloads
    { cat examples/deployment.yaml; echo '      tolerations: [{ operator: Exists }]'; } > workloads/web.yaml`);

  const [, plan, applied] = await followEach('docs/convert.md#converting-your-settings', sh);
  expect(plan).toMatch(/default\/shop .* pods of default\/web/);
  expect(applied).toBe('nodegroup.autoscaler.vpsie.com/shop created\n');
});

describe("beside another provider's APIService", () => {
  const EXAMPLE = 'examples/metrics-api.yaml';
  const served = async () => (await cluster.api.get(METRICS_API_PATH)).spec.service.name;
  const PROMETHEUS = [
    '--set=externalMetrics.enabled=true',
    '--set=externalMetrics.prometheus.url=http://p',
  ];
  const install = (...flags) =>
    helm([
      ...[
        'install',
        'vpsie-autoscaler',
        CHART,
        '-n',
        'kube-system',
        '--kubeconfig',
        cluster.kubeconfig,
      ],
      ...['--take-ownership', '--force-conflicts', '--dry-run=server', ...PROMETHEUS, ...flags],
    ]);

  beforeAll(async () => {
    await cluster.kubectl(['apply', '-f', EXAMPLE]);
    await cluster.api.patch(METRICS_API_PATH, {
      metadata: { annotations: { 'meta.helm.sh/release-name': 'keda' } },
      spec: { service: { name: 'keda-metrics' } },
    });
  });

  test.each([[[]], [['--server-side', '--force-conflicts']]])(
    'the example fails, with %j',
    async (flags) => {
      await expect(cluster.kubectl(['apply', ...flags, '-f', EXAMPLE])).rejects.toThrow(
        'resourceVersion',
      );
      expect(await served()).toBe('keda-metrics');
    },
  );

  test('doctor fails, and names the owner', async () => {
    const flags = ['--node-scaling=false', '--external-metrics', '--prometheus-url=http://p'];
    const { stdout } = await runCli([
      'doctor',
      '--kubeconfig',
      cluster.kubeconfig,
      '-ojson',
      ...flags,
    ]);
    expect(JSON.parse(stdout).checks).toContainEqual({
      check: 'APIService',
      result: 'failed',
      message: expect.stringContaining('kube-system/keda-metrics of the Helm release keda'),
    });
  });

  test('the chart refuses, even under --take-ownership, unless it is told to replace it', async () => {
    await expect(install()).rejects.toThrow('keda-metrics of the Helm release keda already serves');
    expect(await install('--set=externalMetrics.replaceProvider=true')).toContain(
      'kind: APIService',
    );
  });

  test("the chart's policy refuses it too, where the chart is rendered blind", async () => {
    const rendered = (replaceProvider) =>
      render({ externalMetrics: { ...ALONE.Prometheus.externalMetrics, replaceProvider } });
    const { objects, all } = await rendered(false);
    const isEarlier = ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/sync-wave'];
    for (const object of objects.filter(isEarlier)) await cluster.api.apply(object);
    const tryOut = (object) =>
      cluster.kubectl(
        ['apply', '--dry-run=server', '--server-side', '--force-conflicts', '-f', '-'],
        object,
      );
    const refusal = await until('the policy to be in force', () =>
      tryOut(all('APIService')[0]).then(
        () => undefined,
        ({ stderr }) => stderr,
      ),
    );
    expect(refusal).toContain('kube-system/keda-metrics already serves');
    await cluster.api.apply((await rendered(true)).all('APIService')[0]);
    expect(await served()).toBe('vpsie-autoscaler-metrics-api');
  });
});
