// What the API server would add to a pod or a pod template that it has not seen yet.
import { POOL_LABEL } from '../gke-node-pools/drained-zones.js';
import type { KubeObject } from '../api/object.js';
import type { NodeGroup } from '../api/node-group.js';
import type { Labels, Quantities, RawNode, RawPodSpec, Toleration } from '../scheduling/objects.js';
import { isExtended } from '../scheduling/quantity.js';
import { moduleFor } from '../../providers/registry.js';
import type { Manifests } from './manifests.js';

interface PriorityClass extends KubeObject {
  value: number;
  globalDefault?: boolean;
}

interface RuntimeClass extends KubeObject {
  overhead?: { podFixed?: Quantities };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

const SANDBOX = 'sandbox.gke.io/runtime';
/** GKE installs this class itself, so manifests use it without defining it. */
const GVISOR: RuntimeClass = {
  metadata: { name: 'gvisor' },
  scheduling: {
    nodeSelector: { [SANDBOX]: 'gvisor' },
    tolerations: [{ key: SANDBOX, value: 'gvisor', effect: 'NoSchedule' }],
  },
};

export function isOnGke(manifests: Manifests): boolean {
  return (
    manifests.all<NodeGroup>('NodeGroup').some(({ spec }) => moduleFor(spec).name === 'gke') ||
    manifests.all<RawNode>('Node').some(({ metadata }) => metadata.labels?.[POOL_LABEL])
  );
}

/** GKE's ExtendedResourceToleration admission lets a pod that asks for GPUs or TPUs onto their nodes. */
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

export function withClasses(
  spec: RawPodSpec & { runtimeClassName?: string },
  manifests: Manifests,
): RawPodSpec {
  const priority = spec.priority ?? priorityOf(spec.priorityClassName, manifests);
  const { runtimeClassName = '' } = spec;
  const runtime =
    manifests.get<RuntimeClass>('RuntimeClass', runtimeClassName) ??
    (runtimeClassName === GVISOR.metadata.name && isOnGke(manifests) ? GVISOR : undefined);
  if (!runtime) return { ...spec, priority };
  return {
    ...spec,
    priority,
    overhead: spec.overhead ?? runtime.overhead?.podFixed,
    nodeSelector: { ...runtime.scheduling?.nodeSelector, ...spec.nodeSelector },
    tolerations: [...(spec.tolerations ?? []), ...(runtime.scheduling?.tolerations ?? [])],
  };
}

function priorityOf(className: string | undefined, manifests: Manifests): number | undefined {
  const found = className
    ? manifests.get<PriorityClass>('PriorityClass', className)
    : manifests.all<PriorityClass>('PriorityClass').find(({ globalDefault }) => globalDefault);
  if (className && !found && !className.startsWith('system-')) {
    manifests.notes.add(`The PriorityClass ${className} is not in the input; 0 is assumed.`);
  }
  return found?.value;
}
