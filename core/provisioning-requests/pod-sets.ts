// The pods that a request asks room for, as the API server would store them.
import { Label } from '../api/names.js';
import { copyOf } from '../collections.js';
import { messageOf } from '../errors.js';
import type { RawPod, RawPodSpec, RawPodTemplate } from '../scheduling/objects.js';
import { toPod, type Pod } from '../scheduling/pod.js';
import { ShapeInterner } from '../scheduling/shape.js';
import {
  withoutEphemeralVolumes,
  withPodDefaults,
  type LimitRange,
} from '../scheduling/templates.js';
import { shortened } from '../text.js';
import { cannotCreatePods, type ProvisioningRequest, type RequestProblem } from './resource.js';

export interface PodSet {
  pod: RawPod;
  count: number;
}

/** Finds a PodTemplate of the request's namespace by name. */
export type TemplateFinder = (name: string) => RawPodTemplate | undefined;

/** With a problem, there are no pod sets. */
export function readPodSets(
  { metadata, spec }: ProvisioningRequest,
  findTemplate: TemplateFinder,
  limitRanges: LimitRange[],
): { podSets: PodSet[]; problem?: RequestProblem } {
  const podSets: PodSet[] = [];
  for (const [index, { podTemplateRef, count }] of spec.podSets.entries()) {
    const { name = '' } = podTemplateRef;
    const subject = `spec.podSets[${index}] names the PodTemplate "${shortened(name)}"`;
    try {
      const template = findTemplate(name);
      if (!template) {
        const message = `${subject}, which is not in the namespace ${metadata.namespace}.`;
        return { podSets: [], problem: cannotCreatePods(message) };
      }
      const pod = withPodDefaults(podOf(template, metadata, index), limitRanges);
      toPod(pod);
      podSets.push({ pod, count });
    } catch (error) {
      const message = `${subject}, which cannot be read: ${messageOf(error)}`;
      return { podSets: [], problem: cannotCreatePods(message) };
    }
  }
  return { podSets };
}

/** As many placeholder pods of the set as are asked for. They exist only in the simulation. */
export function placeholdersOf({ pod }: PodSet, count: number): Pod[] {
  const interner = new ShapeInterner();
  const model = toPod(pod, interner);
  return Array.from({ length: count }, (_, index) => {
    const name = `${model.name}-${index}`;
    // Each pod gets its own claims from a claim template, and those follow from the pod's name.
    if (pod.spec?.resourceClaims?.length) {
      return toPod({ ...pod, metadata: { ...pod.metadata, name } }, interner);
    }
    const key = `${model.key}-${index}`;
    return copyOf(model, { name, key, uid: key });
  });
}

/** Only labels are taken from the metadata, since an owner or an annotation could change how we treat a pod. */
function podOf(
  { metadata, spec = {} }: RawPodTemplate,
  { namespace, name }: ProvisioningRequest['metadata'],
  index: number,
): RawPod {
  // No real pod can have a name with a colon.
  const own = { namespace, name: `${name}:${index}`, labels: metadata?.labels };
  return { metadata: own, spec: schedulable(spec) };
}

function schedulable({ nodeName, ...spec }: RawPodSpec): RawPodSpec {
  return {
    ...withoutEphemeralVolumes(spec),
    nodeSelector: nodeName
      ? { ...spec.nodeSelector, [Label.hostname]: nodeName }
      : spec.nodeSelector,
    // Nothing checks the priority in a template, so it cannot be used to go before real pods.
    priority: Math.min(spec.priority ?? 0, 0),
    schedulingGates: undefined,
  };
}
