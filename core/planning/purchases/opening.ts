// kube-scheduler spreads pods, so a tight plan comes true only if its nodes open together, with
// each pod nominated to its place.
import { compareText, groupBy } from '../../collections.js';
import { countsTowardSize, type Machine } from '../../fleet/machine.js';
import { Annotation } from '../../resources/names.js';
import { isHeld, isUsable, type Node } from '../../scheduling/node.js';
import { needsNode, type Pod } from '../../scheduling/pod.js';
import { SECOND } from '../../time.js';
import { nodeOf, offeringOf } from './berths.js';
import { simulateWorkloads, type World } from './outlook.js';

export interface Openings {
  /** Nominate every pod, then lift every hold. */
  open: { node: string; nominate: Pod[] }[];
  recheckAt?: number;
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

export function planOpenings(world: World): Openings {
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

/** When each held node opens. One whose machine is leaving stays closed. */
function scheduleOf({ cluster, fleet }: World): Due[] {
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
    ...[...plans.values()].flatMap(scheduleOfPlan),
  ];
}

function scheduleOfPlan(members: Member[]): Due[] {
  const held = members.flatMap(({ node, usable }) =>
    node && isHeld(node) ? { node, usable } : [],
  );
  const changes = members.flatMap(({ node, machine }) => [
    node?.createdAt ?? 0,
    node?.readySince ?? 0,
    machine.readyAt ?? 0,
  ]);
  const together = Math.min(
    members.every(({ usable }) => usable) ? Math.max(...changes) + QUIET : Infinity,
    ...held.filter(({ usable }) => usable).map(({ node }) => deadlineOf(node)),
  );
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
