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
  /** What the failures of other offerings, and its own, say about it. */
  shortage?: Shortage;
  /** Set on an on-demand option of a group that prefers spot. */
  fallback?: Fallback;
  /** A GcpGkeNodePool is draining the pool that it would join. */
  isDrained?: boolean;
  /** Set on an unusual offering: the ids of the pod classes that it may be bought for. */
  onlyFor?: ReadonlySet<string>;
  /** The pod classes that did not run on it after a purchase, and until when each is ruled out. */
  unhelpful: ReadonlyMap<string, number>;
}

/** How much the failed purchases count against one option. */
export interface Shortage {
  /** It is a Spot offering, and pods have waited for Spot long enough. */
  isSpotOut: boolean;
  /** Once pods have waited long enough, the failed rounds in its family plus those in its zone. */
  relatedRounds: number;
  /** The failed rounds to avoid even before then, among options that rank the same otherwise. */
  nearbyRounds: number;
  /** It is not bought merely to save money until then. Absent once that time has passed. */
  noSavingsUntil?: number;
}

interface Fallback {
  /** With fallback off, the worst `failureRank` of the spot options, so that it stays behind them. */
  rank?: number[];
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
  const { machineType, spot } = machine.grant ?? {};
  if (listed && listed.zone === zone && listed.machineType === machineType && listed.spot === spot)
    return { group, offering: listed };
  const allocatable = { cpu: String(cpu), memory: `${memoryMB}Mi` };
  const recorded = { id, machineType, spot, cpu, memoryMB, monthlyPrice, allocatable };
  return { group, offering: { ...recorded, ...listed, zone } };
}

/** Whether the group buys for pods. A group with scale-up turned off still keeps its minimum. */
export function growsOnDemand({ group }: { group: Group }): boolean {
  return group.spec.scaleUpPolicy?.enabled !== false;
}

/** How likely buying the option is to fail, as scores to sort by. All are 0 if nothing has failed. */
export function failureRank({ shortage, lastBackoff, fallback }: Option): number[] {
  const own = [shortage?.isSpotOut ? 1 : 0, shortage?.relatedRounds ?? 0, lastBackoff?.rounds ?? 0];
  return own.map((score, at) => Math.max(score, fallback?.rank?.[at] ?? 0));
}

/** Options that are least likely to fail come first, then groups by priority, then spot. */
export function tiersOf(options: Option[]): Option[][] {
  const rankOf = (option: Option): number[] => [
    ...failureRank(option),
    -(option.group.spec.priority ?? 0),
    option.fallback ? 1 : 0,
    option.shortage?.nearbyRounds ?? 0,
  ];
  const tiers = groupBy(options, (option) => rankOf(option).join());
  return sortBy(tiers.values(), ([first]) => rankOf(first!));
}

/** The monthly price of them all, rounded so that equal sums compare as equal. */
export function costOf(purchases: Choice[]): number {
  return Math.round(sumOf(purchases, ({ offering }) => offering.monthlyPrice) * 1e6) / 1e6;
}
