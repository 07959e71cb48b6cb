import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { findPrograms, type OnProgress, type ProgramName } from '../programs/find.js';
import { LOOPBACK, reservePort } from '../programs/ports.js';
import { describeExit, supervise, untilReady, type Supervised } from '../programs/process.js';
import { frontProxyFlags } from './aggregation.js';
import { Api, type Connection } from './api.js';

export interface ControlPlaneOptions {
  /** Gets `kubeconfig`, `logs/` and `control-plane/`; the last is emptied first. */
  dir: string;
  /** False leaves out the scheduler and the controller manager, and admission that needs them. */
  controllers?: boolean;
  /** Runs before the controllers start: the garbage collector is slow to notice later CRDs. */
  prepare?: (api: Api) => Promise<void>;
  /** Set for a cluster that plays GKE, whose API server lets a pod that asks for GPUs onto their nodes. */
  gke?: boolean | object;
  /** More flags, which win over ours. */
  etcdArgs?: string[];
  apiServerArgs?: string[];
  controllerManagerArgs?: string[];
  onProgress?: OnProgress;
}

interface ControlPlane {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  api: Api;
  /** Resolves, with the reason, if one of the programs ends unasked. */
  crashed: Promise<string>;
  /** Writes a kubeconfig for a service account that exists, and returns its path. */
  kubeconfigFor(namespace: string, serviceAccount: string): Promise<string>;
  /** Kills the API server and starts it again, on the same data and at the same address. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

interface Launcher {
  state: string;
  run(name: ProgramName, args: string[]): Promise<Supervised>;
}

/** High enough that the control plane's own rate limits are not what a benchmark measures. */
const CLIENT_QPS = 500;
const TOKEN_SECONDS = 365 * 24 * 3600;

/** A real etcd, API server, scheduler and controller manager on loopback, with an empty cluster. */
export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const dir = resolve(options.dir);
  const state = join(dir, 'control-plane');
  await rm(state, { recursive: true, force: true });
  await mkdir(join(dir, 'logs'), { recursive: true });
  await mkdir(state, { mode: 0o700 });

  const processes = new Map<ProgramName, { child: Supervised; args: string[] }>();
  let onCrash: (reason: string) => void;
  const crashed = new Promise<string>((report) => (onCrash = report));
  const run: Launcher['run'] = async (name, args) => {
    const command = (await findPrograms([name], options.onProgress))[name];
    const child = supervise({ command, args, logFile: join(dir, 'logs', `${name}.log`) });
    processes.set(name, { child, args });
    void child.exited.then((exit) => {
      if (processes.get(name)?.child === child) onCrash(describeExit(child, exit));
    });
    return child;
  };
  let api: Api | undefined;
  const end = async (name: ProgramName): Promise<string[]> => {
    const { child, args = [] } = processes.get(name) ?? {};
    processes.delete(name);
    await child?.stop(0);
    return args;
  };
  const stop = async (): Promise<void> => {
    api?.close();
    // The cluster is never started again, so there is nothing for a graceful stop to save.
    await Promise.all([...processes.keys()].map(end));
  };

