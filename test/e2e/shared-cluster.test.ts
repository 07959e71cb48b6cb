// The documented commands, on a cluster that has Datadog's CRDs and VPSie's own Secret.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { findPrograms } from '../../programs/find.js';
import { installSecret } from '../../sandbox/install.js';
import { projectPath } from '../../sandbox/manifests.js';
import { howToInstall } from '../../workers/preflight.js';
import { startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { LEAN_ENV } from '../support/lean-env.js';
import { commandsOf, shell } from '../support/manual.js';

const SECRETS = '/api/v1/namespaces/kube-system/secrets';
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
const DATADOG = [Resource.datadogMetrics, Resource.watermarks];
const VPSIE_KEYS = { token: 'theirs', url: 'https://api.example.com', 'max-retries': '5' };
const RELEASE = 'vpsie-autoscaler deploy/chart -n kube-system';

let cluster: BareCluster;
let sh: (script: string) => Promise<string>;
let before: unknown[];

const theirs = () =>
  Promise.all([
    cluster.api.find(`${SECRETS}/vpsie-secret`),
    ...DATADOG.map(({ plural }) => cluster.api.get(`${CRDS}/${plural}.datadoghq.com`)),
  ]);
const names = async (path: string) =>
  (await cluster.api.list(path)).map(({ metadata }) => metadata.name);
/** Nothing runs pods here, so Helm must not wait for them. */
const withoutWaiting = (script: string) => script.replaceAll(' --wait', '');

function kubectlCommandsOfReadme() {
  const readme = readFileSync(projectPath('README.md'), 'utf8');
  return /^```sh\n(kubectl .*?)^npm run autoscaler/ms.exec(readme)[1];
}

function datadogCrd({ plural, kind }) {
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = { name: 'v1alpha1', served: true, storage: true, schema: { openAPIV3Schema } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.datadoghq.com` },
    spec: {
      group: 'datadoghq.com',
      scope: 'Namespaced',
      names: { plural, kind },
      versions: [version],
    },
  };
}

beforeAll(async () => {
  const programs = await findPrograms(['helm', 'kubectl']);
  cluster = await startBareCluster();
  const PATH = [...Object.values(programs).map(dirname), process.env.PATH].join(delimiter);
  const values = { IMAGE: 'example/scaler', VPSIE_TOKEN: 'ours', VPSIE_CLUSTER: 'uuid' };
  const env = { ...LEAN_ENV, PATH, HOME: cluster.dir, KUBECONFIG: cluster.kubeconfig, ...values };
  sh = (script) => shell(script, { env });

  await installSecret(cluster.api, VPSIE_KEYS);
  const items = DATADOG.map(datadogCrd);
  await cluster.kubectl(['apply', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
  await cluster.kubectl(['wait', '--for=condition=Established', '--all', 'crd']);
  before = await theirs();
});
afterAll(() => cluster?.stop());

test("the README's commands bring the admission policies, and change nothing of theirs", async () => {
  await sh(kubectlCommandsOfReadme());
  expect(await names('/apis/autoscaler.vpsie.com/v1alpha1/nodegroups')).toEqual(['workers']);
  expect(await names(POLICIES)).toContain('machines.autoscaler.vpsie.com');
  expect(await names(SECRETS)).toEqual(['vpsie-secret']);
  expect(await theirs()).toEqual(before);
});

test("the command for our stand-ins refuses to replace Datadog's CRDs", async () => {
  const advised = [...howToInstall(DATADOG).matchAll(/`(.*?)`/g)].map(([, command]) => command);
  for (const command of [commandsOf('docs/install.md', "Datadog's CRDs"), ...advised]) {
    await expect(sh(command)).rejects.toThrow('conflict');
  }
  expect(await theirs()).toEqual(before);
});

test('no page advises taking over whatever is in the way, or making a vpsie-secret', () => {
  const pages = readdirSync(projectPath('docs')).filter((name) => name.endsWith('.md'));
  for (const page of ['README.md', ...pages.map((name) => `docs/${name}`)]) {
    const text = readFileSync(projectPath(page), 'utf8');
    expect(text).not.toMatch(/helm [^`]*--take-ownership|create secret generic vpsie-secret/);
  }
});

test('the chart takes our CRDs alone, and makes a Secret of another name', async () => {
  const features = '--set watermark.enabled=true,vpsie.credentials.token=ours';
  const commands = withoutWaiting(commandsOf('docs/install.md', 'Existing CRDs'));
  await sh(`${commands.trim()} ${features}`);
  const { data } = await cluster.api.get(`${SECRETS}/vpsie-autoscaler-credentials`);
  expect(data).toEqual({ token: btoa('ours') });
  expect(await names(POLICIES)).toContain('machines.vpsie-autoscaler.kube-system');
  await sh(withoutWaiting(commandsOf('docs/install.md', 'Uninstall')));
  expect(await names(SECRETS)).toEqual(['vpsie-secret']);
  expect(await theirs()).toEqual(before);
});

test("without VPSie's Secret, the README makes one of our own", async () => {
  await cluster.api.delete(`${SECRETS}/vpsie-secret`);
  await sh(kubectlCommandsOfReadme());
  expect(await names(SECRETS)).toEqual(['vpsie-autoscaler-credentials']);
  await cluster.api.delete(`${SECRETS}/vpsie-autoscaler-credentials`);
});

test('a vpsie-secret that an older release owned outlives upgrades and the uninstall', async () => {
  await sh(`
    older=$HOME/older
    mkdir -p "$older/templates"
    cp deploy/chart/{Chart,values}.yaml "$older"
    kubectl create secret generic vpsie-secret -n kube-system --from-literal=token=old \\
      --dry-run=client -o yaml > "$older/templates/credentials.yaml"
    helm install vpsie-autoscaler "$older" -n kube-system --set vpsie.credentials.token=old`);
  const path = `${SECRETS}/vpsie-secret`;
  const { metadata, data } = await cluster.api.patch(path, { stringData: VPSIE_KEYS });
  const upgrade = `helm upgrade ${RELEASE} --reset-then-reuse-values`;
  for (const command of [upgrade, upgrade, 'helm uninstall vpsie-autoscaler -n kube-system']) {
    await sh(command);
    expect(await cluster.api.get(path)).toMatchObject({ metadata: { uid: metadata.uid }, data });
  }
});

test("helm template, as documented, leaves out Datadog's CRDs and refuses KEDA's APIService", async () => {
  const [, flags] = /always pass it `(.*?)`/.exec(
    readFileSync(projectPath('docs/chart.md'), 'utf8'),
  );
  const features = `--set watermark.enabled=true,externalMetrics.enabled=true \\
    --set externalMetrics.prometheus.url=http://prometheus,image.repository=example/scaler`;
  const apply = `helm template ${RELEASE} ${flags} ${features} | kubectl apply --server-side --force-conflicts -f -`;
  const crds = async () => (await theirs()).slice(1);
  for (const command of [apply, apply]) await sh(command);
  expect(await crds()).toEqual(before.slice(1));

  const path = '/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.external.metrics.k8s.io';
  await cluster.api.patch(path, { spec: { service: { name: 'keda-metrics' } } });
  await expect(sh(apply)).rejects.toThrow('kube-system/keda-metrics already serves');
});
