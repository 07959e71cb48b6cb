import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { findPrograms } from '../../programs/find.js';
import { projectPath, readFolder } from '../../sandbox/manifests.js';
import { ALONE, CHART, EVERY_FEATURE, helm, optionsOf, render, template } from '../support/helm.js';

const REMOTE = { temporal: { address: 'temporal.example.com:7233' } };
const read = (path) => readFileSync(projectPath(path), 'utf8');

test('the chart lints, and has the version of the package and of the install page', async () => {
  await helm(['lint', '--strict', CHART]);
  const { version } = JSON.parse(read('package.json'));
  expect(parse(read('deploy/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
  expect(read('docs/install.md')).toContain(`docker push "$IMAGE:${version}"`);
});

test('actionlint accepts the GitHub workflow', async () => {
  const { actionlint } = await findPrograms(['actionlint']);
  const workflow = projectPath('.github/workflows/ci.yaml');
  expect(await promisify(execFile)(actionlint, [workflow])).toMatchObject({ stdout: '' });
});

test('rendering is deterministic, and has no hooks', async () => {
  const [first, second] = await Promise.all([template(EVERY_FEATURE), template(EVERY_FEATURE)]);
  expect(first).toBe(second);
  expect(first).not.toContain('helm.sh/hook');
});

test('every CRD is as generated, and neither Helm, Argo CD nor Flux will delete it', async () => {
  const annotations = {
    'helm.sh/resource-policy': 'keep',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  };
  const byName = (crds) => Object.fromEntries(crds.map((crd) => [crd.metadata.name, crd]));
  const files = [
    ...(await readFolder('deploy/crds')),
    ...(await readFolder('deploy/datadog-crds')),
  ];
  const expected = files
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .map((crd) => ({
      ...crd,
      metadata: { ...crd.metadata, annotations },
    }));
  const { all } = await render(EVERY_FEATURE);
  expect(byName(all('CustomResourceDefinition'))).toEqual(byName(expected));
});

test('the default is one replica that is recreated, on a volume, with no way in to its UI', async () => {
  const { deployment, pod, all } = await render();
  expect(deployment.spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
  const claimName = all('PersistentVolumeClaim')[0].metadata.name;
  expect(pod.volumes).toContainEqual({ name: 'temporal', persistentVolumeClaim: { claimName } });
  expect(pod.priorityClassName).toBe(all('PriorityClass')[0].metadata.name);
  expect(all('Service').flatMap(({ spec }) => spec.ports)).toMatchObject([{ port: 8080 }]);
  expect(all('NetworkPolicy')[0].spec).toMatchObject({
    policyTypes: ['Ingress'],
    ingress: [{ ports: [{ port: 8080 }] }],
  });
  expect(all('PodDisruptionBudget')[0].spec).toMatchObject({ maxUnavailable: 1 });
  expect(all('ServiceMonitor')).toEqual([]);
});

test('beside a volume stands a pod that neither a volume nor a dead node can hold up', async () => {
  const { all, container } = await render(EVERY_FEATURE);
  const [first, standby] = all('Deployment').map(({ spec }) => spec);
  const { volumes, containers } = standby.template.spec;
  expect(standby).toMatchObject({ replicas: 1, strategy: { type: 'RollingUpdate' } });
  expect(volumes.filter((volume) => volume.persistentVolumeClaim)).toEqual([]);
  expect(optionsOf(containers[0])).toEqual({
    ...optionsOf(container),
    leaderElectionStandby: true,
  });
  expect(standby.template.metadata.labels).not.toMatchObject(first.selector.matchLabels);

  const selectors = [
    all('PodDisruptionBudget')[0].spec.selector.matchLabels,
    all('NetworkPolicy')[0].spec.podSelector.matchLabels,
    first.template.spec.topologySpreadConstraints[0].labelSelector.matchLabels,
    ...all('Service').map(({ spec }) => spec.selector),
  ];
  for (const { template } of [first, standby]) {
    for (const selector of selectors) expect(template.metadata.labels).toMatchObject(selector);
    expect(template.spec.tolerations).toMatchObject([
      { key: 'node.kubernetes.io/not-ready', effect: 'NoExecute', tolerationSeconds: 20 },
      { key: 'node.kubernetes.io/unreachable', effect: 'NoExecute', tolerationSeconds: 20 },
    ]);
  }
});

test.each([REMOTE, { temporal: { storage: { type: 'emptyDir' } } }, { dryRun: true }])(
  'with %j there is no volume, and so no standby',
  async (values) => {
    expect((await render(values)).all('Deployment')).toMatchObject([
      { spec: { strategy: { type: 'RollingUpdate' } } },
    ]);
  },
);

test("the metrics API is on a port that a private GKE cluster's API server reaches", async () => {
  const { all, container } = await render(EVERY_FEATURE);
  expect(optionsOf(container).metricsApi.address).toMatchObject({ port: 10250 });
  expect(container.ports).toContainEqual({ name: 'metrics-api', containerPort: 10250 });
  expect(all('NetworkPolicy')[0].spec.ingress[1].ports).toMatchObject([{ port: 10250 }]);
});

test("told that Datadog's CRD is served, as by Argo CD, the chart leaves ours out", async () => {
  const served = '--api-versions=datadoghq.com/v1alpha1/WatermarkPodAutoscaler';
  const rendered = await helm(
    ['template', CHART, served, '-f', '-'],
    JSON.stringify(EVERY_FEATURE),
  );
  expect(rendered.match(/name: \w+\.datadoghq\.com/g)).toEqual([
    'name: datadogmetrics.datadoghq.com',
  ]);
});

test('the chart refuses a Kubernetes that has no admission policies', async () => {
  await helm(['template', CHART, '--kube-version=1.30.5-gke.100']);
  await expect(helm(['template', CHART, '--kube-version=1.29.9'])).rejects.toThrow('kubeVersion');
});

test('each way to install has the admission policies of its features', async () => {
  const guarded = (objects) =>
    objects
      .filter(({ kind }) => kind === 'ValidatingAdmissionPolicyBinding')
      .map(({ metadata }) => metadata.labels['autoscaler.vpsie.com/guards'])
      .sort();
  const nodes = ['machines', 'nodegroup-namespaces', 'nodegroup-scalers', 'vpsienode-namespaces'];
  const pools = ['gcpgkenodepool-namespaces', 'machines'];
  const every = [...new Set([...nodes, ...pools, 'statemonitors'])].sort();
  expect(guarded(await readFolder('deploy/crds'))).toEqual(every);
  expect(guarded(await readFolder('deploy/manifests'))).toEqual([...nodes, 'pod-patches'].sort());
  expect(guarded(await readFolder('deploy/rbac'))).toEqual(['pod-patches']);
  expect(guarded(await readFolder('deploy/state-monitor'))).toEqual(['statemonitors']);
  expect(guarded((await render(ALONE['GKE node pools'])).objects)).toEqual(pools);
});

test('replicas on a remote Temporal have no volume, and spread out', async () => {
  const { pod, all } = await render({ ...REMOTE, replicas: 3 });
  expect(all('PersistentVolumeClaim')).toEqual([]);
  expect(pod.topologySpreadConstraints[0].topologyKey).toBe('kubernetes.io/hostname');
});

test('flags reach the worker as they were written', async () => {
  const flags = {
    'max-monthly-cost': 2500000,
    'max-cpu-total': '2.5',
    'sync-period': '0.5h',
    'hold-timeout': 0,
    'resource-identifier': 'a: "b" #',
  };
  expect(optionsOf((await render({ flags })).container)).toMatchObject({
    limits: { monthlyCost: 2500000, cpu: 2.5 },
    syncPeriod: 1_800_000,
    holdTimeout: 0,
    providers: { vpsie: { resourceIdentifier: 'a: "b" #' } },
  });
});

test('credentials go into the Secret and nowhere else', async () => {
  const { all, objects, container } = await render(
    { vpsie: { credentials: { token: 's3cret\n' } } },
    'other',
  );
  expect(all('Secret')).toMatchObject([
    {
      metadata: { name: 'vpsie-autoscaler-credentials', namespace: 'kube-system' },
      data: { token: btoa('s3cret') },
    },
  ]);
  expect(JSON.stringify(objects)).not.toContain('s3cret');
  expect(optionsOf(container).providers.vpsie.secret.name).toBe('vpsie-autoscaler-credentials');
});

test("the user's settings land where they belong", async () => {
  const annotations = { 'iam.gke.io/gcp-service-account': 'scaler@example.com' };
  const from = [{ namespaceSelector: { matchLabels: { team: 'monitoring' } } }];
  const egress = [{ ports: [{ port: 443 }] }];
  const digest = `sha256:${'0'.repeat(64)}`;
  const { all, pod, container, deployment } = await render({
    image: { repository: 'localhost:5000/scaler', digest, pullSecrets: ['pull'] },
    serviceAccount: { name: 'mine', annotations },
    priorityClassName: 'system-cluster-critical',
    networkPolicy: { metricsFrom: from, egress },
    monitoring: { serviceMonitor: { enabled: true, labels: { release: 'prometheus' } } },
    podLabels: { team: 'platform', 'app.kubernetes.io/name': 'other' },
    podSecurityContext: { runAsUser: null, runAsGroup: null, fsGroup: null },
    tolerations: [{ key: 'system', operator: 'Exists' }],
  });
  expect(container.image).toBe(`localhost:5000/scaler@${digest}`);
  expect(all('ServiceAccount')).toMatchObject([{ metadata: { name: 'mine', annotations } }]);
  expect(pod).toMatchObject({
    serviceAccountName: 'mine',
    priorityClassName: 'system-cluster-critical',
    imagePullSecrets: [{ name: 'pull' }],
    tolerations: [{ key: 'system' }, { tolerationSeconds: 20 }, { tolerationSeconds: 20 }],
  });
  expect(Object.keys(pod.securityContext)).toEqual(['runAsNonRoot', 'seccompProfile']);
  expect(deployment.spec.template.metadata.labels).toMatchObject({
    team: 'platform',
    ...deployment.spec.selector.matchLabels,
  });
  expect(all('PriorityClass')).toEqual([]);
  expect(all('NetworkPolicy')[0].spec).toMatchObject({ ingress: [{ from }], egress });
  expect(all('ServiceMonitor')).toMatchObject([
    {
      metadata: { labels: { release: 'prometheus' } },
      spec: {
        selector: { matchLabels: all('Service')[0].metadata.labels },
        endpoints: [{ port: 'metrics', honorLabels: true }],
      },
    },
  ]);
});

test('StateMonitor alone has its own account and Lease, and an annotated account for its pods', async () => {
  const annotations = { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::111122223333:role/monitor' };
  const { all, pod, container } = await render({
    nodeScaling: { enabled: false },
    stateMonitor: { enabled: true, podAccountAnnotations: annotations, targetNamespaces: ['dns'] },
  });
  expect(pod.serviceAccountName).toBe('state-monitor-operator');
  expect(optionsOf(container).leaderElectionId).toBe('state-monitor-operator');
  expect(all('CustomResourceDefinition')).toMatchObject([
    { spec: { names: { kind: 'StateMonitor' } } },
  ]);
  expect(all('Namespace')).toMatchObject([
    { metadata: { name: 'monitoring', annotations: { 'helm.sh/resource-policy': 'keep' } } },
  ]);
  expect(all('ServiceAccount').map(({ metadata }) => metadata)).toContainEqual(
    expect.objectContaining({ name: 'state-monitor', namespace: 'monitoring', annotations }),
  );
  expect(all('Role').filter(({ metadata }) => metadata.namespace === 'dns')).toMatchObject([
    {
      rules: [
        { resources: ['deployments/scale', 'statefulsets/scale'] },
        { verbs: ['list', 'watch'] },
      ],
    },
  ]);
});

test('every file that a flag names is on a mounted Secret', async () => {
  const tls = { caSecret: 'ca', clientSecret: 'client' };
  const { container, pod } = await render({
    externalMetrics: {
      enabled: true,
      datadog: { configSecret: 'agent' },
      prometheus: {
        url: 'https://example.com',
        username: 'me',
        passwordSecret: 'pass',
        headersSecret: 'tenant',
        tls,
      },
      tlsSecret: 'serving',
      apiServiceAnnotations: { 'cert-manager.io/inject-ca-from': 'kube-system/serving' },
    },
  });
  const sourceOf = (flag) => {
    const path = `${container.args.find((arg) => arg.startsWith(`--${flag}=`)).split('=')[1]}/`;
    const mount = container.volumeMounts.find(({ mountPath }) => path.startsWith(`${mountPath}/`));
    const { secret } = pod.volumes.find(({ name }) => name === mount.name);
    return secret.secretName + path.slice(mount.mountPath.length, -1);
  };
  const expected = {
    'datadog-config': 'agent/datadog.yaml',
    'prometheus-password-file': 'pass/password',
    'prometheus-headers-dir': 'tenant',
    'prometheus-tls-ca': 'ca/ca.crt',
    'prometheus-tls-cert': 'client/tls.crt',
    'prometheus-tls-key': 'client/tls.key',
    'external-metrics-cert-dir': 'serving',
  };
  expect(Object.keys(expected).map(sourceOf)).toEqual(Object.values(expected));
});

test.each([{ dryRun: true }, { replicas: 0 }])('%j registers no APIService', async (values) => {
  expect((await render({ ...EVERY_FEATURE, ...values })).all('APIService')).toEqual([]);
});

test('the dashboard and the alerts arrive unchanged', async () => {
  const on = { enabled: true };
  const { all } = await render({ monitoring: { alerts: on, dashboard: on } });
  expect(all('PrometheusRule')[0].spec).toEqual(parse(read('deploy/monitoring/alerts.yaml')));
  const [{ metadata, data }] = all('ConfigMap');
  expect(metadata.labels.grafana_dashboard).toBe('1');
  expect(Object.values(data)).toEqual([read('deploy/monitoring/dashboard.json')]);
});

const withPrometheus = (prometheus) => ({
  externalMetrics: { enabled: true, prometheus: { url: 'http://example.com', ...prometheus } },
});

test.each([
  ['externalMetrics needs a source', { externalMetrics: { enabled: true } }],
  ['externalMetrics.enabled=true', { externalMetrics: { datadog: { keysSecret: 'keys' } } }],
  ['/externalMetrics/prometheus/url', withPrometheus({ url: 'prometheus:9090' })],
  ['externalMetrics.prometheus.tls', withPrometheus({ tls: { caSecret: 'ca' } })],
  ['gkeNodePools.enabled needs', { gkeNodePools: { enabled: true } }],
  ['vpsie.enabled=false', { vpsie: { enabled: false } }],
  ['not both', { gke: { secretName: 'google', workloadIdentity: true } }],
  ['passwordSecret', withPrometheus({ username: 'me' })],
  ['/stateMonitor/namespaces', { stateMonitor: { namespaces: ['a,b'] } }],
  [
    'externalMetrics.port',
    { externalMetrics: { ...withPrometheus().externalMetrics, port: 8080 } },
  ],
  ['/admission/trustedNamespaces', { admission: { trustedNamespaces: ['*'] } }],
  ['replicaCount', { replicaCount: 2 }],
  ['/replicas', { replicas: -1 }],
  ['/dryRun', { dryRun: 'yes' }],
  ['/image/repository', { image: { repository: 'example/scaler:1.0' } }],
  ['/temporal/address', { temporal: { address: 'https://temporal:7233' } }],
  ['/temporal/storage/type', { temporal: { storage: { type: 'pvc' } } }],
  ['/vpsie/secretName', { vpsie: { secretName: 'My Secret' } }],
  ['/resources/limits/memory', { resources: { limits: { memory: '2 GB' } } }],
  ['/podSecurityContext/runAsUser', { podSecurityContext: { runAsUser: 0 } }],
  ['/flags/sync-period', { flags: { 'sync-period': 10 } }],
  ['/flags/join-timeout', { flags: { 'join-timeout': '0s' } }],
  ['/flags/vpsie-rate-limit', { flags: { 'vpsie-rate-limit': 0 } }],
  ['max-node-total', { flags: { 'max-node-total': 5 } }],
  ['temporal-address', { flags: { 'temporal-address': 'temporal:7233' } }],
  ['replicas above 1', { replicas: 2 }],
  ['nodeScaling.enabled', { nodeScaling: { enabled: false } }],
  ['temporal.apiKeySecret needs temporal.address', { temporal: { apiKeySecret: 'key' } }],
  ['temporal.tls.enabled needs temporal.address', { temporal: { tls: { enabled: true } } }],
  [
    'temporal.storage.storageClass',
    { temporal: { storage: { type: 'emptyDir', storageClass: 'a' } } },
  ],
  ['vpsie.credentials needs', { vpsie: { credentials: { clientId: 'id' } } }],
  ['serviceAccount.name', { serviceAccount: { create: false } }],
])('a wrong value is refused with "%s"', async (named, values) => {
  const refusal = await template(values).catch((error) => error.stderr);
  expect(refusal).toMatch(/^Error/);
  expect(refusal).toContain(named);
});
