// What the API server would add to a pod or a pod template that it has not seen yet.
import type { KubeObject } from '../api/object.js';
import type { NodeGroup } from '../api/node-group.js';
import type { RawPodSpec, RuntimeClass } from '../scheduling/objects.js';
import type { ProviderAdmission } from '../../providers/provider.js';
import { moduleFor, PROVIDERS } from '../../providers/registry.js';
import type { Manifests } from './manifests.js';

interface PriorityClass extends KubeObject {
  value: number;
  globalDefault?: boolean;
}

/** What the cluster's provider adds to Kubernetes' own admission, if the input shows one. */
export function providerAdmission(manifests: Manifests): ProviderAdmission | undefined {
  const modules = manifests.all<NodeGroup>('NodeGroup').map(({ spec }) => moduleFor(spec));
  const hasNodeWith = (label: string): boolean =>
    manifests.all('Node').some(({ metadata }) => metadata.labels?.[label]);
  return PROVIDERS.find(
    (module) =>
      module.admission && (modules.includes(module) || hasNodeWith(module.admission.nodeLabel)),
  )?.admission;
}

export function withClasses(
  spec: RawPodSpec & { runtimeClassName?: string },
  manifests: Manifests,
  provider: ProviderAdmission | undefined,
): RawPodSpec {
  const priority = spec.priority ?? priorityOf(spec.priorityClassName, manifests);
  const { runtimeClassName = '' } = spec;
  const runtime =
    manifests.get<RuntimeClass>('RuntimeClass', runtimeClassName) ??
    provider?.runtimeClasses.find(({ metadata }) => metadata.name === runtimeClassName);
  if (runtimeClassName && !runtime) {
    manifests.notes.add(
      `The RuntimeClass ${runtimeClassName} is not in the input; no overhead or node selector is assumed.`,
    );
  }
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
