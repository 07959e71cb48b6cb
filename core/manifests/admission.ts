// What the API server would add to a pod or a pod template that it has not seen yet.
import type { KubeObject } from '../resources/object.js';
import type { Labels, Quantities, RawPodSpec, Toleration } from '../scheduling/objects.js';
import type { Manifests } from './manifests.js';

interface PriorityClass extends KubeObject {
  value: number;
  globalDefault?: boolean;
}

interface RuntimeClass extends KubeObject {
  overhead?: { podFixed?: Quantities };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

export function withClasses(
  spec: RawPodSpec & { runtimeClassName?: string },
  manifests: Manifests,
): RawPodSpec {
  const priority = spec.priority ?? priorityOf(spec.priorityClassName, manifests);
  const runtime = manifests.get<RuntimeClass>('RuntimeClass', spec.runtimeClassName ?? '');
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
