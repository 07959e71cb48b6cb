// The aggregation layer, through which the API server passes requests on to other servers.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import type { Api } from './api.js';
import { isTrue, type Conditions, type KubeObject } from './objects.js';
import { until } from './until.js';

export const METRICS_API_SERVICE = {
  namespace: 'kube-system',
  name: 'vpsie-autoscaler-metrics-api',
};
export const METRICS_API_PATH =
  '/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.external.metrics.k8s.io';
const PROXY_NAME = 'front-proxy-client';

/** Writes front-proxy{-ca.crt,.crt,.key} into the folder, and returns the API server's flags. */
export async function frontProxyFlags(folder: string): Promise<string[]> {
  const options = { keyType: 'ec', algorithm: 'sha256' } as const;
  const ca = await generate([{ name: 'commonName', value: 'front-proxy-ca' }], {
    ...options,
    extensions: [{ name: 'basicConstraints', cA: true }],
  });
  const client = await generate([{ name: 'commonName', value: PROXY_NAME }], {
    ...options,
    ca: { key: ca.private, cert: ca.cert },
    extensions: [{ name: 'extKeyUsage', clientAuth: true }],
  });
  const written = async (name: string, pem: string): Promise<string> => {
    await writeFile(join(folder, name), pem);
    return join(folder, name);
  };
  return [
    `--requestheader-client-ca-file=${await written('front-proxy-ca.crt', ca.cert)}`,
    `--proxy-client-cert-file=${await written('front-proxy.crt', client.cert)}`,
    `--proxy-client-key-file=${await written('front-proxy.key', client.private)}`,
    `--requestheader-allowed-names=${PROXY_NAME}`,
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  ];
}

/** As examples/metrics-api.yaml, but to a port of this machine, since there is no pod network. */
export async function installMetricsApi(api: Api, port: number): Promise<void> {
  const metadata = METRICS_API_SERVICE;
  const secret = { ...metadata, name: `${metadata.name}-tls` };
  const spec = { type: 'ExternalName', externalName: 'localhost' };
  await api.apply({ apiVersion: 'v1', kind: 'Secret', metadata: secret });
  await api.apply({ apiVersion: 'v1', kind: 'Service', metadata, spec });
  await api.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.external.metrics.k8s.io' },
    spec: {
      group: 'external.metrics.k8s.io',
      version: 'v1beta1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
      service: { ...metadata, port },
    },
  });
}

/** Returns once a request through the API server is answered. */
export async function untilMetricsApi(api: Api): Promise<void> {
  await until('the external metrics API', async () => {
    const { status } = await api.get<KubeObject<unknown, Conditions>>(METRICS_API_PATH);
    if (isTrue(status?.conditions, 'Available')) {
      return api.get('/apis/external.metrics.k8s.io/v1beta1').catch(() => undefined);
    }
    // After failures the API server looks ever more rarely, but at once when the Service changes.
    const { namespace, name } = METRICS_API_SERVICE;
    const annotations = { 'sandbox/looked-at': String(Math.floor(Date.now() / 1000)) };
    await api.patch(`/api/v1/namespaces/${namespace}/services/${name}`, {
      metadata: { annotations },
    });
    return undefined;
  });
}
