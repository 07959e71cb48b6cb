// kube-scheduler spreads pods, so a tight plan comes true only if its nodes open together, with
// each pod nominated to its place.
import { compareText, groupBy } from '../collections.js';
import { countsTowardSize, type Machine } from '../fleet/machine.js';
import { Annotation } from '../api/names.js';
import { isHeld, isUsable, type Node } from '../scheduling/node.js';
import { needsNode, type Pod } from '../scheduling/pod.js';
import { replicaKey } from '../scheduling/untried.js';
import { SECOND } from '../time.js';
import { nodeOf, offeringOf } from '../forecast/expected-nodes.js';
import { simulateWorkloads, type World } from '../forecast/cluster-forecast.js';

export interface HoldRelease {
  /** Nominate every pod, then lift every hold. */
  open: { node: string; nominate: Pod[] }[];
  recheckAt?: number;
}

interface OpeningWorld extends World {
  /** The last `isRetry` by shape. Retrying 1,000 pods goes on long after the change that began it. */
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

/** A node change makes the scheduler retry pods, and a retry clears a nomination. */
const QUIET = 2 * SECOND;

/** The scheduler has tried a waiting pod again, and written down that it failed. */
export function isRetry(before: Pod | undefined, after: Pod | undefined): boolean {
  return Boolean(
    before && after && needsNode(before) && needsNode(after) && !after.nominatedNodeName,
  );
}

export function planHoldRelease(world: OpeningWorld): HoldRelease {
  const schedule = scheduleOf(world).sort((a, b) => compareText(a.node.name, b.node.name));
  const due = schedule.filter(({ at }) => at <= world.now);
  const later = schedule.map(({ at }) => at).filter((at) => at > world.now);
  const simulation = due.some(({ usable }) => usable) && simulateWorkloads(world).simulation;
  const open = due.map(({ node, usable }) => {
    const pods = usable && simulation ? [...(simulation.host(node.name)?.pods ?? [])] : [];
    return { node: node.name, nominate: pods.filter((p) => needsNode(p) && !p.nominatedNodeName) };
  });
  return { open, recheckAt: later.length > 0 ? Math.min(...later) : undefined };
}

/**
 * Swaps replicas so that those which the scheduler will retry first have the nodes that open first.
 *
 * @param lastTried Any number that grows with the time of the pod's last try.
 */
export function inRetryOrder(
  open: HoldRelease['open'],
  lastTried: (pod: Pod) => number,
): HoldRelease['open'] {
  const lastFirst = open
    .flatMap(({ nominate }) => nominate)
    .sort((first, second) => lastTried(second) - lastTried(first));
  const queues = groupBy(lastFirst, replicaKey);
  return open
    .map(({ node, nominate }) => ({
      node,
      nominate: nominate.map((pod) => queues.get(replicaKey(pod))?.pop() ?? pod),
    }))
    .map((opening) => ({ opening, first: Math.min(...opening.nominate.map(lastTried)) }))
    .sort((a, b) => a.first - b.first || 0)
    .map(({ opening }) => opening);
}

/** When each held node opens. One whose machine is leaving stays closed. */
function scheduleOf({ cluster, fleet, retriedAt }: OpeningWorld): Due[] {
  if (!cluster.nodes.some(isHeld)) return [];
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const members = fleet.machines
    .filter(({ state }) => state !== 'gone')
    .map((machine): Member => {
      const node = nodeOf(machine, nodes);
      const group = fleet.groups.find(({ key }) => key === machine.group);
      const usable = node && isUsable(node, group, group && offeringOf(machine, group));
      return { machine, node, usable: usable ?? false };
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

function scheduleOfPlan(members: Member[], retriedAt: OpeningWorld['retriedAt']): Due[] {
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
  // An unusable node is let go too in the end: what it waits for may be a DaemonSet, such as a
  // device plugin, that does not tolerate the hold.
  return held.map(({ node, usable }) => ({
    node,
    usable,
    at: usable ? together : deadlineOf(node),
  }));
}

function deadlineOf({ annotations }: Node): number {
  return Date.parse(annotations[Annotation.holdUntil] ?? '') || 0;
}
