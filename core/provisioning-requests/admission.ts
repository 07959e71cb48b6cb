// What the API server adds to a pod and not to a PodTemplate, beside the defaults of its resources.
import { moduleFor } from '../../providers/registry.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import type { RawPodSpec, RawPodTemplate, RuntimeClass } from '../scheduling/objects.js';

/** The template with its RuntimeClass applied, and with what the groups' provider adds, such as a GPU toleration. */
export function admitted(
  template: RawPodTemplate,
  runtimeClasses: RuntimeClass[],
  groups: { spec: NodeGroupSpec }[],
): RawPodTemplate {
  const provider = groups.map(({ spec }) => moduleFor(spec).admission).find(Boolean);
  const known = [...runtimeClasses, ...(provider?.runtimeClasses ?? [])];
  const spec = withRuntimeClass(template.spec ?? {}, known);
  return { ...template, spec: provider?.admit(spec) ?? spec };
}

function withRuntimeClass(
  spec: RawPodSpec & { runtimeClassName?: string },
  known: RuntimeClass[],
): RawPodSpec {
  const runtime = known.find(({ metadata }) => metadata.name === spec.runtimeClassName);
  if (!runtime) return spec;
  const { nodeSelector, tolerations = [] } = runtime.scheduling ?? {};
  return {
    ...spec,
    overhead: spec.overhead ?? runtime.overhead?.podFixed,
    nodeSelector: { ...nodeSelector, ...spec.nodeSelector },
    tolerations: [...(spec.tolerations ?? []), ...tolerations],
  };
}
