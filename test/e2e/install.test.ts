// docs/install.md from top to bottom, with real Helm. Each step starts where the last one ended.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cordon } from '../../core/lifecycle/node-marks.js';
import { API_VERSION, TaintKey } from '../../core/api/names.js';
import { reservePort } from '../../programs/ports.js';
import { lastOutput } from '../../programs/process.js';
import { startTemporalServer } from '../../programs/temporal-server.js';
import { METRICS_API_PATH } from '../../sandbox/aggregation.js';
import { DatadogSimulator } from '../../sandbox/datadog/simulator.js';
import { GkeSimulator } from '../../sandbox/gke/simulator.js';
import { installSecret } from '../../sandbox/install.js';
import { until as poll } from '../../sandbox/until.js';
import { startChartCluster } from '../support/chart-cluster.js';
import { EVERY_FEATURE } from '../support/helm.js';
import { follow } from '../support/manual.js';
import { GATEWAY_NAME, startGateway, writeCertificates } from '../support/tls-gateway.js';

const IMAGE = 'example/vpsie-autoscaler';
const GROUP = `/apis/${API_VERSION}/namespaces/kube-system/nodegroups/workers`;
const RECORDS = `/apis/${API_VERSION}/vpsienodes`;
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const CRD = `${CRDS}/nodegroups.autoscaler.vpsie.com`;
const DEPLOYMENT = '/apis/apps/v1/namespaces/kube-system/deployments/vpsie-autoscaler';
const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
const PODS = '/api/v1/namespaces/kube-system/pods';
const CLAIMS = '/api/v1/persistentvolumeclaims';
const UPGRADE = 'helm upgrade vpsie-autoscaler deploy/chart -n kube-system --reuse-values';
/** The image's packages may have to be downloaded. */
const PACKAGES_TIMEOUT = 600_000;
const OWN_NODE = { name: 'first', allocatable: { cpu: '1', memory: '4Gi' } };

let cluster, api, sh, worker, temporal, gateway, datadog, gke;
const until = (what, check) =>
  poll(what, check, 60_000).catch(async (error) => {
    const state = await sh('kubectl get nodegroups,vpsienodes,nodes,pods -A -o wide');
    throw new Error(`${error.message}\n${state}${lastOutput(worker)}`);
  });
const shWith =
  (variables = {}) =>
  (script) =>
    sh(script, { IMAGE, ...variables });

let failedStep;
/** After a failure, the later steps fail at once instead of each waiting in vain. */
function step(title, body) {
  test(title, async () => {
    if (failedStep) throw new Error(`Not run, since "${failedStep}" failed`);
    failedStep = title;
    await body();
    failedStep = undefined;
  });
}

function untilReady(count) {
  return until(`${count} Ready machines`, async () => {
    const records = await api.list(RECORDS);
    const ready = records.every(({ status }) => status?.phase === 'Ready');
    return ready && records.length === count && records;
  });
}

beforeAll(async () => {
  ({ api, sh } = cluster = await startChartCluster());
  await cluster.kubelets.join(OWN_NODE);
}, PACKAGES_TIMEOUT);

afterAll(async () => {
  await cluster?.stop();
  gateway?.close();
  datadog?.stop();
  await gke?.stop();
  await temporal?.stop();
});

step('the image has production dependencies only', () => {
  const has = (name) => existsSync(join(cluster.image.folder, 'node_modules', name));
  expect(['commander', 'typescript', 'jest'].map(has)).toEqual([true, false, false]);
  const natives = join(cluster.image.folder, 'node_modules/@temporalio/core-bridge/releases');
  expect(readdirSync(natives)).toHaveLength(1);
});

step('a wrong value fails the install by name, and installs nothing', async () => {
  const install = sh('helm install vpsie-autoscaler deploy/chart --set temporal.storage.size=big');
  await expect(install).rejects.toThrow('/temporal/storage/size');
  expect(await api.find(CRD)).toBeUndefined();
});

