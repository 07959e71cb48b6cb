// The whole decision for one StateMonitor, with its effects as data.
import { isSameJson } from '../json.js';
import { keyOf } from '../api/names.js';
import type { StateMonitor } from '../api/state-monitor.js';
import { reasonToStandDown, type Autoscaler, type Scale } from './autoscalers.js';
import { budgetOf, monitorOwning, revisionOf } from './monitor-objects.js';
import type { Manifest, MonitorPod } from './monitor-objects.js';
import { planPods, countPods, waitOf, type PodPlan } from './monitor-plan.js';
import { MAX_REPLICAS, sizeMonitor, type Sizing } from './monitor-size.js';
import { nameTaken, type Obstacle, type Progress } from './monitor-status.js';
import { targetOf, type Target } from './monitor-target.js';
import type { CountedNode } from './proportional.js';

export interface MonitorWorld {
  monitor: StateMonitor;
  nodes: CountedNode[];
  autoscalers: Autoscaler[];
  /** Where pods may be written. */
  namespaces: string[];
  namespaceExists: boolean;
  /** Its own pods, in any of those namespaces. */
  pods: MonitorPod[];
  /** The scale of its target, if it names one that exists. */
  scale?: Scale;
  /** The PodDisruptionBudgets that have its budget's name, whoever owns them. */
  budgets: Manifest[];
  /** The API server's refusal to show its pods or its target. */
  replicasUnreadable?: Obstacle;
  budgetUnreadable?: Obstacle;
}

export type MonitorEffect =
  | { type: 'scale'; target: Target; scale: Scale; replicas: number }
  | { type: 'createPod'; index: number }
  | { type: 'deletePod'; pod: MonitorPod; why: string; force?: boolean }
  | { type: 'rollPod'; pod: MonitorPod }
  | { type: 'createBudget' | 'updateBudget' | 'deleteBudget'; budget: Manifest };

export interface MonitorDecision {
  sizing: Sizing;
  progress: Progress;
  /** Each list is applied in order until the API server refuses a write, whatever the other does. */
  effects: { replicas: MonitorEffect[]; budget: MonitorEffect[] };
}

/** The decision on the replicas, or on the budget. */
interface Part<State = Omit<Progress, 'counts'>> {
  state: State;
  effects: MonitorEffect[];
}

/** Keeps an activity short. The next one creates the rest. */
const MAX_CREATED = 100;

export function decideMonitor(world: MonitorWorld, now: number): MonitorDecision {
  const { monitor, scale, pods } = world;
  const sizing = sizeMonitor(monitor, world.nodes, now);
  const desired = sizing.size.desiredReplicas;
  const target = targetOf(monitor);
  const counts = target
    ? { currentReplicas: scale?.status.replicas ?? 0 }
    : countPods(pods, revisionOf(monitor));
  const obstacle = obstacleToAll(world, sizing);
  if (obstacle) {
    return { sizing, progress: { counts, obstacle }, effects: { replicas: [], budget: [] } };
  }
  const replicas = target ? forTarget(world, target, desired, now) : forPods(world, desired, now);
  const budget = forBudget(world, desired);
  return {
    sizing,
    progress: { ...replicas.state, counts, obstacle: replicas.state.obstacle ?? budget.state },
    effects: { replicas: replicas.effects, budget: budget.effects },
  };
}

/** While there is such an obstacle, neither the replicas nor the budget are changed. */
function obstacleToAll(world: MonitorWorld, { excessive }: Sizing): Obstacle | undefined {
  const { namespaces } = world;
  const { namespace, scaleTargetRef } = world.monitor.spec;
  if (!world.namespaceExists) {
    return { reason: 'NamespaceMissing', message: `Namespace ${namespace} does not exist` };
  }
  if (!scaleTargetRef && !namespaces.includes(namespace)) {
    const message = `Namespace ${namespace} is not among --monitor-namespaces (${namespaces.join(', ') || 'none'})`;
    return { reason: 'NamespaceForbidden', message };
  }
  if (!excessive) return world.replicasUnreadable;
  const message = `The rule asks for ${excessive} replicas, and the most is ${MAX_REPLICAS}. Correct it, or set max.`;
  return { reason: 'TooManyReplicas', message };
}

function forPods({ monitor, pods }: MonitorWorld, desired: number, now: number): Part {
  const { minReadySeconds } = monitor.spec;
  const goal = { desired, revision: revisionOf(monitor), minReadySeconds };
  const plan = planPods(pods, goal, now);
  const unwatched = plan.create.length > 0;
  const state = { wait: waitOf(pods, goal), recheckAt: plan.recheckAt, unwatched };
  return { state, effects: podEffects(plan) };
}

function podEffects({ surplus, finished, stuck, create, roll }: PodPlan): MonitorEffect[] {
  const remove = (pods: MonitorPod[], why: string, force = false): MonitorEffect[] =>
    pods.map((pod) => ({ type: 'deletePod', pod, why, force }));
  return [
    ...remove(surplus, 'it is surplus'),
    ...remove(finished, 'it has ended'),
    ...remove(stuck, 'it is long past its grace period', true),
    ...create.slice(0, MAX_CREATED).map((index) => ({ type: 'createPod' as const, index })),
    ...(roll ? [{ type: 'rollPod' as const, pod: roll }] : []),
  ];
}

function forTarget(world: MonitorWorld, target: Target, desired: number, now: number): Part {
  const { monitor, scale } = world;
  const blocked = (reason: Obstacle['reason'], message: string): Part => ({
    state: { obstacle: { reason, message } },
    effects: [],
  });
  if (!scale) return blocked('TargetMissing', `${target.title} does not exist`);
  const shared = reasonToStandDown(monitor, world.autoscalers);
  if (shared) return blocked('TargetShared', shared);

  // Pods from before it had a target are deleted once the target is sized.
  const { state, effects } = forPods(world, 0, now);
  if ((scale.spec.replicas ?? 0) !== desired) {
    effects.unshift({ type: 'scale', target, scale, replicas: desired });
  }
  const { replicas } = scale.status;
  const message = `${target.title} has ${replicas} of ${desired} replicas`;
  const wait = replicas === desired ? undefined : { reason: 'Scaling', message };
  return { state: { wait, recheckAt: state.recheckAt }, effects };
}

/** Leaves the PodDisruptionBudget that the spec asks for, and no other of ours. */
function forBudget(world: MonitorWorld, desired: number): Part<Obstacle | undefined> {
  const { monitor, budgets, budgetUnreadable } = world;
  const isOurs = (budget: Manifest): boolean => monitorOwning(budget)?.uid === monitor.metadata.uid;
  const wanted = budgetOf(monitor, desired);
  const current = budgets.find(({ metadata }) => metadata.namespace === wanted?.metadata.namespace);
  const effects = budgets
    .filter((budget) => budget !== current && isOurs(budget))
    .map((budget): MonitorEffect => ({ type: 'deleteBudget', budget }));
  if (!wanted) return { state: undefined, effects };
  if (budgetUnreadable) return { state: budgetUnreadable, effects };
  if (!current) {
    effects.push({ type: 'createBudget', budget: wanted });
  } else if (!isOurs(current)) {
    return { state: nameTaken('PodDisruptionBudget', keyOf(current.metadata)), effects };
  } else if (!isSameJson(current.spec, wanted.spec)) {
    effects.push({ type: 'updateBudget', budget: { ...current, spec: wanted.spec } });
  }
  return { state: undefined, effects };
}
