// A cluster with nothing of ours on it, and a stand-in for the kubelet that runs the chart's pod.
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { findPrograms } from '../../programs/find.js';
import { reservePort } from '../../programs/ports.js';
import { supervise, untilReady } from '../../programs/process.js';
import { METRICS_API_PATH, untilMetricsApi } from '../../sandbox/aggregation.js';
import { startControlPlane } from './sandbox.js';
import { Kubelets } from '../../sandbox/kubelets.js';
import { projectPath } from '../../sandbox/manifests.js';
import { VpsieSimulator } from '../../sandbox/vpsie/simulator.js';
import { LEAN_ENV, LEAN_NPM } from './lean-env.js';
import { shell } from './manual.js';

const ADDRESS_FLAGS = {
  metrics: '--metrics-addr',
  health: '--health-addr',
  'metrics-api': '--external-metrics-addr',
};

/** Like a kubelet, it does not check the certificate. */
async function probe(address: string, { scheme, path }) {
  const [client, protocol] = scheme === 'HTTPS' ? [https, 'https'] : [http, 'http'];
  const request = client.get(`${protocol}://${address}${path}`, { rejectUnauthorized: false });
  const [response] = await once(request, 'response');
  return response.resume().statusCode === 200;
}

/** Does the Dockerfile's last step of building, into `root` in place of the image's `/`. */
async function assembleImage(root: string) {
  const dockerfile = await readFile(projectPath('deploy/Dockerfile'), 'utf8');
  const [, script, folder] = /^RUN (scripts\/\S+) (\S+)$/m.exec(dockerfile);
  await shell(`${script} "${root}${folder}"`, { env: { ...process.env, ...LEAN_NPM } });
  const bin = root + /^ENV .*PATH=(\S+):\$PATH/m.exec(dockerfile)[1];
  await shell(`"${bin}/temporal" --version`);
  const [entrypoint] = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)[1]);
  return { folder: root + folder, bin, command: join(bin, entrypoint) };
}

export async function startChartCluster() {
  const dir = await mkdtemp(join(tmpdir(), 'chart-'));
  const [image, programs, plane] = await Promise.all([
    assembleImage(join(dir, 'image')),
    findPrograms(['helm', 'kubectl', 'temporal']),
    startControlPlane({ dir }),
  ]);
  const { api } = plane;
  const kubelets = await Kubelets.start(api);
  const switches = { joinsAfterMs: 300, listedAfterMs: 0 };
  const vpsie = await VpsieSimulator.start({ kubelets, switches });
  const running = [];

  const tools = [programs.helm, programs.kubectl, image.command].map((file) => dirname(file));
  const PATH = [...tools, process.env.PATH].join(delimiter);
  const sh = (script: string, variables = {}) =>
    shell(script, {
      env: { ...LEAN_ENV, PATH, HOME: dir, KUBECONFIG: plane.kubeconfig, ...variables },
    });

  async function secretData(namespace: string, name: string) {
    const { data = {} } = await api.get(`/api/v1/namespaces/${namespace}/secrets/${name}`);
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  }

  /** Gives each mount a folder, and returns what turns a path in the container into one here. */
  async function mount(namespace: string, { containers: [container], volumes }) {
    const root = await mkdtemp(join(dir, 'pod-'));
    for (const { name, mountPath } of container.volumeMounts) {
      await mkdir(root + mountPath, { recursive: true });
      const { secret } = volumes.find((volume) => volume.name === name);
      const files = secret ? await secretData(namespace, secret.secretName) : {};
      for (const [key, text] of Object.entries(files)) {
        await writeFile(join(root, mountPath, key), text);
      }
    }
    return (path: string) => {
      if (!path.startsWith('/')) return path;
      if (container.volumeMounts.some(({ mountPath }) => path.startsWith(mountPath))) {
        return root + path;
      }
      throw new Error(`${path} is on no volume`);
    };
  }

  /** The Deployment's arguments, environment, volumes and account. Only the ports are changed. */
  async function runPod(namespace: string, name = 'vpsie-autoscaler') {
    const { url } = await secretData('kube-system', 'vpsie-secret');
    if (url !== vpsie.url) throw new Error('The Secret must name the simulator');
    const deployment = await api.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${name}`);
    const pod = deployment.spec.template.spec;
    const [{ args, env, ports, readinessProbe, livenessProbe }] = pod.containers;
    const local = await mount(namespace, pod);

    const variables = {
      ...LEAN_ENV,
      PATH: [image.bin, dirname(process.execPath)].join(delimiter),
      KUBECONFIG: await plane.kubeconfigFor(namespace, pod.serviceAccountName),
    };
    for (const { name, value, valueFrom } of env) {
      const ref = valueFrom?.secretKeyRef;
      variables[name] = ref ? (await secretData(namespace, ref.name))[ref.key] : local(value);
    }
    const addresses = {};
    for (const { name } of ports) addresses[name] = `127.0.0.1:${await reservePort()}`;
    const embedded = args.some((arg) => arg.startsWith('--temporal-data-dir'));

    const worker = supervise({
      command: image.command,
      args: [
        ...args.map((arg) => arg.replace(/(?<==).*/, local)),
        ...Object.entries(addresses).map(([name, address]) => `${ADDRESS_FLAGS[name]}=${address}`),
        ...(embedded ? ['--temporal-port=0', '--temporal-ui-port=0'] : []),
      ],
      env: variables,
    });
    running.push(worker);
    for (const { httpGet } of [livenessProbe, readinessProbe]) {
      await untilReady(worker, () => probe(addresses[httpGet.port], httpGet));
    }
    return { ...worker, addresses };
  }

  /** There is no pod network, so the chart's Service is made to lead to a port of this machine. */
  async function routeMetricsApi({ addresses }) {
    const port = Number(addresses['metrics-api'].split(':')[1]);
    const { namespace, name } = (await api.get(METRICS_API_PATH)).spec.service;
    const spec = { type: 'ExternalName', externalName: 'localhost' };
    await api.patch(`/api/v1/namespaces/${namespace}/services/${name}`, { spec });
    await api.patch(METRICS_API_PATH, { spec: { service: { port } } });
    await untilMetricsApi(api);
  }

  return {
    dir,
    image,
    programs,
    api,
    kubelets,
    vpsie,
    sh,
    runPod,
    routeMetricsApi,
    async stop() {
      await Promise.all(running.map((worker) => worker.stop(0)));
      await vpsie.stop();
      kubelets.stop();
      await plane.stop();
      await rm(dir, { recursive: true, force: true });
    },
  };
}
