import { mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { connectTemporal, TASK_QUEUE } from '../../adapters/temporal/client.js';
import { CLAIM_WORKFLOW_ID, claimNamespace } from '../../adapters/temporal/namespace.js';
import { findPrograms } from '../../programs/find.js';
import { reservePort } from '../../programs/ports.js';
import { killAllSupervised, supervise, type Supervised } from '../../programs/process.js';
import * as server from '../../programs/temporal-server.js';
import { until } from '../../sandbox/until.js';
import { startBareCluster, type BareCluster } from '../support/bare-cluster.js';
import { startCable } from '../support/cable.js';
import { soundDatabase, withRuinedTable } from '../support/databases.js';
import { followEach, terminalOf } from '../support/manual.js';
import { GATEWAY_NAME, startGateway, writeCertificates } from '../support/tls-gateway.js';

const SECRET = 'do-not-print-me';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/vpsie-autoscaler-leader';

let cluster: BareCluster;
let temporal: server.TemporalServer;
let kubeconfig: string;
let shared: string;
let certificates: Awaited<ReturnType<typeof writeCertificates>>;
let withoutCrds: string;
/** The flags of the three workers at the top of docs/worker.md. */
let asInManual: Record<'dryRun' | 'embedded' | 'shared', string[]>;
let workers: Supervised[] = [];
let cleanUps: (() => unknown)[] = [];

beforeAll(async () => {
  const { temporal: program } = await findPrograms(['temporal']);
  [cluster, temporal] = await Promise.all([
    startBareCluster(),
    server.startTemporalServer({ program }),
  ]);
  await cluster.kubectl(['apply', '-f', 'deploy/rbac']);
  kubeconfig = await cluster.kubeconfigFor('kube-system', 'vpsie-autoscaler');
  shared = `--temporal-address=${temporal.address}`;
  certificates = await writeCertificates(cluster.dir);
  withoutCrds = await refusal([shared]);
  const lines = [];
  await followEach('docs/worker.md#the-worker', terminalOf(cluster), {
    fill: { 'temporal:7233': temporal.address },
    startWorker: (flags) => lines.push(flags),
  });
  expect(lines).toHaveLength(3);
  asInManual = { dryRun: lines[0], embedded: lines[1], shared: lines[2] };
  await cluster.kubectl(['wait', '--for=condition=Established', '--all', 'crd']);
});
afterEach(async () => {
  await Promise.all(workers.map((worker) => worker.stop(0)));
  for (const cleanUp of cleanUps) await cleanUp();
  [workers, cleanUps] = [[], []];
  await cluster.api.delete(LEASE);
});
afterAll(async () => {
  await cluster?.stop();
  await killAllSupervised();
});

/** Under the worker's own service account, so that deploy/rbac is tested too. */
function startWorker(flags: string[], env: NodeJS.ProcessEnv = {}) {
  const usual = [
    `--kubeconfig=${kubeconfig}`,
    '--metrics-addr=127.0.0.1:0',
    '--health-addr=127.0.0.1:0',
  ];
  const child = supervise({
    command: process.execPath,
    args: ['test/e2e/fixtures/bare-worker.js', ...usual, ...flags],
    env: { ...server.withoutTemporalSettings(process.env), XDG_STATE_HOME: cluster.dir, ...env },
  });
  workers.push(child);
  let ended = false;
  void child.exited.then(() => (ended = true));

  const entries = (text: string) =>
    child
      .logs()
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line))
      .filter(({ msg }) => msg.includes(text));
  const logged = (text: string, nth = 0) =>
    until(`the log line "${text}"`, () => {
      const entry = entries(text)[nth];
      if (!entry && ended) throw new Error(`The worker ended before "${text}":\n${child.logs()}`);
      return entry;
    });
  async function get(path: string) {
    const { metricsPort, healthPort } = await logged('Listening');
    const port = path === '/metrics' ? metricsPort : healthPort;
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    return `${response.status} ${(await response.text()).trim()}`;
  }
  async function stopBy(signal: NodeJS.Signals) {
    child.kill(signal);
    expect(await child.exited).toEqual({ code: 0, signal: null });
  }
  return { ...child, entries, logged, get, stopBy };
}

