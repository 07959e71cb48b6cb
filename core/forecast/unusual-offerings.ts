// A group that may buy anything should not get a GPU, an Arm or a huge machine by chance. Such
// offerings are considered only for the pods that none of the group's usual ones could run.
import { groupBy, sortBy } from '../collections.js';
import { headroomPods } from '../demand/headroom.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Group } from '../fleet/group.js';
import type { Offering } from '../fleet/offering.js';
import type { Cluster } from '../scheduling/cluster.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { isMovable, toPod, type Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import type { Option } from './option.js';

/**
 * The options of the usual offerings, and for each class of pod that fits none, of the least
 * unusual ones that it fits. The others are never built, which keeps a large catalogue cheap.
 */
export function neededOptions(
  offerings: Offering[],
  toOption: (offering: Offering) => Option,
  podClasses: () => PodClass[],
): Option[] {
  const byLevel = groupBy(offerings, ({ onlyIfNeeded = 0 }) => onlyIfNeeded);
  const options = (byLevel.get(0) ?? []).map(toOption);
  byLevel.delete(0);
  if (byLevel.size === 0) return options;
  const lacksHost = (podClass: PodClass): boolean =>
    !options.some(({ emptyNode }) => couldHost(podClass, emptyNode));
  let needy = podClasses();
  for (const [, level] of sortBy(byLevel, [([surprises]) => surprises])) {
    needy = needy.filter(lacksHost);
    if (needy.length === 0) break;
    for (const option of level.map(toOption)) {
      const served = needy.filter((podClass) => couldHost(podClass, option.emptyNode));
      if (served.length > 0)
        options.push({ ...option, onlyFor: new Set(served.map(({ id }) => id)) });
    }
  }
  return options;
}

/** The pods that the group may have to buy for. */
export function podsThatMayAsk(group: Group, world: { cluster: Cluster; fleet: Fleet }): Pod[] {
  const { machines, provisioning } = world.fleet;
  const nodes = new Set(machines.flatMap((one) => (one.group === group.key ? one.nodeName : [])));
  return [
    ...world.cluster.pods.filter(
      (pod) => (!pod.nodeName || nodes.has(pod.nodeName)) && isMovable(pod),
    ),
    ...(provisioning?.requests ?? []).flatMap(({ podSets }) =>
      podSets.map(({ pod }) => toPod(pod)),
    ),
    ...(group.spec.headroom ? headroomPods(group, []) : []),
  ];
}
