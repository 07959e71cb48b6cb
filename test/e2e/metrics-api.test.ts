// The external metrics API behind the real aggregation layer. Temporal is down until the last test.
import { X509Certificate } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { get, type RequestOptions } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { KubeClient } from '../../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import { issue } from '../../adapters/metrics-api/certificates.js';
import { OwnCertificate } from '../../adapters/metrics-api/own-certificate.js';
import { HOUR } from '../../core/time.js';
import { findPrograms } from '../../programs/find.js';
import { LOOPBACK, reservePort } from '../../programs/ports.js';
import { killAllSupervised, supervise } from '../../programs/process.js';
import { startTemporalServer } from '../../programs/temporal-server.js';
import {
  METRICS_API_PATH,
  METRICS_API_SERVICE,
  untilMetricsApi,
} from '../../sandbox/aggregation.js';
import { until } from '../../sandbox/until.js';
import { startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { recordingLogger } from '../support/logs.js';
import { follow, followEach, terminalOf } from '../support/manual.js';
import { writeCertificates } from '../support/tls-gateway.js';

const API = '/apis/external.metrics.k8s.io/v1beta1';
const METRIC = `${API}/namespaces/shop/n42`;
const HOST = 'vpsie-autoscaler-metrics-api.kube-system.svc';
const SECRET = '/api/v1/namespaces/kube-system/secrets/vpsie-autoscaler-metrics-api-tls';
const SERVICE = '/api/v1/namespaces/kube-system/services/vpsie-autoscaler-metrics-api';
const CONFIG = '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication';
const DAY = 24 * HOUR;

let cluster: BareCluster;
let kubeconfig: string;
let temporalPort: number;
let main: Awaited<ReturnType<typeof startReplica>>;
let second: typeof main;
let frontProxy: { cert: Buffer; key: Buffer };

beforeAll(async () => {
  cluster = await startBareCluster();
  temporalPort = await reservePort();
  const file = (name: string) => readFile(join(cluster.dir, 'control-plane', name));
  frontProxy = { cert: await file('front-proxy.crt'), key: await file('front-proxy.key') };
  const outputs = await followEach('docs/external-metrics.md#setting-it-up', terminalOf(cluster), {
    startWorker: startReplicas,
  });
  expect(outputs.at(-1)).toMatch(/kube-system\/vpsie-autoscaler-metrics-api +True/);
});
afterAll(async () => {
  await cluster?.stop();
  await killAllSupervised();
});

/** There is no pod network, so the example's Service is made to lead to a port of this machine. */
async function startReplicas(flags: string[], env: Record<string, string>) {
  const port = await reservePort();
  await cluster.api.patch(SERVICE, { spec: { type: 'ExternalName', externalName: 'localhost' } });
  await cluster.api.patch(METRICS_API_PATH, { spec: { service: { port } } });
  kubeconfig = await cluster.kubeconfigFor('kube-system', 'vpsie-autoscaler');
  [main, second] = await Promise.all([startReplica(flags, env, port), startReplica(flags, env)]);
  await untilMetricsApi(cluster.api);
}

function launch(flags: string[], env = {}) {
  return supervise({
    command: process.execPath,
    args: [
      'test/e2e/fixtures/metrics-api-worker.js',
      `--kubeconfig=${kubeconfig}`,
      `--temporal-address=${LOOPBACK}:${temporalPort}`,
      '--metrics-addr=0',
      '--health-addr=0',
      ...flags,
    ],
    env: { ...process.env, ...env },
  });
}

async function startReplica(flags: string[], env = {}, chosenPort?: number) {
  const port = chosenPort ?? (await reservePort());
  const child = launch([`--external-metrics-addr=${LOOPBACK}:${port}`, ...flags], env);
  let ended = false;
  void child.exited.then(() => (ended = true));
  const logged = (line: string) =>
    until(line, () => {
      if (ended) throw new Error(child.logs());
      return child.logs().includes(line);
    });
  await logged('Serving the external metrics API');

  /** Straight to the port, on a new connection. */
  const call = (path: string, options: RequestOptions = {}) =>
    new Promise<{ code?: number; body: string; serial: string }>((resolve, reject) => {
      const target = { host: LOOPBACK, port, path, agent: false, rejectUnauthorized: false };
      get({ ...target, ...options }, (response) => {
        const serial = (response.socket as TLSSocket).getPeerCertificate().serialNumber;
        text(response).then((body) => resolve({ code: response.statusCode, body, serial }), reject);
      }).on('error', reject);
    });
  const presents = (cert: string) =>
    until('the certificate', async () => (await call('/readyz')).serial === serialOf(cert));
  return { ...child, logged, call, presents };
}

const serialOf = (cert: string) => new X509Certificate(cert).serialNumber;
const as = (user: string, ...groups: string[]) => ({
  headers: { 'x-remote-user': user, 'x-remote-group': groups },
});
const ADMIN = as('admin', 'system:masters');

async function stored() {
  const { data } = await cluster.api.get<{ data: Record<string, string> }>(SECRET);
  return { cert: atob(data['tls.crt']!), ca: atob(data['ca.crt']!) };
}

async function caBundle() {
  const { spec } = await cluster.api.get<{ spec: { caBundle?: string } }>(METRICS_API_PATH);
  return atob(spec.caBundle ?? '');
}

describe('through the API server', () => {
  test('discovery and metrics answer while the worker waits for Temporal', async () => {
    await main.logged('Still trying. Cannot reach Temporal');
    expect((await main.call('/readyz')).code).toBe(200);
    await until('discovery', async () =>
      (await cluster.kubectl(['api-resources']).catch(() => '')).includes('externalmetrics'),
    );
    expect(await cluster.api.get(`${API}/namespaces/shop/n1.5?labelSelector=app%3Dweb`)).toEqual({
      kind: 'ExternalMetricValueList',
      apiVersion: 'external.metrics.k8s.io/v1beta1',
      metadata: {},
      items: [
        {
          metricName: 'n1.5',
          metricLabels: null,
          timestamp: '1970-01-01T00:00:00.000Z',
          value: '1.5',
        },
      ],
    });
  });

  test.each([
    ['stale', 503, 'The newest point is too old'],
    ['nNaN', 503, 'The value is NaN'],
    ['n1e19', 503, 'too large for Kubernetes'],
    ['n-1', 503, 'cannot be negative'],
    ['n1?labelSelector=a%3Db%3Dc', 400, 'label selector'],
    ['bug', 500, "see the worker's log"],
  ])('%s is a %d', async (metric, status, words) => {
    await expect(cluster.api.get(`${API}/namespaces/shop/${metric}`)).rejects.toMatchObject({
      status,
      message: expect.stringContaining(words),
    });
  });

  test('a user reads the metrics that RBAC grants, and no others', async () => {
    const kubectl = (line: string) => cluster.kubectl(line.split(' '));
    const rule = { apiGroups: ['external.metrics.k8s.io'], resources: ['n42'], verbs: ['list'] };
    const metadata = { name: 'one-metric', namespace: 'default' };
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata };
    await cluster.kubectl(['apply', '-f', '-'], { ...role, rules: [rule] });
    await kubectl('create rolebinding readers --role=one-metric --group=readers');

    const read = (path: string) => kubectl(`get --raw ${path} --as=reader --as-group=readers`);
    expect(await read(`${API}/namespaces/default/n42`)).toContain('"value":"42"');
    await expect(read(METRIC)).rejects.toThrow('Forbidden');

    // The API server refused that one itself. The worker does not count on it.
    const direct = async (path: string, ...groups: string[]) =>
      (await main.call(path, { ...frontProxy, ...as('reader', 'staff', ...groups) })).code;
    expect(await direct(`${API}/namespaces/default/n42`, 'readers')).toBe(200);
    expect(await direct(`${API}/namespaces/default/n42`)).toBe(403);
    expect(await direct(`${API}/namespaces/default/n7`, 'readers')).toBe(403);
    expect(await direct(METRIC, 'readers')).toBe(403);
  });
});

