import type { Api } from './api.js';
import { readFolder } from './manifests.js';

/** The namespace `monitoring`, its pods' service account, and the worker's rights in it. */
export async function installMonitoring(api: Api): Promise<void> {
  await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'monitoring' } });
  for (const manifest of await readFolder('deploy/state-monitor')) await api.apply(manifest);
}
