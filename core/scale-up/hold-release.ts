// kube-scheduler spreads pods, so a tightly packed plan comes true only if its nodes are held
// (tainted) until all are usable, and then released together with each pod nominated to its node.
import { Annotation } from '../api/names.js';
import { groupBy, minBy, sortBy } from '../collections.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import { simulateWorkloads, type World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import { choiceOf } from '../forecast/option.js';
import { isHeld, isUsable, type Node } from '../scheduling/node.js';
import { needsNode, type Pod } from '../scheduling/pod.js';
import { isUnschedulable, replicaKey } from '../scheduling/untried.js';
import { SECOND } from '../time.js';

export interface HoldRelease {
  /** The nodes to release now. Nominate all of their pods before removing any hold. */
  release: { node: string; nominate: Pod[] }[];
  recheckAt?: number;
}

interface HoldReleaseWorld extends World {
  /** By pod class id, when the scheduler last retried such a pod. Retrying 1,000 pods takes seconds. */
  retriedAt?: Map<string, number>;
}

interface Member {
  machine: Machine;
  node?: Node;
  usable: boolean;
}

interface Due {
  node: Node;
  at: number;
  usable: boolean;
}

/** A node change makes the scheduler retry pods, which clears nominations, so we wait. */
const QUIET = 2 * SECOND;

/** Whether this update of a pending pod records another failed attempt to schedule it. */
export function isRetry(before: Pod | undefined, after: Pod | undefined): boolean {
  return Boolean(before && after && needsNode(before) && isUnschedulable(after));
}

export function planHoldRelease(world: HoldReleaseWorld): HoldRelease {
  const schedule = sortBy(scheduleOf(world), [({ node }) => node.name]);
  const due = schedule.filter(({ at }) => at <= world.now);
  const later = schedule.filter(({ at }) => at > world.now);
  const forecast = due.some(({ usable }) => usable) ? simulateWorkloads(world) : undefined;
  const release = due.map(({ node, usable }) => {
    const pods = usable ? [...(forecast?.simulation.node(node.name)?.pods ?? [])] : [];
    return { node: node.name, nominate: pods.filter(isUnschedulable) };
  });
  return { release, recheckAt: minBy(later, ({ at }) => at)?.at };
}

/**
 * Swaps replicas so that the pods which the scheduler will retry first get the nodes that are
 * released first.
 *
 * @param lastTried Any number that grows with the time of the pod's last attempt.
 */
export function inRetryOrder(
  release: HoldRelease['release'],
  lastTried: (pod: Pod) => number,
): HoldRelease['release'] {
  const lastFirst = release
    .flatMap(({ nominate }) => nominate)
    .sort((first, second) => lastTried(second) - lastTried(first));
  const queues = groupBy(lastFirst, replicaKey);
  const swapped = release.map(({ node, nominate }) => ({
    node,
    nominate: nominate.map((pod) => queues.get(replicaKey(pod))?.pop() ?? pod),
  }));
  return sortBy(swapped, [({ nominate }) => Math.min(...nominate.map(lastTried))]);
}

/** When each held node is due for release. One whose machine is leaving is never released. */
function scheduleOf({ cluster, fleet, retriedAt }: HoldReleaseWorld): Due[] {
  if (!cluster.nodes.some(isHeld)) return [];
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const members = fleet.machines
    .filter(({ state }) => state !== 'gone')
    .map((machine): Member => {
      const node = nodeOf(machine, nodes);
      const group = fleet.groups.find(({ key }) => key === machine.group);
      const offering = group && choiceOf(machine, group).offering;
      return { machine, node, usable: node !== undefined && isUsable(node, group, offering) };
    });
  const owned = new Set(members.map(({ node }) => node));
  const orphans = cluster.nodes.filter((node) => isHeld(node) && !owned.has(node));
  const plans = groupBy(
    members.filter(({ machine }) => countsTowardSize(machine)),
    ({ machine }) => machine.grant?.plan ?? machine.key,
  );
  return [
    ...orphans.map((node) => ({ node, at: 0, usable: false })),
    ...[...plans.values()].flatMap((plan) => scheduleOfPlan(plan, retriedAt)),
  ];
}

function scheduleOfPlan(members: Member[], retriedAt: HoldReleaseWorld['retriedAt']): Due[] {
  const held = members.flatMap(({ node, usable }) =>
    node && isHeld(node) ? { node, usable } : [],
  );
  const changes = members.flatMap(({ node, machine }) => [
    node?.createdAt ?? 0,
    node?.readySince ?? 0,
    machine.readyAt ?? 0,
    ...(machine.grant?.pods ?? []).map(({ shape }) => retriedAt?.get(shape) ?? 0),
  ]);
  const deadlines = held.filter(({ usable }) => usable).map(({ node }) => deadlineOf(node));
  const together = members.every(({ usable }) => usable)
    ? Math.min(Math.max(...new Set(changes)) + QUIET, Math.max(...deadlines))
    : Math.min(...deadlines);
  // An unusable node is also released at its deadline, because it may be waiting for a DaemonSet,
  // such as a device plugin, that does not tolerate the hold.
  return held.map(({ node, usable }) => ({
    node,
    usable,
    at: usable ? together : deadlineOf(node),
  }));
}

function deadlineOf({ annotations }: Node): number {
  return Date.parse(annotations[Annotation.holdUntil] ?? '') || 0;
}
