// Stands in for metrics-server, which needs real kubelets: every pod uses the same CPU.
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { generate } from 'selfsigned';
import type { Api } from '../../sandbox/api.js';

const GROUP_VERSION = 'metrics.k8s.io/v1beta1';
const RESOURCES = [{ name: 'pods', namespaced: true, kind: 'PodMetrics', verbs: ['list'] }];

export async function startMetricsServer(api: Api) {
  const usage = { cpu: '0' };
  async function answer(url: string) {
    const [, path] = url.split(`/apis/${GROUP_VERSION}`);
    if (path === undefined) return undefined;
    if (!path)
      return { kind: 'APIResourceList', groupVersion: GROUP_VERSION, resources: RESOURCES };
    const pods = await api.list(`/api/v1${path}`);
    const items = pods.map(({ metadata }) => ({ metadata, containers: [{ usage }] }));
    return { kind: 'PodMetricsList', apiVersion: GROUP_VERSION, metadata: {}, items };
  }
  const { cert, private: key } = await generate(undefined, { keyType: 'ec', algorithm: 'sha256' });
  const server = createServer({ cert, key }, async (request, response) => {
    const body = await answer(request.url ?? '').catch(() => undefined);
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const metadata = { namespace: 'kube-system', name: 'metrics-server' };
  const spec = { type: 'ExternalName', externalName: 'localhost' };
  await api.apply({ apiVersion: 'v1', kind: 'Service', metadata, spec });
  await api.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.metrics.k8s.io' },
    spec: {
      group: 'metrics.k8s.io',
      version: 'v1beta1',
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
      service: { ...metadata, port: (server.address() as AddressInfo).port },
    },
  });
  return { usage, stop: () => server.close().closeAllConnections() };
}
