// Whether every eviction of a drain can succeed. The planner, the drain itself, a new taint and a
// node pool all ask here.
import { sortBy } from '../collections.js';
import type { Machine } from '../fleet/machine.js';
import type { Cluster, Node } from '../scheduling/cluster.js';
import { isExpendable, isMovable, type Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import { Simulation } from '../scheduling/simulation.js';
import { buyCheapest } from '../scale-up/buy.js';
import { growsOnDemand } from '../forecast/option.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { unplaced } from '../forecast/placement.js';
import { isEvicted, isRunning, stopsWithMachine } from './drained-pods.js';
import {
  asDraining,
  dependsOnEvictionOrder,
  leavingNodes,
  simulateEvictions,
  whyNoNodeFits,
} from '../scale-down/evictions.js';
import { largestFirst, readyNodes, simulateRescheduling } from '../scale-down/rescheduling.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import {
  deviceBlocker,
  isEssential,
  isLeftToFinish,
  podProtection,
} from '../scale-down/protection.js';
import type { DrainSettings } from '../scale-down/settings.js';
import type { Blocker } from '../scale-down/verdicts.js';
import { SECOND } from '../time.js';

/** A worker that may not give pods tolerations has lifted a Ready machine's hold by then. */
const HOLD_IS_KEPT_AFTER = 5 * SECOND;

interface PodRules {
  now: number;
  settings: DrainSettings;
  budgets: PodBudgets;
  /** Whether a budget that is only used up for the moment counts. By default it does. */
  ignoreUsedUp?: boolean;
}

/** Why one of a node's running pods cannot leave, room aside. It reports the first pod by name. */
export function podBlocker(pods: Pod[], rules: PodRules): Blocker | undefined {
  const { now, settings, budgets, ignoreUsedUp } = rules;
  const leaving = pods.filter((pod) => !isLeftToFinish(pod, settings));
  const refusal = (pod: Pod): Blocker | undefined =>
    isEvicted(pod) && !(ignoreUsedUp && budgets.isUsedUp(pod)) ? budgets.refusal(pod) : undefined;
  const blockers = leaving
    .map((pod) => podProtection(pod, now, settings) ?? refusal(pod))
    .filter((blocker) => blocker !== undefined);
  const [first] = sortBy(blockers, ['pod']);
  const staying = leaving.filter(stopsWithMachine);
  // Nothing replaces a bare pod, so its budget never gets that allowance back.
  const bare = leaving.filter((pod) => isMovable(pod) && !pod.owner);
  return (
    first ?? budgets.lossOf(staying, { atFullHealth: ignoreUsedUp }) ?? budgets.exhaustion(bare)
  );
}

interface PodMove extends World {
  /** The machines that the pods leave. */
  machines: Machine[];
  pods: Pod[];
  /**
   * `all`: each pod needs a node that is there or on its way. `purchasable`: or one that a group
   * would buy. `budgets`: pods may be left with none, as far as their budgets allow.
   */
  need: 'all' | 'purchasable' | 'budgets';
  mayWait: boolean;
}

export interface Lack {
  /** Set if pods have nowhere to go. */
  blocker?: Blocker;
  /** A pod whose room is still on its way. */
  early?: Pod;
  /** The forecast in which every pod has room. */
  forecast?: ClusterForecast;
}

export function lackOfRoom(move: PodMove): Lack {
  const { cluster, pods, need, mayWait } = move;
  const budgets = new PodBudgets(cluster.disruptionBudgets);
  const ofDevices = deviceBlockers(cluster, pods);
  if (ofDevices[0] && need !== 'budgets') return { blocker: ofDevices[0] };
  const needRoom = pods.filter((pod) => !isExpendable(pod));
  if (!needRoom.some((pod) => need !== 'budgets' || budgets.covers(pod))) return {};

  const world = withOnlyThesePods(move);
  const forecast = simulateRescheduling(world);
  const { simulation } = forecast;
  const simNodes = forecast.nodes.map(({ simNode }) => simNode);
  if (need !== 'all') {
    const order = { pods: unplaced(simulation, needRoom), allows: growsOnDemand, effort: 0 };
    simNodes.push(...buyCheapest(forecast, order).purchases.map(({ simNode }) => simNode));
  }
  let unplacedPods = unplaced(simulation, needRoom);
  if (needRoom.some(dependsOnEvictionOrder)) {
    const isOwn = (node: Node): boolean => needRoom.some(({ nodeName }) => nodeName === node.name);
    const leaving = leavingNodes(world);
    for (const pod of needRoom) simulation.unplace(pod);
    unplacedPods = simulateEvictions(simulation, {
      nodes: leaving.filter(isOwn),
      others: leaving.filter((node) => !isOwn(node)).map(asDraining),
      pods: largestFirst(simulation, needRoom),
      simNodes,
      budgets,
      mayWait,
    });
  }
  const open = [...readyNodes(forecast), ...reservedFor(move, forecast)];
  if (need === 'budgets') {
    const unknown = needRoom.filter(({ key }) => ofDevices.some(({ pod }) => pod === key));
    const pending = [...new Set([...unplacedPods, ...unknown])];
    return { blocker: budgets.exhaustion(pending) };
  }
  if (unplacedPods[0]) return { blocker: whyNoNodeFits(simulation, unplacedPods[0], open) };
  const isEarly = (pod: Pod): boolean => !open.includes(simulation.nodeOf(pod)!);
  return { early: need === 'all' ? needRoom.find(isEarly) : undefined, forecast };
}

