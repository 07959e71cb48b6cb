// NodeGroups that are made for pending pods which no group suits.
import { uniqBy } from '../collections.js';
import { digest } from '../digest.js';
import type { Unschedulable } from '../scale-up/plan-purchases.js';
import type { GroupDefaults } from '../api/autoscaler-config.js';
import { API_VERSION, keyOf, Label } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { Taint } from '../api/object.js';
import type { Pod } from '../scheduling/pod.js';

/** Anyone who may create pods can invent selectors, and each group may buy machines. */
export const MOST_DYNAMIC_GROUPS = 20;

/** No group is made for a pod whose own group is full, paused or too small, as that limit is meant. */
const UNSUITED = ['NoNodeGroup', 'NodeSelector', 'Taint'];
/** Kubernetes, the provider or we give these their meaning, so they are never copied from a pod to a group. */
const SYSTEM_KEY = /^([^/]*[.])?(kubernetes[.]io|k8s[.]io|vpsie[.]com)[/]|^CriticalAddonsOnly$/;

/** One group for each mix of selector and tolerations, unless it exists. Names are repeatable. */
export function proposeGroups(
  unschedulable: Unschedulable[],
  existing: NodeGroup[],
  defaults: GroupDefaults,
): NodeGroup[] {
  const keyOfGroup = ({ metadata }: NodeGroup): string => keyOf(metadata);
  const taken = new Set(existing.map(keyOfGroup));
  const unsuited = unschedulable.filter(({ code }) => UNSUITED.includes(code));
  const groups = unsuited.map(({ pod }) => groupFor(pod, defaults));
  return uniqBy(groups, keyOfGroup).filter((group) => !taken.has(keyOfGroup(group)));
}

export function roomForGroups(existing: NodeGroup[]): number {
  const dynamic = existing.filter(({ metadata }) => metadata.labels?.[Label.dynamic] === 'true');
  return Math.max(MOST_DYNAMIC_GROUPS - dynamic.length, 0);
}

/** What it leaves out comes from nodeGroupDefaults, as for any group. */
function groupFor(pod: Pod, defaults: GroupDefaults): NodeGroup {
  const selector = Object.entries(pod.shape.nodeSelector ?? {});
  const labels = Object.fromEntries(selector.filter(([key]) => !SYSTEM_KEY.test(key)));
  const taints = taintsFor(pod, defaults.taints ?? []);
  const { minNodes = 1, maxNodes = Math.max(minNodes, 10) } = defaults;
  const name = `auto-${digest(JSON.stringify([labels, taints])).slice(0, 10)}`;
  const namespace = defaults.namespace || 'kube-system';
  const marks: Record<string, string> = { [Label.managed]: 'true', [Label.dynamic]: 'true' };
  return {
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { namespace, name, labels: marks } as NodeGroup['metadata'],
    spec: {
      minNodes,
      maxNodes,
      labels,
      ...(taints.length > 0 && { taints }),
      notes: defaults.notes ?? `Made for the pod ${pod.key}`,
    },
  };
}

/** NoExecute is often tolerated for some seconds only, and would evict the pod over and over. */
function taintsFor({ shape }: Pod, defaults: Taint[]): Taint[] {
  const tolerated = shape.tolerations.flatMap(({ key, value, effect }) =>
    key && !SYSTEM_KEY.test(key) && effect !== 'NoExecute'
      ? { key, ...(value && { value }), effect: effect || 'NoSchedule' }
      : [],
  );
  if (tolerated.length === 0) return [];
  const all = new Map([...defaults, ...tolerated].map((one) => [`${one.key}:${one.effect}`, one]));
  return [...all.keys()].sort().flatMap((id) => all.get(id) ?? []);
}
