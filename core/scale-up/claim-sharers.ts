// The packer knows only amounts on a node. This prepares pods with claims for it: those that share
// devices in a node become one item, and those for which the network has no device left are dropped.
import { groupBy, uniqBy } from '../collections.js';
import { toNeeds, type NeededClaim } from '../devices/claims.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Option } from '../forecast/option.js';
import { byPodClass } from '../forecast/placement.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { PodBatch } from './pod-batches.js';

/** A batch whose `pods`, if it is `joined`, go on one machine and are described together by its class. */
export interface PackedBatch extends PodBatch {
  joined?: boolean;
}

/** Leaves out the sharers that have rules about other pods on their node, which are bought for one by one. */
export function joinSharers(simulation: Simulation, batches: PodBatch[]): PackedBatch[] {
  const sets = new Map<string, Set<PodBatch>>();
  const alone: PodBatch[] = [];
  for (const batch of batches) {
    const keys = claimsThatTie(simulation, batch.podClass);
    if (keys.length === 0) {
      alone.push(batch);
      continue;
    }
    const [set = new Set<PodBatch>(), ...others] = new Set(
      keys.flatMap((key) => sets.get(key) ?? []),
    );
    set.add(batch);
    for (const key of keys) sets.set(key, set);
    for (const other of others) {
      for (const member of other) set.add(member);
      for (const [key, old] of sets) if (old === other) sets.set(key, set);
    }
  }
  const choices = new Map<string, Uint8Array>();
  const joined = [...new Set(sets.values())].flatMap((set): PackedBatch[] => {
    const members = [...set];
    const pods = members.flatMap((batch) => batch.pods);
    if (pods.length === 1) return members;
    if (members.some(({ podClass }) => limitsItsNode(podClass))) return [];
    let { allowed } = members[0]!;
    if (members.some((batch) => batch.allowed !== allowed)) {
      const common = allowed.map((_, at) => Number(members.every((batch) => batch.allowed[at])));
      allowed = choices.get(common.join('')) ?? common;
      choices.set(common.join(''), allowed);
    }
    const classes = members.flatMap((batch) => batch.pods.map(() => batch.podClass));
    return [{ podClass: together(classes), pods, allowed, joined: true }];
  });
  return [...alone, ...joined];
}

/** Whether such pods are packed as one, so that a machine for only some of them is a last resort. */
export function isPackedJoined(simulation: Simulation, podClass: PodClass): boolean {
  return claimsThatTie(simulation, podClass).length > 0 && !limitsItsNode(podClass);
}

/** The keys of the shared claims that will keep their pods on one node. */
function claimsThatTie({ devices }: Simulation, { devices: needs }: PodClass): string[] {
  return (needs ? devices.unallocated(needs) : []).flatMap(({ shared, spec }) =>
    shared !== undefined && !devices.isForNetwork(spec) ? shared : [],
  );
}

function limitsItsNode({ shape }: PodClass): boolean {
  return [shape.antiAffinity, shape.spread, shape.hostPorts].some(({ length }) => length > 0);
}

/** The class of one pod that asks for what all of these do. A shared claim counts once. */
function together(classes: PodClass[]): PodClass {
  const needs: number[] = [];
  for (const podClass of classes) {
    podClass.needs.forEach((need, slot) => (needs[slot] = (needs[slot] ?? 0) + need));
  }
  const claims = classes.flatMap(({ devices }): NeededClaim[] => devices?.claims ?? []);
  const byKey = groupBy(claims, ({ shared }) => shared !== undefined);
  const once = uniqBy(byKey.get(true) ?? [], ({ shared }) => shared);
  return {
    ...classes[0]!,
    needs,
    drivers: classes.flatMap(({ drivers }) => drivers),
    devices: toNeeds([...once, ...(byKey.get(false) ?? [])]),
  };
}

/** A new machine brings no network device, so a trial shows how many of the pods can have one. */
export function withinNetworkDevices(
  { simulation, purchaseOptions }: ClusterForecast,
  pods: Pod[],
  options: Option[],
): Pod[] {
  if (!simulation.devices.hasNetworkDevices) return pods;
  const mark = simulation.checkpoint();
  const unserved = new Set<Pod>();
  for (const [podClass, alike] of byPodClass(simulation, pods)) {
    if (!podClass.devices?.claims.some(({ spec }) => simulation.devices.mayUseNetwork(spec)))
      continue;
    if (claimsThatTie(simulation, podClass).length > 0) continue;
    const option = options.find(({ emptyNode }) => couldHost(podClass, emptyNode));
    // Only devices matter here, so one node takes pods for as long as it has them.
    let simNode: SimulatedNode | undefined;
    for (const pod of alike) {
      if (!option || option.emptyNode.whyNoDevices(podClass)) {
        unserved.add(pod);
        continue;
      }
      if (!simNode || simNode.whyNoDevices(podClass)) simNode = purchaseOptions.launch(option);
      simulation.place(pod, simNode);
    }
  }
  simulation.rollback(mark);
  return pods.filter((pod) => !unserved.has(pod));
}
