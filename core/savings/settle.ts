// Carries out the planners' decisions on a copy of the cluster, until they find nothing more to do.
import { copyOf, sumOf } from '../collections.js';
import { withoutEndedHolders } from '../devices/unsettled.js';
import type { Machine } from '../fleet/machine.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { Predictor } from '../forecast/prediction.js';
import { asMachine, grantOf } from '../groups/grants.js';
import { planRemovals, type RemovalPlan } from '../scale-down/plan-removals.js';
import type { RemovalAction } from '../scale-down/plan-builder.js';
import { simulateRescheduling } from '../scale-down/rescheduling.js';
import type { Launch } from '../scale-up/launches.js';
import { planPurchases } from '../scale-up/plan-purchases.js';
import type { CsiNode, Node, Pod } from '../scheduling/cluster.js';
import { isWorthMoving } from '../scheduling/pod.js';
import { HOUR } from '../time.js';
import { quickRemovals, sampledSaving } from './quick-removals.js';

export interface Settled {
  world: World;
  /** The last round's, which says why each node stays. */
  plan: RemovalPlan;
  /** False if the rounds ran out while there was still something to save. */
  isAtRest: boolean;
}

/** Gets the share of the work that is done, from 0 to 1. */
type OnProgress = (share: number) => void;

interface Change {
  launch: Launch[];
  removed: Machine[];
  /** The present node that a pod goes to, unless it goes to a launched one. */
  nodeOf: (pod: Pod) => string | undefined;
}

/** Beyond this many pods, the worker's own search takes too long to come to rest. */
const MOST_PODS_TO_SEARCH = 300;
const QUICK_PASSES = 2;
const MOST_ROUNDS = 30;
/** The rounds times the pods, which bounds the time that the worker's search is given. */
const MOST_WORK = 6000;

/** The cluster once its pending pods have machines, and its groups their minimum sizes. */
export function afterPurchases(world: World): World {
  const { launch, waiting } = planPurchases(world);
  const places = new Map(waiting.map(({ pod, on }) => [pod, on]));
  return changed(world, { launch, removed: [], nodeOf: (pod) => places.get(pod) });
}

/** Windows, ages and NodeGroups' budgets only delay a removal, so they are taken to have passed. */
export function settle(start: World, onProgress: OnProgress): Settled {
  const passes = isLarge(start) ? QUICK_PASSES : 0;
  const rounds = Math.min(Math.ceil(MOST_WORK / (start.cluster.pods.length + 1)), MOST_ROUNDS);
  let world = start;
  for (let pass = 0; pass < passes; pass++) {
    world = afterQuickPass(world, (share) => onProgress((pass + share) / (passes + rounds)));
  }
  for (let round = 1; ; round++) {
    const forecast = simulateRescheduling(world);
    const plan = planRemovals({ ...world, ignoreWaits: true }, forecast);
    const isAtRest = plan.actions.length === 0;
    world = afterRemovals(forecast, plan.actions);
    onProgress((passes + round) / (passes + rounds));
    if (isAtRest || round === rounds) return { world, plan, isAtRest };
  }
}

/** What settling would save in a month. For a large cluster, a sample of its nodes has to tell. */
export function roughSaving(world: World, onProgress: OnProgress): number {
  if (isLarge(world)) return sampledSaving(simulateRescheduling(world), onProgress);
  const costOf = ({ fleet }: World): number => sumOf(fleet.machines, (one) => one.monthlyPrice);
  return costOf(world) - costOf(settle(world, onProgress).world);
}

function isLarge({ cluster }: World): boolean {
  return cluster.pods.length > MOST_PODS_TO_SEARCH;
}

function afterQuickPass(world: World, onProgress: OnProgress): World {
  const forecast = simulateRescheduling(world);
  return afterRemovals(forecast, quickRemovals(forecast, onProgress));
}

function afterRemovals({ world, simulation }: ClusterForecast, actions: RemovalAction[]): World {
  if (actions.length === 0) return world;
  return changed(world, {
    launch: actions.flatMap(({ launch }) => launch),
    removed: actions.flatMap(({ machines }) => machines),
    nodeOf: (pod) => simulation.nodeOf(pod)?.name,
  });
}

function changed(world: World, { launch, removed, nodeOf }: Change): World {
  const { cluster, fleet } = world;
  const bought = boughtFor(world, launch);
  const gone = new Set(removed.map(({ nodeName }) => nodeName));
  const launchedFor = new Map(
    bought.flatMap(({ pods, node }) => pods.map((pod) => [pod, node.name])),
  );
  const nodes = [
    ...cluster.nodes.filter(({ name }) => !gone.has(name)),
    ...bought.map(({ node }) => node),
  ];
  const present = new Set<string | undefined>(nodes.map(({ name }) => name));
  const ended = new Set<string>();
  const pods = cluster.pods.flatMap((pod) => {
    if (pod.nodeName && !gone.has(pod.nodeName)) return pod;
    if (pod.nodeName) ended.add(pod.key);
    const nodeName = launchedFor.get(pod) ?? nodeOf(pod);
    if (present.has(nodeName)) return startedOn(pod, nodeName);
    if (!pod.nodeName) return pod;
    // Only the repair of a broken node can leave a pod with nowhere to go.
    return isWorthMoving(pod)
      ? copyOf(pod, { nodeName: undefined, unschedulableAt: world.now })
      : [];
  });
  const machines = fleet.machines.filter(({ nodeName }) => !gone.has(nodeName));
  return {
    ...world,
    cluster: {
      ...cluster,
      nodes,
      pods,
      csiNodes: [...cluster.csiNodes, ...bought.map(({ csiNode }) => csiNode)],
      resourceClaims: withoutEndedHolders(cluster.resourceClaims, (key) => ended.has(key)),
    },
    fleet: { ...fleet, machines: [...machines, ...bought.map(({ machine }) => machine)] },
  };
}

/** The machines as they are once they have long been Ready. Plans keep room for their DaemonSets. */
function boughtFor(
  { cluster, fleet, now }: World,
  launches: Launch[],
): { machine: Machine; node: Node; csiNode: CsiNode; pods: Pod[] }[] {
  const predictor = new Predictor(cluster);
  const readyAt = now - HOUR;
  return launches.map((launch, index) => {
    const { offering, pods } = launch;
    const choice = { group: fleet.groups.find(({ key }) => key === launch.group)!, offering };
    // No real Node has a slash in its name, and the list of CSINodes only ever grows.
    const name = `new/${cluster.csiNodes.length + index}`;
    const granted = asMachine(grantOf(launch, 'savings', index), readyAt);
    return {
      machine: {
        ...granted,
        key: name,
        state: 'serving',
        unrequested: false,
        nodeName: name,
        readyAt,
      },
      node: copyOf(predictor.node(choice, name), { createdAt: readyAt, readySince: readyAt }),
      csiNode: { name, limits: predictor.attachLimits(choice), topologyKeys: [] },
      pods,
    };
  });
}

function startedOn(pod: Pod, nodeName: string | undefined): Pod {
  const placed = { nodeName, nominatedNodeName: undefined, unschedulableAt: undefined };
  return copyOf(pod, { ...placed, phase: 'Running', ready: pod.ready || !pod.nodeName });
}