  try {
    const launcher = { state, run };
    const etcdUrl = await startEtcd(launcher, options.etcdArgs);
    const admin = (api = await startApiServer(launcher, etcdUrl, options));
    const kubeconfig = await writeKubeconfig(join(dir, 'kubeconfig'), admin.connection);
    await options.prepare?.(admin);
    if (options.controllers ?? true) {
      await startScheduler(launcher, kubeconfig);
      await startControllerManager(launcher, { kubeconfig, api: admin }, options);
    }
    const kubeconfigFor: ControlPlane['kubeconfigFor'] = async (namespace, account) => {
      const token = await requestToken(admin, namespace, account);
      const file = join(state, `${namespace}.${account}.kubeconfig`);
      return writeKubeconfig(file, { ...admin.connection, token });
    };
    const restartApiServer = async (): Promise<void> => {
      const server = await run('kube-apiserver', await end('kube-apiserver'));
      await untilReady(server, async () => Boolean(await admin.get('/readyz')));
    };
    return { kubeconfig, api: admin, crashed, kubeconfigFor, restartApiServer, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startEtcd(launcher: Launcher, etcdArgs: string[] = []): Promise<string> {
  const clientUrl = `http://${LOOPBACK}:${await reservePort()}`;
  const peerUrl = `http://${LOOPBACK}:${await reservePort()}`;
  const etcd = await launcher.run('etcd', [
    `--data-dir=${join(launcher.state, 'etcd')}`,
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    // A short timeout lets the only member elect itself sooner.
    '--election-timeout=500',
    '--unsafe-no-fsync',
    // Without it, a watch with no resourceVersion fails with "Too large resource version".
    '--experimental-watch-progress-notify-interval=1s',
    ...etcdArgs,
  ]);
  await untilReady(etcd, async () => (await fetch(`${clientUrl}/health`)).ok);
  return clientUrl;
}

async function startApiServer(
  launcher: Launcher,
  etcdUrl: string,
  { controllers = true, gke, apiServerArgs = [] }: ControlPlaneOptions,
): Promise<Api> {
  const port = await reservePort();
  const token = randomUUID();
  const tokenFile = join(launcher.state, 'tokens.csv');
  const keyFile = join(launcher.state, 'service-accounts.key');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(tokenFile, `${token},admin,admin,system:masters\n`);
  await writeFile(keyFile, privateKey.export({ type: 'sec1', format: 'pem' }));

  const server = await launcher.run('kube-apiserver', [
    `--etcd-servers=${etcdUrl}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    `--cert-dir=${launcher.state}`,
    '--endpoint-reconciler-type=none',
    '--authorization-mode=RBAC',
    '--allow-privileged',
    `--token-auth-file=${tokenFile}`,
    '--service-cluster-ip-range=10.96.0.0/16',
    `--service-account-key-file=${keyFile}`,
    `--service-account-signing-key-file=${keyFile}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    ...(await frontProxyFlags(launcher.state)),
    ...(controllers ? [] : ['--disable-admission-plugins=ServiceAccount,TaintNodesByCondition']),
    ...(gke ? ['--enable-admission-plugins=ExtendedResourceToleration'] : []),
    ...apiServerArgs,
  ]);

  let ca = '';
  await untilReady(server, async () => {
    ca = await readFile(join(launcher.state, 'apiserver.crt'), 'utf8');
    return ca.includes('END CERTIFICATE');
  });
  const api = new Api({ server: `https://${LOOPBACK}:${port}`, ca, token });
  await untilReady(server, async () => {
    await api.get('/readyz');
    await Promise.all(
      ['default', 'kube-node-lease'].map((n) => api.get(`/api/v1/namespaces/${n}`)),
    );
    return true;
  });
  return api;
}

async function startScheduler(launcher: Launcher, kubeconfig: string): Promise<void> {
  const file = join(launcher.state, 'scheduler.json');
  const config = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    leaderElection: { leaderElect: false },
    clientConnection: { kubeconfig, qps: CLIENT_QPS, burst: 2 * CLIENT_QPS },
  };
  await writeFile(file, JSON.stringify(config));
  await launcher.run('kube-scheduler', [`--config=${file}`, '--secure-port=0']);
}

async function startControllerManager(
  launcher: Launcher,
  { kubeconfig, api }: Pick<ControlPlane, 'kubeconfig' | 'api'>,
  { controllerManagerArgs = [] }: ControlPlaneOptions,
): Promise<void> {
  const manager = await launcher.run('kube-controller-manager', [
    `--kubeconfig=${kubeconfig}`,
    '--leader-elect=false',
    '--secure-port=0',
    `--kube-api-qps=${CLIENT_QPS}`,
    `--kube-api-burst=${2 * CLIENT_QPS}`,
    '--horizontal-pod-autoscaler-sync-period=2s',
    // The default is under /usr, which it would try to create.
    `--flex-volume-plugin-dir=${join(launcher.state, 'volume-plugins')}`,
    ...controllerManagerArgs,
  ]);
  // Pods are refused until their namespace has its service account.
  const account = '/api/v1/namespaces/default/serviceaccounts/default';
  await untilReady(manager, async () => (await api.find(account)) !== undefined);
}

async function requestToken(api: Api, namespace: string, account: string): Promise<string> {
  const { status } = await api.create<{ status: { token: string } }>(
    `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`,
    { spec: { expirationSeconds: TOKEN_SECONDS } },
  );
  return status.token;
}

async function writeKubeconfig(file: string, { server, ca, token }: Connection): Promise<string> {
  const name = 'sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(file, JSON.stringify(config, null, 2), { mode: 0o600 });
  return file;
}