/** The held replacements that let these machines' pods in as soon as they are made again. */
function reservedFor({ machines, now }: PodMove, { nodes }: ClusterForecast): SimulatedNode[] {
  const keys = machines.flatMap(({ retirement }) => retirement?.replacements ?? []);
  return nodes
    .filter(({ isReserved, machine }) => isReserved && keys.includes(machine!.key))
    .filter(({ machine }) => now >= (machine!.readyAt ?? Infinity) + HOLD_IS_KEPT_AFTER)
    .map(({ simNode }) => simNode);
}

function deviceBlockers(cluster: Cluster, pods: Pod[]): Blocker[] {
  const mayBlock =
    cluster.deviceClasses.length > 0 || pods.some(({ shape }) => shape.claimsDevices);
  if (!mayBlock) return [];
  const simulation = new Simulation(cluster);
  const nodes = new Map<string | undefined, Node>(cluster.nodes.map((node) => [node.name, node]));
  return pods.flatMap((pod) => deviceBlocker(simulation, pod, nodes.get(pod.nodeName)) ?? []);
}

/**
 * For a drain that a user ordered, whose pods may be left with no room. Essential pods still need
 * room. Without force, so do enough of each budget's pods for it to let the others be evicted.
 */
export function lackOfRoomOnOrder(
  move: Omit<PodMove, 'need'>,
  { force }: { force: boolean },
): Lack {
  const lack = lackOfRoom({ ...move, pods: move.pods.filter(isEssential), need: 'all' });
  if (lack.blocker ?? force) return lack;
  return { ...lack, ...lackOfRoom({ ...move, need: 'budgets' }) };
}

/** For nodes that belong to no NodeGroup, which a user wants drained together. */
export function whyDrainCannotFinish(
  cluster: Cluster,
  nodes: Node[],
  { now, settings, needsRoom }: { now: number; settings: DrainSettings; needsRoom?: boolean },
): Blocker | undefined {
  const budgets = new PodBudgets(cluster.disruptionBudgets);
  const byNode = nodes
    .filter(({ ready }) => ready)
    .map(({ name }) => cluster.pods.filter((pod) => pod.nodeName === name && isRunning(pod)));
  const rules = { now, settings, budgets, ignoreUsedUp: true };
  const blocker = byNode.map((pods) => podBlocker(pods, rules)).find(Boolean);
  if (blocker && !settings.force) return blocker;
  const move = {
    cluster,
    fleet: { groups: [], machines: [], limits: {} },
    now,
    machines: nodes.map(standInFor),
    pods: byNode.flat().filter((pod) => isMovable(pod) && !isLeftToFinish(pod, settings)),
    mayWait: true,
  };
  return needsRoom
    ? lackOfRoom({ ...move, need: 'all' }).blocker
    : lackOfRoomOnOrder(move, settings).blocker;
}

function standInFor({ name, createdAt }: Node): Machine {
  const size = { offering: '', monthlyPrice: 0, cpu: 0, memoryMB: 0 };
  return { key: name, nodeName: name, group: '', state: 'leaving', createdAt, ...size };
}

/** The world in which the machines are leaving, and only these pods of theirs need room. */
function withOnlyThesePods({ cluster, fleet, now, machines, pods }: PodMove): World {
  const keys = new Set(machines.map(({ key }) => key));
  const nodeNames = new Set(machines.map(({ nodeName }) => nodeName ?? ''));
  const moving = new Set(pods);
  const counts = (pod: Pod): boolean =>
    !pod.nodeName || !nodeNames.has(pod.nodeName) || !isMovable(pod) || moving.has(pod);
  const all = [
    ...fleet.machines.filter(({ key }) => !keys.has(key)),
    ...machines.map((machine) => ({ ...machine, state: 'leaving' as const })),
  ];
  return {
    cluster: { ...cluster, pods: cluster.pods.filter(counts) },
    fleet: { ...fleet, machines: all },
    now,
  };
}