/** The one line with which the worker refuses to start. */
async function refusal(flags: string[], env?: NodeJS.ProcessEnv) {
  const worker = startWorker(flags, env);
  const { code } = await worker.exited;
  const plain = worker
    .logs()
    .trim()
    .split('\n')
    .filter((line) => !line.startsWith('{'));
  expect({ code, plain }).toEqual({ code: 2, plain: [expect.stringMatching(/^error: /)] });
  expect(worker.logs()).not.toMatch(new RegExp(`${SECRET}|\\.js:\\d+|Polling`));
  return plain[0]!;
}

async function clientOf(address: string, namespace = 'default') {
  const client = await connectTemporal({ address, namespace });
  cleanUps.push(() => client.connection.close());
  return client;
}

async function newNamespace(namespace: string) {
  const { workflowService } = await clientOf(temporal.address);
  const workflowExecutionRetentionPeriod = { seconds: 86_400 };
  await workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod });
  return until('the namespace', () => clientOf(temporal.address, namespace).catch(() => undefined));
}

async function untilPolledBy(client: Client, worker: Supervised) {
  const request = { namespace: client.options.namespace, taskQueue: { name: TASK_QUEUE } };
  await until('a poll', async () => {
    const { pollers } = await client.workflowService.describeTaskQueue(request);
    return pollers.some(({ identity }) => identity?.includes(`_${worker.pid}_`));
  });
}

async function editedKubeconfig(from: RegExp, to: string) {
  const file = join(cluster.dir, `kubeconfig-${await reservePort()}`);
  await writeFile(file, (await readFile(kubeconfig, 'utf8')).replace(from, to));
  return `--kubeconfig=${file}`;
}

const viaPort = (port: number) => editedKubeconfig(/127.0.0.1:\d+/, `127.0.0.1:${port}`);
const holder = async () => (await cluster.api.find(LEASE))?.spec?.holderIdentity;

describe('with a shared Temporal', () => {
  test('says how it started, and serves its endpoints through outages', async () => {
    const cable = await startCable(Number(temporal.address.split(':')[1]));
    cleanUps.push(cable.close);
    const address = `--temporal-address=127.0.0.1:${cable.port}`;
    const worker = startWorker([address, `--sentry-dsn=${SECRET}`, '--enable-webhook']);
    expect(await worker.logged('Leading')).toMatchObject({ searchAttributes: true });
    expect(await worker.logged('Starting')).toMatchObject({
      version: JSON.parse(await readFile('package.json', 'utf8')).version,
      kubeconfig: { source: 'flag' },
      options: { provisionTimeout: 600_000 },
    });
    expect(worker.entries('no effect')).toMatchObject([{ level: 'warn' }]);
    expect(worker.logs()).not.toContain(SECRET);

    const paths = ['/healthz', '/readyz', '/ping', '/vpsie'];
    const answers = ['200 ok', '200 ok', '200 pong', '503 The cloud is down'];
    expect(await Promise.all(paths.map(worker.get))).toEqual(answers);
    const metrics = await worker.get('/metrics');
    expect(metrics).toMatch(/^vpsie_autoscaler_leader 1$/m);
    expect(metrics).toMatch(/^process_resident_memory_bytes \d+/m);
    expect(metrics).toMatch(/^temporal_request_latency_seconds_count\{.*\} \d+/m);

    cable.unplug();
    expect(await worker.get('/readyz')).toMatch(/^503 Temporal does not answer/);
    expect(await worker.get('/healthz')).toBe('200 ok');
    cable.plugIn();
    await until('readiness', async () => (await worker.get('/readyz')) === '200 ok');
  });

  test('every replica works, one leads, and each signal passes the lease on', async () => {
    const client = await clientOf(temporal.address);
    let waiting = [1, 2, 3].map(() => startWorker(asInManual.shared));
    for (const worker of waiting) await untilPolledBy(client, worker);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGQUIT'] as const) {
      const leaders = () => waiting.filter((worker) => worker.entries('Leading').length > 0);
      const leader = await until('a leader', () => leaders()[0]);
      expect(leaders()).toHaveLength(1);
      await leader.stopBy(signal);
      expect(leader.logs()).toMatch(/No longer leading.*Released the lease.*Feature stopped/s);
      waiting = waiting.filter((worker) => worker !== leader);
    }
    expect(await holder()).toBe('');
  });

  test('refuses a namespace that serves another cluster', async () => {
    await claimNamespace(await newNamespace('theirs'), 'their-uid');
    expect(await refusal([shared, '--temporal-namespace=theirs'])).toMatch(
      /"theirs" serves another Kubernetes cluster .*their-uid/,
    );
  });
});