describe('straight to the port', () => {
  test("headers count only with the front proxy's certificate", async () => {
    const { cert, key } = (await writeCertificates(cluster.dir)).pem;
    expect((await main.call(METRIC, { ...ADMIN, ...frontProxy })).code).toBe(200);
    expect((await main.call(METRIC, ADMIN)).code).toBe(401);
    expect((await main.call(API, ADMIN)).code).toBe(401);
    expect((await main.call(METRIC, { ...ADMIN, cert, key })).code).toBe(401);
    expect((await main.call(METRIC, frontProxy)).code).toBe(401);
  });

  test('a further front-proxy CA is followed, and its certificates need an allowed name', async () => {
    const { ca, cert, key } = (await writeCertificates(cluster.dir)).pem;
    const { data } = await cluster.api.get<{ data: Record<string, string> }>(CONFIG);
    const cas = `${data['requestheader-client-ca-file']}${ca}\n`;
    const allow = (...names: string[]) =>
      cluster.api.patch(CONFIG, {
        data: {
          'requestheader-client-ca-file': cas,
          'requestheader-allowed-names': JSON.stringify(['front-proxy-client', ...names]),
        },
      });
    const answers = (code: number) =>
      until(`a ${code}`, async () => {
        const answer = await second.call(METRIC, { ...ADMIN, cert, key }).catch(() => undefined);
        return answer?.code === code;
      });
    await allow(new X509Certificate(cert).subject.replace('CN=', ''));
    await answers(200);
    await allow();
    await answers(401);
  });
});

