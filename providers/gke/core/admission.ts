// What GKE's API server does to a pod beyond what Kubernetes does.
import type { RawPodSpec, RuntimeClass } from '../../../core/scheduling/objects.js';
import { isExtended } from '../../../core/scheduling/quantity.js';

const SANDBOX = 'sandbox.gke.io/runtime';
export const GVISOR: RuntimeClass = {
  metadata: { name: 'gvisor' },
  scheduling: {
    nodeSelector: { [SANDBOX]: 'gvisor' },
    tolerations: [{ key: SANDBOX, value: 'gvisor', effect: 'NoSchedule' }],
  },
};

/** ExtendedResourceToleration lets a pod that asks for GPUs or TPUs onto their nodes. */
export function withResourceTolerations(spec: RawPodSpec): RawPodSpec {
  const requested = [...(spec.containers ?? []), ...(spec.initContainers ?? [])].flatMap(
    ({ resources }) => Object.keys({ ...resources?.limits, ...resources?.requests }),
  );
  const added = [...new Set(requested.filter(isExtended))]
    .sort()
    .map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
  return added.length > 0
    ? { ...spec, tolerations: [...(spec.tolerations ?? []), ...added] }
    : spec;
}