describe('with a Temporal behind TLS', () => {
  /** The two workers of docs/worker.md, for a gateway whose CA is private. */
  async function workersBehind(options: { mutual?: boolean; apiKey?: string }, NAME: string) {
    const { pem, files } = certificates;
    const { address, close } = await startGateway({ upstream: temporal.address, pem, ...options });
    cleanUps.push(close);
    const trust = [`--temporal-tls-ca=${files.ca}`, `--temporal-tls-server-name=${GATEWAY_NAME}`];
    const lines = [];
    await followEach('docs/worker.md#temporal', terminalOf(cluster), {
      fill: {
        NAME,
        '...': SECRET,
        'HOST:7233': address,
        'client.pem': files.cert,
        'client.key': files.key,
      },
      startWorker: (flags, env) => lines.push({ flags: [...flags, ...trust], env }),
    });
    expect(lines).toHaveLength(2);
    return lines;
  }

  test('presents an API key, and works without search attributes if it may not add them', async () => {
    const client = await newNamespace('cloud');
    const [{ flags, env }] = await workersBehind({ apiKey: SECRET }, 'cloud');
    const worker = startWorker([...flags, '--log-level=debug'], env);
    expect(await worker.logged('Leading')).toMatchObject({ searchAttributes: false });
    await untilPolledBy(client, worker);
    expect(worker.logs()).not.toContain(SECRET);
    expect(await refusal(flags, { TEMPORAL_API_KEY: `${SECRET}-wrong` })).toMatch(
      /refused our credentials/,
    );
  });

  test('presents a client certificate, and leads at once without an election', async () => {
    const [without, withCertificate] = await workersBehind({ mutual: true }, 'default');
    const refused = refusal([...without.flags, '--leader-election=false']);
    const worker = startWorker([...withCertificate.flags, '--leader-election=false']);
    await worker.logged('Leading');
    await untilPolledBy(await clientOf(temporal.address), worker);
    expect(await holder()).toBeUndefined();
    expect(await refused).toMatch(/Cannot reach Temporal .* --temporal-tls/);
  });
});

describe('with the embedded Temporal', () => {
  const anyPorts = ['--temporal-port=0', '--temporal-ui-port=0'];
  const claimOf = async (address: string) =>
    (await clientOf(address)).workflow.getHandle(CLAIM_WORKFLOW_ID).describe();

  test('only the leader runs it, and its workflows outlive the leader', async () => {
    const first = startWorker([...asInManual.embedded, ...anyPorts]);
    await first.logged('Leading');
    const { address, uiUrl } = await first.logged('embedded Temporal');
    expect((await fetch(uiUrl)).status).toBe(200);
    const { runId } = await claimOf(address);

    const second = startWorker(anyPorts);
    await second.logged('Standing by');
    expect(await second.get('/readyz')).toBe('200 ok');
    expect(second.logs()).not.toMatch(/embedded Temporal|Polling/);

    await first.stopBy('SIGTERM');
    await expect(fetch(uiUrl)).rejects.toThrow();
    expect(await second.logged('Leading')).toMatchObject({ searchAttributes: true });
    expect(await claimOf((await second.logged('embedded Temporal')).address)).toMatchObject({
      runId,
    });
  });

  test('damage that shows only in use is set aside, and the worker leads on a new database', async () => {
    const dir = await mkdtemp(join(cluster.dir, 'damaged-'));
    // The server starts without this table, and writes to it when a workflow starts.
    await writeFile(join(dir, 'temporal.db'), withRuinedTable(soundDatabase(), 'history_tree'));
    const worker = startWorker([...anyPorts, `--temporal-data-dir=${dir}`]);
    const { folder, cause } = await worker.logged('damaged database');
    expect(cause).toContain('malformed');
    expect(await readdir(folder)).toContain('temporal.db');
    await worker.logged('Leading');
    const { address } = worker.entries('Started the embedded').at(-1);
    await untilPolledBy(await clientOf(address), worker);
  });

  test('it stops when the lease is taken, and starts again when the lease is free', async () => {
    const worker = startWorker(anyPorts);
    await worker.logged('Leading');
    const { uiUrl } = await worker.logged('embedded Temporal');
    await cluster.api.patch(LEASE, {
      spec: { holderIdentity: 'other', leaseDurationSeconds: 600 },
    });
    await worker.logged('No longer leading');
    await until('the server to stop', () =>
      fetch(uiUrl).then(
        () => false,
        () => true,
      ),
    );
    await cluster.api.delete(LEASE);
    await worker.logged('Leading', 1);
    expect(await worker.get('/metrics')).toMatch(/^vpsie_autoscaler_leader 1$/m);
  });
});

