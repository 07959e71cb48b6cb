import { DATADOG_CRDS } from '../core/api/crd.js';
import type { Api } from './api.js';
import { readFolder } from './manifests.js';
import { isTrue, type Conditions, type KubeObject, type Manifest } from './objects.js';
import { PROVISIONING_REQUEST_CRD } from './provisioning-request-crd.js';
import { until } from './until.js';

export const WORKER_ACCOUNT = { namespace: 'kube-system', name: 'vpsie-autoscaler' };

/** Installs the CRDs and their admission policies. Returns once the API server serves the CRDs. */
export async function installCrds(api: Api): Promise<void> {
  const manifests = [...(await readFolder('deploy/crds')), ...(await readFolder(DATADOG_CRDS))];
  const isCrd = ({ kind }: Manifest): boolean => kind === 'CustomResourceDefinition';
  await Promise.all(manifests.filter(isCrd).map((crd) => installCrd(api, crd)));
  await Promise.all(manifests.filter((each) => !isCrd(each)).map((policy) => api.apply(policy)));
}

/** The CRD that Kueue's users bring to a real cluster. */
export function installRequestCrd(api: Api): Promise<void> {
  return installCrd(api, PROVISIONING_REQUEST_CRD);
}

async function installCrd(api: Api, crd: Manifest): Promise<void> {
  await api.apply(crd);
  const path = await api.pathOf(crd);
  await until(`${crd.metadata.name} to be established`, async () => {
    const { status } = await api.get<KubeObject<unknown, Conditions>>(path);
    return isTrue(status?.conditions, 'Established');
  });
}

/** The same service account, rights and limit on patches of pods as in a real cluster. */
export async function installRbac(api: Api): Promise<void> {
  for (const manifest of await readFolder('deploy/rbac')) await api.apply(manifest);
}

/** The namespace `monitoring`, its pods' service account, and the worker's rights in it. */
export async function installMonitoring(api: Api): Promise<void> {
  await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'monitoring' } });
  for (const manifest of await readFolder('deploy/state-monitor')) await api.apply(manifest);
}

/** Creates a Secret in kube-system, or replaces its keys. */
export async function installSecret(
  api: Api,
  keys: Record<string, string>,
  name = 'vpsie-secret',
): Promise<void> {
  const data = { ...keys };
  for (const [key, value] of Object.entries(keys))
    data[key] = Buffer.from(value).toString('base64');
  const metadata = { namespace: 'kube-system', name };
  await api.apply({ apiVersion: 'v1', kind: 'Secret', metadata, data });
}
