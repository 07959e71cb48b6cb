// The documented commands, on a cluster that has Datadog's CRDs and VPSie's own Secret.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { findPrograms } from '../../programs/find.js';
import { installSecret } from '../../sandbox/install.js';
import { projectPath } from '../../sandbox/manifests.js';
import { until } from '../../sandbox/until.js';
import { howToInstall } from '../../workers/preflight.js';
import { openCrd, startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { LEAN_ENV } from '../support/lean-env.js';
import { follow, followEach, shell } from '../support/manual.js';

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
const NO_WAITING = { ' --wait': '' };
/** This cluster has no cloud for a worker to talk to. live-plan.test.ts starts the README's. */
const followReadme = () => followEach('README.md#run-it-on-a-cluster', sh, { startWorker() {} });

/** Asks what the admission policies ask. */
async function isTrusted(name: string) {
  const right = { group: 'autoscaler.vpsie.com', resource: 'namespaces', verb: 'manage-machines' };
  const spec = { groups: ['system:authenticated'], resourceAttributes: { ...right, name } };
  const reviews = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  return (await cluster.api.create(reviews, { spec })).status.allowed;
}

beforeAll(async () => {
  const programs = await findPrograms(['helm', 'kubectl']);
  cluster = await startBareCluster();
  const PATH = [...Object.values(programs).map(dirname), process.env.PATH].join(delimiter);
  const values = { IMAGE: 'example/scaler', VPSIE_TOKEN: 'ours', VPSIE_CLUSTER: 'uuid' };
  const env = { ...LEAN_ENV, PATH, HOME: cluster.dir, KUBECONFIG: cluster.kubeconfig, ...values };
  sh = (script) => shell(script, { env });

  await installSecret(cluster.api, VPSIE_KEYS);
  const items = DATADOG.map(({ plural, kind }) => openCrd('datadoghq.com/v1alpha1', kind, plural));
  await cluster.kubectl(['apply', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
  await cluster.kubectl(['wait', '--for=condition=Established', '--all', 'crd']);
  before = await theirs();
});
afterAll(() => cluster?.stop());

test("the README's commands bring the admission policies, and change nothing of theirs", async () => {
  await followReadme();
  expect(await names('/apis/autoscaler.vpsie.com/v1alpha1/nodegroups')).toEqual(['workers']);
  expect(await names(POLICIES)).toContain('machines.autoscaler.vpsie.com');
  expect(await names(SECRETS)).toEqual(['vpsie-secret']);
  expect(await theirs()).toEqual(before);
});

test("the command for our stand-ins refuses to replace Datadog's CRDs", async () => {
  const advised = [...howToInstall(DATADOG).matchAll(/`(.*?)`/g)].map(([, command]) => command);
  await expect(follow('docs/install.md#datadogs-crds', sh)).rejects.toThrow('conflict');
  for (const command of advised) await expect(sh(command)).rejects.toThrow('conflict');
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
  await follow('docs/install.md#existing-crds', sh, { '--wait': features });
  const { data } = await cluster.api.get(`${SECRETS}/vpsie-autoscaler-credentials`);
  expect(data).toEqual({ token: btoa('ours') });
  expect(await names(POLICIES)).toContain('machines.vpsie-autoscaler.kube-system');
  await follow('docs/install.md#uninstall', sh, NO_WAITING);
  expect(await names(SECRETS)).toEqual(['vpsie-secret']);
  expect(await theirs()).toEqual(before);
});

test("without VPSie's Secret, the README makes one of our own", async () => {
  await cluster.api.delete(`${SECRETS}/vpsie-secret`);
  await followReadme();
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
  const kept = { metadata: { uid: metadata.uid }, data };
  await follow('docs/install.md#upgrade', sh, NO_WAITING);
  expect(await cluster.api.get(path)).toMatchObject(kept);

  await follow('docs/permissions.md#trusting-a-namespace', sh);
  expect(await cluster.api.get(path)).toMatchObject(kept);
  await until('the namespace to be trusted', () => isTrusted('platform'));
  expect(await isTrusted('default')).toBe(false);

  await follow('docs/install.md#uninstall', sh, NO_WAITING);
  expect(await cluster.api.get(path)).toMatchObject(kept);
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
