// Whether a pod template has changed in a way that matters to scheduling.
import { pick } from '../collections.js';
import type { RawContainer, RawPod, RawPodSpec, RawPodTemplate } from '../scheduling/objects.js';
import { toPod } from '../scheduling/pod.js';
import { toResources, type Resources } from '../scheduling/quantity.js';
import { toShape } from '../scheduling/shape.js';
import { isRecord } from './document.js';

/** The Vertical Pod Autoscaler puts this on a pod whose requests it has set. */
const VPA_UPDATES = 'vpaUpdates';
const RESIZABLE = ['cpu', 'memory'];

/** Labels count only if they are among `selectedKeys`, which some pod's rules select by. */
export function templatesDiffer(
  first: RawPodTemplate,
  second: RawPodTemplate,
  selectedKeys: string[],
): boolean {
  const [one, other] = [first, second].map(({ metadata, spec = {} }) => ({
    ...rulesOf(spec),
    labels: pick(metadata?.labels ?? {}, selectedKeys),
    requests: toShape({ metadata: { name: '' }, spec }).requests,
  }));
  return !isWithin(one, other) || !isWithin(other, one);
}

/**
 * For a pod whose own template is not known. Admission adds containers, requests and rules, so only
 * what the template has and the pod lacks shows a change.
 */
export function asksForMore({ spec = {} }: RawPodTemplate, pod: RawPod): boolean {
  const rules = rulesOf(spec);
  // A DaemonSet replaces the required node affinity with the name of the pod's node.
  if (toPod(pod).daemon) rules.requiredNodes = undefined;
  return !isWithin(rules, rulesOf(pod.spec ?? {})) || requestGaps(spec, pod).some((gap) => gap > 0);
}

/** Either an edit lowered a request, or admission raised it. */
export function asksForLess({ spec = {} }: RawPodTemplate, pod: RawPod): boolean {
  return requestGaps(spec, pod).some((gap) => gap < 0);
}

export function wasResized(pod: RawPod): boolean {
  const { metadata, status } = pod;
  if (metadata.annotations?.[VPA_UPDATES] !== undefined) return true;
  if (status?.conditions?.some(({ type }) => type.startsWith('PodResize'))) return true;
  return (metadata.generation ?? 1) > 1 && toPod(pod).wasEdited;
}

/** For each request that the template states, by how much it exceeds the pod's. */
function requestGaps(spec: RawPodSpec, pod: RawPod): number[] {
  const ignored = wasResized(pod) ? RESIZABLE : [];
  const gaps = (wanted: RawContainer, actual: RawContainer | undefined): number[] => {
    const held = statedRequests(actual);
    return Object.entries(statedRequests(wanted))
      .filter(([resource]) => !actual || !ignored.includes(resource))
      .map(([resource, amount]) => amount - (held[resource] ?? 0));
  };
  const running = new Map(containersOf(pod.spec).map((each) => [each.name, each]));
  const ofContainers = containersOf(spec).flatMap((each) => gaps(each, running.get(each.name)));
  return [...ofContainers, ...gaps(spec, pod.spec)];
}

function statedRequests({ resources }: RawContainer = {}): Resources {
  return toResources({ ...resources?.limits, ...resources?.requests });
}

export function containersOf(spec: RawPodSpec = {}): RawContainer[] {
  return [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
}

/** All but the requests, with the defaults that the API server may have spelt out. */
function rulesOf(spec: RawPodSpec & { runtimeClassName?: string }): Record<string, unknown> {
  const { nodeAffinity, ...betweenPods } = spec.affinity ?? {};
  const { hostPorts, tolerations } = toShape({ metadata: { name: '' }, spec });
  return {
    ...pick(spec, ['nodeName', 'nodeSelector', 'priorityClassName', 'runtimeClassName']),
    ...pick(spec, ['topologySpreadConstraints', 'resourceClaims']),
    ...betweenPods,
    requiredNodes: nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    preferredNodes: nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution,
    hostPorts,
    tolerations: tolerations.map((each) => ({ ...each, operator: each.operator || 'Equal' })),
    volumes: spec.volumes?.map(({ persistentVolumeClaim, ephemeral }) => ({
      claim: persistentVolumeClaim?.claimName,
      ephemeralClass: ephemeral && (ephemeral.volumeClaimTemplate?.spec?.storageClassName ?? true),
    })),
  };
}

/** Whether `whole` has all that `part` states, in any order. An empty value states nothing. */
function isWithin(part: unknown, whole: unknown): boolean {
  if (isRecord(part)) {
    const fields = isRecord(whole) ? whole : {};
    return Object.entries(part).every(([key, value]) => isWithin(value, fields[key]));
  }
  if (!Array.isArray(part)) return !part || part === whole;
  const items: unknown[] = Array.isArray(whole) ? whole : [];
  // A shorter list of values is a different rule, and not a part of the longer one.
  if (typeof part[0] === 'string') return String(part.toSorted()) === String(items.toSorted());
  // Lists are mostly in the same order, which is tried first to keep long ones quick.
  return part.every(
    (item, index) => isWithin(item, items[index]) || items.some((each) => isWithin(item, each)),
  );
}
