import { sumOf } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { allowedOfferings, isAllSpot, sizeBounds, spotPolicy, type Group } from '../fleet/group.js';
import { countsAgainstCaps, countsTowardSize, type Machine } from '../fleet/machine.js';
import type { Offering } from '../fleet/offering.js';
import { isControlPlane, type Node } from '../scheduling/node.js';
import { formatAmount, MIB, parseQuantity } from '../scheduling/quantity.js';

const GPU = 'nvidia.com/gpu';

type Size = Pick<Offering, 'cpu' | 'memoryMB' | 'monthlyPrice'>;

/** One limit on what may be bought. */
export interface Cap {
  /** Absent for a cluster-wide cap. */
  group?: string;
  measure: keyof Size | 'nodes' | 'spot' | 'gpus';
  left: number;
  /** For `spot`: the allowed spot share, which every machine of the group adds to `left`. */
  share?: number;
  /** The cap comes from `spec.replicas`. A replacement does not count against it. */
  pin?: boolean;
  /** The text that follows the group's name in a message. */
  reason: string;
}

/** An offering, and the group that would buy it. */
export interface Choice {
  group: Group;
  offering: Offering;
}

/** What is left of every cap, with machines on their way counted. */
export function capsOf({ groups, machines, limits }: Fleet, foreignNodes: Node[]): Cap[] {
  const billed = machines.filter(countsAgainstCaps);
  const foreign = foreignNodes.map(({ capacity: { cpu = 0, memory = 0 } }) => {
    return { cpu: cpu / 1000, memoryMB: memory / MIB, monthlyPrice: 0 };
  });
  const ofGroup = (owner: Group): Cap[] => {
    const { key, spec } = owner;
    const own = billed.filter(({ group }) => group === key);
    const { cpu, memory, monthlyCost } = spec.limits ?? {};
    const bounds = {
      nodes: spec.maxNodes,
      cpu: cpu === undefined ? undefined : (parseQuantity(cpu, 3) ?? 0) / 1000,
      memoryMB: memory === undefined ? undefined : (parseQuantity(memory) ?? 0) / MIB,
      monthlyCost,
    };
    const caps = [
      ...measured(bounds, own, 'its'),
      ...gpuCap(owner, own),
      ...spotShareCaps(owner, own),
    ];
    if (spec.replicas !== undefined) {
      const { max } = sizeBounds(spec);
      const left = max - own.filter(countsTowardSize).length;
      caps.unshift({ measure: 'nodes', left, pin: true, reason: `is pinned at ${nodes(max)}` });
    }
    return caps.map((cap) => ({ ...cap, group: key }));
  };
  return [
    ...groups.flatMap(ofGroup),
    ...measured(limits, [...billed, ...foreign], "the cluster's"),
    ...workerCap(limits, billed.length + foreignNodes.filter((n) => !isControlPlane(n)).length),
  ];
}

/** A record does not say how many GPUs it has, so a size that is off sale counts as the largest. */
function gpuCap({ spec, catalogue }: Group, machines: Machine[]): Cap[] {
  const limit = spec.limits?.[GPU];
  if (limit === undefined) return [];
  const byId = new Map(catalogue.map((offering) => [offering.id, gpusOf(offering)]));
  const most = Math.max(0, ...byId.values());
  const left = limit - sumOf(machines, ({ offering }) => byId.get(offering) ?? most);
  return [{ measure: 'gpus', left, reason: `would pass its cap of ${limit} GPUs` }];
}

function gpusOf({ allocatable }: Offering): number {
  return parseQuantity(allocatable[GPU] ?? 0) ?? 0;
}

function workerCap({ workers }: Fleet['limits'], used: number): Cap[] {
  if (workers === undefined) return [];
  const reason = `is at the cluster's maxClusterWorkers of ${workers}`;
  return [{ measure: 'nodes', left: workers - used, reason }];
}

/** How much of the cap one such machine uses. On-demand ones add to a spot cap. */
export function capUsage({ group, measure, share = 0 }: Cap, choice: Choice): number {
  if (group !== undefined && group !== choice.group.key) return 0;
  if (measure === 'spot') return Number(choice.offering.spot ?? false) - share;
  if (measure === 'gpus') return gpusOf(choice.offering);
  return measure === 'nodes' ? 1 : choice.offering[measure];
}

/** The first cap that one more such machine would break. */
export function blockingCap(caps: Cap[], choice: Choice): Cap | undefined {
  return caps.find((cap) => {
    const usage = capUsage(cap, choice);
    return usage > 0 && usage > cap.left + 1e-6;
  });
}

export function capsAfter(caps: Cap[], bought: Choice[]): Cap[] {
  return caps.map((cap) => ({
    ...cap,
    left: cap.left - sumOf(bought, (choice) => capUsage(cap, choice)),
  }));
}

/** Each spot machine takes 1 from this cap, and each machine of any type adds the allowed share. */
function spotShareCaps(group: Group, machines: Machine[]): Cap[] {
  const { maxShare: share } = spotPolicy(group.spec);
  if (share >= 1 || isAllSpot(group) || !allowedOfferings(group).some(({ spot }) => spot))
    return [];
  const members = machines.filter(countsTowardSize);
  const left = share * members.length - members.filter(({ grant }) => grant?.spot).length;
  const reason = `would pass its spot share of ${Math.round(share * 100)}%`;
  return [{ measure: 'spot', share, left, reason }];
}

function measured(limits: Fleet['limits'], sizes: Size[], whose: string): Cap[] {
  const cap = (measure: keyof Size | 'nodes', limit: number | undefined, words: string): Cap[] => {
    if (limit === undefined) return [];
    const used = sumOf(sizes, (size) => (measure === 'nodes' ? 1 : size[measure]));
    const verb = measure === 'nodes' ? 'is at' : 'would pass';
    return [{ measure, left: limit - used, reason: `${verb} ${whose} cap of ${words}` }];
  };
  const memory = formatAmount('memory', (limits.memoryMB ?? 0) * MIB);
  return [
    ...cap('nodes', limits.nodes, nodes(limits.nodes)),
    ...cap('cpu', limits.cpu, `${limits.cpu} cores`),
    ...cap('memoryMB', limits.memoryMB, `${memory} of memory`),
    ...cap('monthlyPrice', limits.monthlyCost, `${limits.monthlyCost} a month`),
  ];
}

function nodes(count = 0): string {
  return count === 1 ? '1 node' : `${count} nodes`;
}