describe('certificates', () => {
  test('replicas that start together share one, which the APIService trusts', async () => {
    const { cert, ca } = await stored();
    expect(await caBundle()).toBe(ca);
    for (const replica of [main, second]) {
      const verified = { ca, servername: HOST, rejectUnauthorized: true };
      expect((await replica.call('/readyz', verified)).serial).toBe(serialOf(cert));
    }
  });

  test('an old one is renewed with no restart, and stays trusted meanwhile', async () => {
    const old = await issue(HOST, Date.now() - 300 * DAY);
    const ca = `${old.ca}\n${(await stored()).ca}`;
    const data = { 'tls.crt': btoa(old.cert), 'tls.key': btoa(old.key), 'ca.crt': btoa(ca) };
    await cluster.api.patch(SECRET, { data });

    await until('a renewal', async () => (await stored()).cert !== old.cert);
    const renewed = await stored();
    await Promise.all([main.presents(renewed.cert), second.presents(renewed.cert)]);
    expect(await caBundle()).toBe(renewed.ca);
    expect(renewed.ca).toContain(old.ca.trim());
    await untilMetricsApi(cluster.api);
  });

  test('emptying the Secret replaces the key, and ends the trust in the old one', async () => {
    const old = await stored();
    await follow('docs/external-metrics.md#certificates', terminalOf(cluster));
    await until('a new certificate', async () => (await cluster.api.get(SECRET)).data);
    const { cert, ca } = await stored();
    await Promise.all([main.presents(cert), second.presents(cert)]);
    expect(await caBundle()).toBe(ca);
    expect(new X509Certificate(old.cert).verify(new X509Certificate(ca).publicKey)).toBe(false);
    expect(ca.match(/BEGIN CERTIFICATE/g)).toHaveLength(1);
  });

  test("another adapter's APIService is left alone", async () => {
    const kube = new KubeClient(loadKubeconfig({ path: cluster.kubeconfig }));
    const { log, lines } = recordingLogger();
    const service = { ...METRICS_API_SERVICE, name: 'other' };
    await cluster.kubectl(['-n', 'kube-system', 'create', 'secret', 'generic', 'other-tls']);
    const before = await caBundle();
    await new OwnCertificate(kube, service, log).current().finally(() => kube.close());
    expect(await caBundle()).toBe(before);
    expect(lines.join()).toContain('not kube-system/other, and is left alone');
  });

  test('a folder is read again, and a half-written one is ignored', async () => {
    const folder = join(cluster.dir, 'mounted');
    const [first, next] = await Promise.all([issue(HOST, Date.now()), issue(HOST, Date.now())]);
    await mkdir(folder);
    await writeFile(join(folder, 'tls.crt'), first.cert);
    await writeFile(join(folder, 'tls.key'), first.key);
    const replica = await startReplica([`--external-metrics-cert-dir=${folder}`]);

    await writeFile(join(folder, 'tls.crt'), next.cert);
    await replica.logged("the key is not the certificate's");
    expect((await replica.call('/readyz')).serial).toBe(serialOf(first.cert));
    await writeFile(join(folder, 'tls.key'), next.key);
    await replica.presents(next.cert);
    await replica.stop(0);
  });

  test('an empty folder stops start-up', async () => {
    const worker = launch([`--external-metrics-cert-dir=${cluster.dir}`]);
    expect((await worker.exited).code).toBe(2);
    expect(worker.logs()).toContain(`error: Cannot use tls.crt and tls.key in ${cluster.dir}`);
  });
});

test('the worker starts its work once Temporal is up', async () => {
  await second.stop(0);
  const { temporal: program } = await findPrograms(['temporal']);
  await startTemporalServer({ program, port: temporalPort });
  await main.logged('Polling Temporal');
});
