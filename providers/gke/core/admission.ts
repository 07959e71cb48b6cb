// What GKE's API server does to a pod beyond what Kubernetes does.
import type { RawPodSpec, RuntimeClass } from '../../../core/scheduling/objects.js';
import { isExtended } from '../../../core/scheduling/quantity.js';

const SANDBOX = 'sandbox.gke.io/runtime';
const COMPUTE_CLASS = 'cloud.google.com/compute-class';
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

/** GKE lets a pod that selects a ComputeClass onto the nodes that are tainted for that class. */
export function withClassToleration(spec: RawPodSpec): RawPodSpec {
  const value = spec.nodeSelector?.[COMPUTE_CLASS];
  if (value === undefined) return spec;
  const added = { key: COMPUTE_CLASS, value, effect: 'NoSchedule' };
  return { ...spec, tolerations: [...(spec.tolerations ?? []), added] };
}
