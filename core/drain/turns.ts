// Nodes that one replacement takes over are cordoned together, but drained in turn.
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { drainsAtOnce } from '../scale-down/budgets.js';
import { isLeftToFinish } from '../scale-down/protection.js';
import type { DrainSettings } from '../scale-down/settings.js';
import { PodClasses } from '../scheduling/pod-class.js';
import { isMovable, type Pod } from '../scheduling/pod.js';
import { toleratesDrain } from './drained-pods.js';

export function hasTurn(
  drain: World & { machine: Machine; group?: Group; settings: DrainSettings },
): boolean {
  const { cluster, fleet, machine, group, settings } = drain;
  const { replacements = [] } = machine.retirement ?? {};
  if (!group || replacements.length === 0) return true;
  const podsOn = ({ nodeName }: Machine): Pod[] =>
    cluster.pods.filter((pod) => pod.nodeName === nodeName && isMovable(pod));
  const undrained = fleet.machines.filter(
    (one) =>
      one.state === 'leaving' &&
      one.retirement?.replacements?.includes(replacements[0]!) &&
      podsOn(one).length > 0,
  );
  // The scheduler prefers an empty node, so the pods that it was bought for must reach it first.
  const boughtFor = fleet.machines
    .filter(({ key }) => replacements.includes(key))
    .flatMap(({ grant }) => grant?.pods?.map(({ shape }) => shape) ?? []);
  const podClasses = new PodClasses(cluster);
  const mustGoFirst = (pod: Pod): boolean =>
    boughtFor.includes(podClasses.of(pod).id) &&
    !isLeftToFinish(pod, settings) &&
    !toleratesDrain(pod);
  const first = undrained.filter((one) => podsOn(one).some(mustGoFirst));
  const due = first.length > 0 ? first : undrained;
  if (first.length > 0 && !first.some(({ key }) => key === machine.key)) return false;
  const ahead = due.filter((one) => one.group === group.key && one.key < machine.key);
  const members = fleet.machines.filter((one) => one.group === group.key);
  return ahead.length < drainsAtOnce(group.spec, members);
}
