// The cluster's one APIService for external metrics, which may be another provider's.
import { keyOf, type ObjectName } from '../../core/api/names.js';
import type { Condition, KubeObject } from '../../core/api/object.js';
import type { KubeClient } from '../kubernetes/client.js';
import { Resource } from '../kubernetes/paths.js';
import { API_SERVICE_NAME } from './routes.js';

export interface ApiService extends KubeObject {
  spec: { service?: ObjectName; caBundle?: string; insecureSkipTLSVerify?: boolean };
  status?: { conditions?: Condition[] };
}

export function readApiService(kube: KubeClient): Promise<ApiService | undefined> {
  return kube.get<ApiService>(Resource.apiServices, { name: API_SERVICE_NAME });
}

/** The Service that the APIService points at, unless it is ours. */
export function otherProviderOf(
  { metadata, spec }: ApiService,
  ours: ObjectName,
): string | undefined {
  if (!spec.service) return 'no Service';
  if (keyOf(spec.service) === keyOf(ours)) return undefined;
  const release = metadata.annotations?.['meta.helm.sh/release-name'];
  return `the Service ${keyOf(spec.service)}${release ? ` of the Helm release ${release}` : ''}`;
}