test('a dry run writes nothing, takes no lease and needs no Temporal', async () => {
  const nowhere = `--temporal-address=127.0.0.1:${await reservePort()}`;
  const worker = startWorker(['--dry-run', nowhere], { NOT_READY: 'The caches are filling' });
  await worker.logged('Observing');
  await worker.logged('Read-only: refused to DELETE');
  expect(await worker.get('/readyz')).toBe('503 The caches are filling');
  await worker.stopBy('SIGTERM');
  expect(await holder()).toBeUndefined();
  expect(await cluster.api.list('/api/v1/events?fieldSelector=reason=Observed')).toEqual([]);
});

test("the manual's dry run logs for a person to read", async () => {
  const worker = startWorker(asInManual.dryRun);
  await until('a refused write', () => worker.logs().includes('Read-only: refused to DELETE'));
  expect(worker.logs()).not.toMatch(/^\{/m);
});

test('a worker that is stuck starting is alive, is not ready, and can be stopped', async () => {
  const worker = startWorker(['--dry-run'], { NEVER_START: '1' });
  await worker.logged('The feature is starting');
  expect(await worker.get('/healthz')).toBe('200 ok');
  expect(await worker.get('/readyz')).toBe('503 The worker is starting');
  await worker.stopBy('SIGTERM');
});

describe('bad input gets one line, with no stack trace or secret', () => {
  const takenPort = () => temporal.address.split(':')[1];
  const cases: [string, () => Promise<string[]> | string[], RegExp][] = [
    [
      'a misspelt flag',
      () => [`--temporal-api-key=${SECRET}`],
      /unknown option '--temporal-api-key'/,
    ],
    ['a misspelt command', () => ['paln'], /Unknown command 'paln'/],
    [
      'a broken kubeconfig',
      async () => [await editedKubeconfig(/"token": ".*"/, `"token": "${SECRET}" ]`)],
      /Cannot read the kubeconfig/,
    ],
    [
      'a wrong token',
      async () => [await editedKubeconfig(/"token": ".*"/, `"token": "${SECRET}"`)],
      /refused the kubeconfig's credentials/,
    ],
    [
      'an API server that is down',
      async () => [await viaPort(await reservePort())],
      /Cannot reach the Kubernetes API server .*ECONNREFUSED/,
    ],
    [
      'a missing permission',
      () => ['--vpsie-secret-name=other'],
      /may not get secrets other in kube-system.*deploy\/rbac/,
    ],
    [
      'a port in use',
      () => [`--health-addr=127.0.0.1:${takenPort()}`],
      /in use: pass another --health-addr/,
    ],
    [
      'a Temporal port in use',
      () => [`--temporal-port=${takenPort()}`],
      /in use: pass another --temporal-port/,
    ],
    [
      'a data folder that is a file',
      () => [`--temporal-data-dir=${kubeconfig}`],
      /writable --temporal-data-dir/,
    ],
    [
      'a Temporal that is down',
      async () => [`--temporal-address=127.0.0.1:${await reservePort()}`],
      /Cannot reach Temporal .*ECONNREFUSED/,
    ],
    ['an unknown namespace', () => [shared, '--temporal-namespace=nope'], /no namespace "nope"/],
  ];

  test.each(cases)('%s', async (_, flags, message) => {
    expect(await refusal(await flags())).toMatch(message);
  });

  test('a missing CRD', () => {
    expect(withoutCrds).toMatch(/no CRD nodegroups.autoscaler.vpsie.com .*kubectl apply/);
  });
});