step('the default install buys a machine, with an embedded Temporal on an emptyDir', async () => {
  await installSecret(api, cluster.vpsie.ownSecret());
  const output = await follow(
    'docs/install.md#install',
    shWith({ VPSIE_CLUSTER: cluster.vpsie.clusterId }),
  );
  expect(output).toContain('histories are on an emptyDir');
  expect(await api.list(CLAIMS)).toEqual([]);

  await sh(`${UPGRADE} --set flags.drain-settle=300ms --wait`);
  worker = await cluster.runPod('kube-system');
  await sh('kubectl create deployment web --image=example/app --replicas=0');
  await sh('kubectl set resources deployment web --requests=cpu=1500m');
  await sh('kubectl scale deployment web --replicas=1');
  await untilReady(1);
  expect(worker.logs()).toMatch(/"uiUrl":"http:\/\/127\.0\.0\.1:/);
});

step('it does not drain away its own pod when there is no other node', async () => {
  const ourPods = () => api.list(PODS);
  const [{ status: machine }] = await api.list(RECORDS);
  await cluster.kubelets.removeNode(OWN_NODE.name, { drain: true });
  const moved = await until('its pod to move', async () =>
    (await ourPods()).find(({ spec }) => spec.nodeName === machine.nodeName),
  );

  // Any pod without room would hold the shrink, so ours must be the only one.
  await api.patch(WEB, { spec: { replicas: 0 } });
  await until('the web pod to go', async () => (await api.list('/api/v1/pods')).length === 1);
  await api.patch(GROUP, { spec: { replicas: 0 } });
  const blocker = await until('the shrink to be held', async () => {
    const [{ status }] = await api.list(RECORDS);
    return (
      status.phase === 'Ready' && status.verdict?.removal === 'Resized' && status.verdict.reason
    );
  });
  expect(blocker).toContain(`${moved.metadata.name} would find no other node`);
  expect((await ourPods()).map(({ metadata }) => metadata.uid)).toEqual([moved.metadata.uid]);
  await api.patch(GROUP, { spec: { replicas: null } });
  await api.patch(WEB, { spec: { replicas: 1 } });
  await cluster.kubelets.join(OWN_NODE);
});

step('release refuses while the autoscaler runs', async () => {
  await expect(follow('docs/install.md#leave-for-good', sh)).rejects.toThrow(
    /status 2:\n.*Uninstall it first/,
  );
  expect((await api.get(GROUP)).metadata.finalizers).toHaveLength(1);
});

step(
  'in production, two replicas take over the machine on a Temporal behind TLS and a key',
  async () => {
    await worker.stop();
    const { pem, files } = await writeCertificates(cluster.dir);
    temporal = await startTemporalServer({ program: cluster.programs.temporal });
    gateway = await startGateway({ upstream: temporal.address, pem, mutual: true, apiKey: 'k3y' });
    await follow(
      'docs/install.md#production',
      shWith({
        TEMPORAL_ADDRESS: gateway.address,
        TEMPORAL_NAMESPACE: 'default',
        TEMPORAL_API_KEY: 'k3y',
      }),
    );
    await sh(`
    kubectl create secret generic ca -n kube-system --from-file=ca.crt="${files.ca}"
    kubectl create secret tls client -n kube-system --cert="${files.cert}" --key="${files.key}"
    ${UPGRADE} --set temporal.tls.caSecret=ca,temporal.tls.clientSecret=client \\
      --set temporal.tls.serverName=${GATEWAY_NAME}`);
    expect((await api.get(DEPLOYMENT)).spec).toMatchObject({
      replicas: 2,
      strategy: { type: 'RollingUpdate' },
    });

    const replicas = await Promise.all([1, 2].map(() => cluster.runPod('kube-system')));
    await api.patch(GROUP, { spec: { minNodes: 2 } });
    await untilReady(2);
    expect(cluster.vpsie.cloud.adds).toHaveLength(2);
    await Promise.all(replicas.map((replica) => replica.stop()));
  },
);

step('an upgrade updates the CRDs', async () => {
  // The release is first taken to a chart whose CRD lacks a short name.
  await sh(`
    cp -R deploy/chart "$HOME/older"
    grep -v -- '- ngs' deploy/chart/files/crds/nodegroups.yaml > "$HOME/older/files/crds/nodegroups.yaml"
    ${UPGRADE.replace('deploy/chart', '"$HOME/older"')}`);
  expect((await api.get(CRD)).spec.names.shortNames).toEqual(['ng']);
  await follow('docs/install.md#upgrade', sh);
  expect((await api.get(CRD)).spec.names.shortNames).toEqual(['ng', 'ngs']);
});

step('back on an embedded Temporal, a default StorageClass gets it a volume', async () => {
  await api.apply({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: {
      name: 'disks',
      annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
    },
    provisioner: 'example.com/disks',
  });
  const clusterId = `--set flags.resource-identifier=${cluster.vpsie.clusterId}`;
  await sh(UPGRADE.replace('--reuse-values', `--reset-values ${clusterId}`));
  expect((await api.get(DEPLOYMENT)).spec.strategy).toEqual({ type: 'Recreate' });
  expect(await api.list(CLAIMS)).toMatchObject([{ spec: { storageClassName: 'disks' } }]);
  // Nothing provisions the volume, which leaves its pod as stuck as a dead node would.
  const pods = (name) => api.list(`${PODS}?labelSelector=app.kubernetes.io/name=${name}`);
  await until('the standby to run, and the other pod to wait', async () => {
    const [[first], [standby]] = await Promise.all(
      ['vpsie-autoscaler', 'vpsie-autoscaler-standby'].map(pods),
    );
    return standby?.status.phase === 'Running' && first?.status.phase === 'Pending';
  });
  await sh('kubectl delete storageclass disks');
});

step("with every feature on, the worker serves a metric, beside Datadog's own CRD", async () => {
  [datadog, gke] = await Promise.all([DatadogSimulator.start(), GkeSimulator.start()]);
  // The pods that the HPA adds must not buy machines.
  await api.patch(GROUP, { spec: { maxNodes: 2 } });
  datadog.set('queue.depth', 42, { queue: 'orders' });
  const flags = gke
    .flags()
    .join(' ')
    .matchAll(/--(\S+) (\S+)/g);
  const values = {
    ...EVERY_FEATURE,
    gke: { secretName: 'google' },
    externalMetrics: {
      enabled: true,
      datadog: { keysSecret: 'datadog' },
      prometheus: { url: `http://127.0.0.1:${await reservePort()}` },
    },
    env: [{ name: 'DD_EXTERNAL_METRICS_PROVIDER_ENDPOINT', value: datadog.url }],
    flags: Object.fromEntries([...flags].map(([, name, url]) => [name, url])),
    temporal: { storage: { type: 'emptyDir' } },
  };
  const variables = { VALUES: JSON.stringify(values), GOOGLE_KEY: gke.key() };
  await sh(
    `
    kubectl create secret generic google -n kube-system --from-literal=key.json="$GOOGLE_KEY"
    kubectl create secret generic datadog -n kube-system \\
      --from-literal=api-key=${datadog.apiKey} --from-literal=app-key=${datadog.appKey}
    kubectl create -f deploy/datadog-crds/datadogmetrics.yaml
    ${UPGRADE} -f - <<< "$VALUES"
    kubectl create -f examples/statemonitor.yaml -f examples/external-metrics/hpa.yaml`,
    variables,
  );
  expect((await api.get(`${CRDS}/datadogmetrics.datadoghq.com`)).metadata.labels).toBeUndefined();
  worker = await cluster.runPod('kube-system');

  const { caBundle } = await until('a CA', async () => {
    const { spec } = await api.get(METRICS_API_PATH);
    return spec.caBundle && spec;
  });
  await follow('docs/external-metrics.md#prometheus', sh);
  expect((await api.get(METRICS_API_PATH)).spec.caBundle).toBe(caBundle);
  const { containers, volumes } = (await api.get(DEPLOYMENT)).spec.template.spec;
  const { name } = volumes.find(({ secret }) => secret?.secretName === 'prometheus-headers');
  const { mountPath } = containers[0].volumeMounts.find((mount) => mount.name === name);
  expect(containers[0].args).toContain(`--prometheus-headers-dir=${mountPath}`);

  await cluster.routeMetricsApi(worker);
  await until('the HPA to scale', async () => {
    const { spec } = await api.get(WEB);
    return spec.replicas === 5;
  });
  await until('a monitor', async () => (await api.list('/api/v1/namespaces/monitoring/pods'))[0]);
  await worker.stop();
  expect(worker.logs()).not.toMatch(/"level":"error"|forbidden/);
});

step('an uninstall keeps the CRDs, the NodeGroup and its machines, and no APIService', async () => {
  await follow('docs/install.md#uninstall', sh);
  expect(await api.find(METRICS_API_PATH)).toBeUndefined();
  expect((await api.get('/api/v1/namespaces/monitoring')).status.phase).toBe('Active');
  expect(await api.find(DEPLOYMENT)).toBeUndefined();
  for (const { metadata } of [await api.get(CRD), await api.get(GROUP), ...(await untilReady(2))]) {
    expect(metadata.deletionTimestamp).toBeUndefined();
  }
});

step('release undoes a drain and a hold, and leaves what is not ours', async () => {
  const [draining, held] = (await untilReady(2)).map(
    ({ status }) => `/api/v1/nodes/${status.nodeName}`,
  );
  const { metadata, spec } = cordon(await api.get(draining), Date.now());
  await api.patch(draining, { metadata: { ...metadata, resourceVersion: undefined }, spec });
  const taint = (key) => ({ key, effect: 'NoSchedule' });
  const taints = [taint(TaintKey.hold), taint('example.com/batch')];
  await api.patch(held, { spec: { taints, unschedulable: true } });
  const { finalizers } = (await api.get(GROUP)).metadata;
  await api.patch(GROUP, { metadata: { finalizers: [...finalizers, 'example.com/backup'] } });

  expect(await sh('vpsie-autoscaler release --dry-run')).toContain('Would release 5 objects');
  expect(await sh('vpsie-autoscaler release')).toContain('Released 5 objects');
  expect(await sh('vpsie-autoscaler release')).toContain('Released 0 objects');

  const nodes = [await api.get(draining), await api.get(held)];
  const keys = nodes.flatMap((node) => node.spec.taints ?? []).map(({ key }) => key);
  expect(keys.filter((key) => !key.startsWith('node.kubernetes.io/'))).toEqual([
    'example.com/batch',
  ]);
  expect(nodes.map((node) => node.spec.unschedulable)).toEqual([undefined, true]);
  expect((await api.get(GROUP)).metadata.finalizers).toEqual(['example.com/backup']);
  await api.patch(GROUP, { metadata: { finalizers: null } });
});

step(
  'a new install, under the restricted Pod Security level, protects the machines again',
  async () => {
    const output = await sh(`
    kubectl create namespace strict
    kubectl label namespace strict pod-security.kubernetes.io/{enforce,warn}=restricted
    helm install vpsie-autoscaler deploy/chart -n strict --take-ownership --wait`);
    expect(output).not.toContain('PodSecurity');
    worker = await cluster.runPod('strict');
    await until('finalizers', async () =>
      (await api.list(RECORDS)).every(({ metadata }) => metadata.finalizers?.length === 1),
    );
    await worker.stop();
    await sh('helm uninstall vpsie-autoscaler -n strict --wait');
  },
);

step('leaving for good removes the CRDs and no machine', async () => {
  await follow('docs/install.md#leave-for-good', sh);
  expect(await api.find(CRD)).toBeUndefined();
  expect(await sh('kubectl get validatingadmissionpolicies -o name')).toBe('');
  expect(cluster.vpsie.billed()).toHaveLength(2);
  expect(await sh('vpsie-autoscaler release')).toContain('Released 0 objects');
});

step('the plain manifests give a worker that starts', async () => {
  await follow('docs/install.md#without-helm', shWith());
  await sh('kubectl wait --for=condition=Established --all crd');
  const { spec } = await api.get(DEPLOYMENT);
  expect(spec.template.spec.containers[0].image).toMatch(`${IMAGE}:`);
  await (await cluster.runPod('kube-system')).stop();
  await sh('kubectl delete -f deploy/manifests');
});

step(
  'the chart takes over CRDs that something else installed, and keeps their objects',
  async () => {
    await sh('kubectl apply -f examples/real-nodegroup.yaml');
    await api.patch(CRD, { spec: { names: { shortNames: ['old'] } } });
    await expect(sh('helm install vpsie-autoscaler deploy/chart')).rejects.toThrow('ownership');
    await follow('docs/install.md#existing-crds', shWith());
    expect((await api.get(CRD)).spec.names.shortNames).toEqual(['ng', 'ngs']);
    expect(await api.find(GROUP)).toBeDefined();
  },
);
