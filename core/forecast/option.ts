// The machines that could be bought, and the order in which they are preferred.
import { groupBy, sortBy, sumOf } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { answersTo } from '../fleet/offering.js';
import type { Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Backoff } from './backoff.js';
import type { Choice } from './caps.js';

/** A machine that a group could buy. */
export interface Option extends Choice {
  /** The node that it would become, less its DaemonSets' requests. It is in no simulation. */
  emptyNode: SimulatedNode;
  daemons: Pod[];
  /** Its latest back-off, which may have ended. */
  lastBackoff?: Backoff;
  /** Set on an on-demand option of a group that prefers spot. */
  fallback?: Fallback;
  /** A GcpGkeNodePool is draining the pool that it would join. */
  isDrained?: boolean;
  /** The pod classes that did not run on it after a purchase, and until when each is ruled out. */
  unhelpful: ReadonlyMap<string, number>;
}

interface Fallback {
  /** The failed rounds to rank it by, so that it stays behind spot options that have failed. */
  rounds: number;
  /** Spot nodes in back-off. With fallback off, pods that fit one of these wait for it. */
  awaitedSpot: SimulatedNode[];
}

/** A machine to buy. Its node is in the simulation, with its pods on it. */
export interface Purchase extends Choice {
  simNode: SimulatedNode;
}

/** What the machine was bought as. A size that has left the catalogue is read from its record. */
export function choiceOf(machine: Machine, group: Group): Choice {
  const { offering: id, zone, cpu, memoryMB, monthlyPrice } = machine;
  const sizes = group.catalogue.filter((offering) => answersTo(offering, id));
  const listed = sizes.find((offering) => offering.zone === zone) ?? sizes[0];
  const allocatable = { cpu: String(cpu), memory: `${memoryMB}Mi` };
  const { machineType, spot } = machine.grant ?? {};
  const recorded = { id, machineType, spot, cpu, memoryMB, monthlyPrice, allocatable };
  return { group, offering: { ...recorded, ...listed, zone } };
}

/** Whether the group buys for pods. A group with scale-up turned off still keeps its minimum. */
export function growsOnDemand({ group }: { group: Group }): boolean {
  return group.spec.scaleUpPolicy?.enabled !== false;
}

/** Options that have not failed lately come first, then groups by priority, then spot. */
export function tiersOf(options: Option[]): Option[][] {
  const criteria = [
    ({ lastBackoff, fallback }: Option) =>
      Math.max(lastBackoff?.rounds ?? 0, fallback?.rounds ?? 0),
    ({ group }: Option) => -(group.spec.priority ?? 0),
    ({ fallback }: Option) => (fallback ? 1 : 0),
  ];
  const rankOf = (option: Option): string => criteria.map((rank) => rank(option)).join();
  return [...groupBy(sortBy(options, criteria), rankOf).values()];
}

/** The monthly price of them all, rounded so that equal sums compare as equal. */
export function costOf(purchases: Choice[]): number {
  return Math.round(sumOf(purchases, ({ offering }) => offering.monthlyPrice) * 1e6) / 1e6;
}
