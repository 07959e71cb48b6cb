// What GKE's API server does to a pod beyond what Kubernetes does.
import type { RawPodSpec, RuntimeClass } from '../../../core/scheduling/objects.js';
import { isExtended } from '../../../core/scheduling/quantity.js';

const SANDBOX = 'sandbox.gke.io/runtime';
const COMPUTE_CLASS = 'cloud.google.com/compute-class';
const ARCH = 'kubernetes.io/arch';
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

/** GKE lets a pod onto Arm nodes if its selector or its required affinity names that architecture. */
export function withArmToleration(spec: RawPodSpec): RawPodSpec {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const namesArm =
    spec.nodeSelector?.[ARCH] === 'arm64' ||
    (required?.nodeSelectorTerms ?? [])
      .flatMap(({ matchExpressions = [] }) => matchExpressions)
      .some(
        ({ key, operator, values }) =>
          key === ARCH && operator === 'In' && values?.includes('arm64'),
      );
  if (!namesArm) return spec;
  const added = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
  return { ...spec, tolerations: [...(spec.tolerations ?? []), added] };
}

/** GKE lets a pod that selects a ComputeClass onto the nodes that are tainted for that class. */
export function withClassToleration(spec: RawPodSpec): RawPodSpec {
  const value = spec.nodeSelector?.[COMPUTE_CLASS];
  if (value === undefined) return spec;
  const added = { key: COMPUTE_CLASS, value, effect: 'NoSchedule' };
  return { ...spec, tolerations: [...(spec.tolerations ?? []), added] };
}
