// Pods that exist come before pods that are expected, so room is not held under a cap that they need.
import { findCondition } from '../../api/conditions.js';
import { maxBy } from '../../collections.js';
import { allowedOfferings, type Group } from '../../fleet/group.js';
import { blockingCap, capsOf } from '../../forecast/caps.js';
import type { World } from '../../forecast/cluster-forecast.js';
import { isExpendable, needsNode } from '../../scheduling/pod.js';
import { SECOND } from '../../time.js';

interface GivingWay {
  /** The groups that may hold no room now. */
  groups: Group[];
  /** When a group that the cluster's caps keep from buying for the newest pod will have said so. */
  recheckAt: number;
}

const REPORTED_WITHIN = 10 * SECOND;

export function givingWay(world: World): GivingWay {
  const { cluster, fleet, now } = world;
  const pending = cluster.pods.filter((pod) => needsNode(pod) && !isExpendable(pod));
  const newest = maxBy(pending, ({ unschedulableAt }) => unschedulableAt!);
  if (!newest) return { groups: [], recheckAt: Infinity };
  const reportedAt = newest.unschedulableAt! + REPORTED_WITHIN;
  const hasCaps = Object.values(fleet.limits).some((limit) => limit !== undefined);
  return {
    groups: underReachedCaps(world),
    recheckAt: hasCaps && reportedAt > now ? reportedAt : Infinity,
  };
}

/** A group's own cap concerns that group, and a cap of the cluster concerns them all. */
function underReachedCaps({ cluster, fleet }: World): Group[] {
  const blocked = fleet.groups.filter(isAtLimit);
  if (blocked.length === 0) return [];
  const ours = new Set(fleet.machines.map(({ nodeName }) => nodeName));
  const foreign = cluster.nodes.filter(({ name }) => !ours.has(name));
  // Giving up room does not help a group that is pinned, or at its share of Spot.
  const caps = capsOf({ ...fleet, groups: blocked }, foreign).filter(
    ({ measure, pin }) => measure !== 'spot' && !pin,
  );
  const reached = blocked.flatMap((group) =>
    allowedOfferings(group).flatMap((offering) => blockingCap(caps, { group, offering }) ?? []),
  );
  const owners = new Set(reached.map(({ group }) => group));
  return fleet.groups.filter(({ key }) => owners.has(key) || owners.has(undefined));
}

/** Only a plan can tell whether a group would buy more, so this reads what the last one found. */
function isAtLimit({ status }: Group): boolean {
  const condition = findCondition(status.conditions, 'ScaleUpBlocked');
  return condition?.status === 'True' && condition.reason === 'CapacityLimitReached';
}
