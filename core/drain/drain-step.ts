import type { Machine } from '../fleet/machine.js';
import type { RetirementCode } from '../api/phases.js';
import { isMovable, isWorthMoving, type Pod } from '../scheduling/pod.js';
import { Simulation } from '../scheduling/simulation.js';
import { fromTimestamp } from '../time.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { whyRemovalsStop } from '../scale-down/blockers.js';
import { lackOfRoom, lackOfRoomOnOrder, podBlocker, type Lack } from './can-finish.js';
import { whyNotAgain, type DrainSubject } from './drain-failure.js';
import {
  hasComeBack,
  isEvicted,
  isRunning,
  isStopping,
  stopsWithMachine,
  tierOf,
  toleratesDrain,
} from './drained-pods.js';
import { driftIn } from '../scale-down/drift.js';
import { largestFirst } from '../scale-down/rescheduling.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import { isLeftToFinish, nodeMark, podProtection } from '../scale-down/protection.js';
import { drainSettings, type DrainSettings } from '../scale-down/settings.js';
import { deploymentOf, hasSuccessor, isAlone, type Replicas } from './single-replica.js';
import { affinitySetFirst, safeToEvictTogether } from './eviction-order.js';
import { hasTurn } from './turns.js';
import type { Blocker, BlockerCode } from '../scale-down/verdicts.js';

export interface DrainRound {
  kind: 'proceed';
  /** The current tier, in the order in which to evict it. */
  evict: Pod[];
  /** Pods of one-replica Deployments, whose new pod must be Ready first. */
  surge: Pod[];
  /** Nothing is evicted unless a dry run of each of these evictions succeeds. */
  tryFirst: Pod[];
  /** Completes the sentence "waiting for ...". */
  waitingFor: string;
  /** What is to blame, should the drain run out of time now. */
  cause: Pick<Blocker, 'code' | 'pod'>;
  /** A pod is within its grace period. Undoing the drain now would waste its eviction. */
  stopping: boolean;
}

export type DrainStep =
  /** `needsAllPods` says that the answer holds only if a look at the whole cluster agrees. */
  | { kind: 'done'; needsAllPods?: true }
  | { kind: 'abort'; code: BlockerCode; reason: string; pod?: string }
  | DrainRound;

export interface Drain extends World {
  machine: Machine;
  /** Its time is up and its group allows force: only room for the pods is still waited for. */
  force?: boolean;
  /** Default: those of the machine's group. */
  settings?: DrainSettings;
  /** The cluster shows this node's pods alone, so the question of room is left open. */
  ownPodsOnly?: boolean;
}

/** A drain, with what every check of it reads. */
export interface DrainContext extends Drain, DrainSubject {
  code: RetirementCode;
  settings: DrainSettings;
  replicas: Replicas;
}

/** No pod is left Pending, even until its old node is gone, merely to save money. */
const SAVINGS: RetirementCode[] = ['Empty', 'Underused', 'Consolidated'];

/** What to do next for a node that is tainted and draining. */
export function nextDrainStep(drain: Drain): DrainStep {
  const context = contextOf(drain);
  const { node, machine, code, settings, budgets, now, force } = context;
  const objection = objectionTo(context);
  if (objection) return abort(objection);
  if (!node) return { kind: 'done' };
  // On a dead node no pod runs, so there is nothing to protect, let finish or wait for.
  const alive = node.ready;
  const stopping = drain.cluster.pods.filter(
    (pod) => alive && pod.nodeName === node.name && !pod.mirror && isStopping(pod, now),
  );
  const round = (waitingFor: string, cause?: Partial<Blocker>): DrainRound => ({
    kind: 'proceed',
    evict: [],
    surge: [],
    tryFirst: [],
    waitingFor,
    cause: { code: cause?.code ?? 'DrainFailed', pod: cause?.pod },
    stopping: stopping.length > 0,
  });
  const blockedBy = (blocker: Blocker): DrainRound =>
    round(`a blocker: ${blocker.reason}`, blocker);

  const returned = context.pods.filter((pod) => hasComeBack(pod, node, machine));
  const pinned = returned.find((pod) => isMovable(pod) && !toleratesDrain(pod));
  if (pinned && alive && code !== 'Deleted') {
    const reason = `pod ${pinned.key} came back to the cordoned node, so its controller must be placing it there`;
    return abort({ code: 'DrainFailed', reason, pod: pinned.key });
  }
  const isDue = (pod: Pod): boolean => isEvicted(pod) && (alive || !pod.daemon);
  const running = context.pods.filter((pod) => isDue(pod) && !returned.includes(pod));
  const patient = alive && !force;
  const finishing = running.filter((pod) => patient && isLeftToFinish(pod, settings));

  // A removal that a user ordered waits for a protected pod, and one that we chose is undone.
  const isOrdered = isUsersOrder(context);
  const protectable = guardedPods(context).filter((pod) => !finishing.includes(pod));
  const guarded = protectable.filter(
    (pod) => (isOrdered ? patient : alive) && podProtection(pod, now, settings),
  );
  const protection = guarded[0] && podProtection(guarded[0], now, settings);
  if (protection && !isOrdered) return abort(protection);
  if (protection && !settings.force) return blockedBy(protection);

  if (running.length + stopping.length === 0) {
    const left = context.pods.filter((pod) => patient && !pod.mirror);
    const covered = left.filter((pod) => budgets.covers(pod));
    const blocker = protection ?? budgets.lossOf(covered, { alsoLost: lostElsewhere(context) });
    if (blocker) return blockedBy(blocker);
    return covered.length > 0 && drain.ownPodsOnly
      ? { kind: 'done', needsAllPods: true }
      : { kind: 'done' };
  }

  const ordered = largestFirst(new Simulation(drain.cluster), running);
  const tier = Math.min(...[...running, ...stopping].map(tierOf));
  const free = ordered.filter((pod) => !finishing.includes(pod) && !guarded.includes(pod));
  const alone = free.filter((pod) => patient && isSurged(pod, context));
  const single = alone.filter((pod) => tierOf(pod) === tier);
  const surge = single.filter((pod) => !hasSuccessor(pod, context.replicas));
  const evictable = free.filter((pod) => !alone.includes(pod));
  let evict = evictable.filter((pod) => tierOf(pod) === tier);

  if (alive && evict.length + surge.length > 0 && !drain.ownPodsOnly) {
    if (!hasTurn(context)) return round('the drains before it in the same replacement');
    const { blocker, early, forecast } = roomFor(context, running);
    if (blocker) return abort(blocker);
    if (early) return round(`a new node for pod ${early.key}`);
    if (forecast && SAVINGS.includes(code)) evict = withoutLaterPods(context, forecast, evict);
    else if (forecast && patient) {
      evict = affinitySetFirst(forecast, evict, { since: context.replicas.since ?? now, stopping });
    }
    if (evict.length + surge.length === 0)
      return round('other pods to reach their new nodes first');
  }
  const blocker = protection ?? evict.map((pod) => budgets.refusal(pod)).find(Boolean);
  const slow = [...stopping, ...evict].find((pod) => tierOf(pod) === tier);
  const [surged] = single;
  const [job] = finishing;
  const waiting =
    (blocker && blockedBy(blocker)) ??
    (surged && round(`a new pod of ${deploymentOf(surged)} to be Ready`, { pod: surged.key })) ??
    (job && round(`pod ${job.key} of a Job to finish`, { pod: job.key })) ??
    round(`pod ${slow?.key} to stop`);
  const tryFirst =
    patient && evict.length + surge.length > 0 ? dryRuns(context, evictable, evict) : [];
  return { ...waiting, evict, surge, tryFirst };
}

/**
 * Why the drain of a deleted or Failed machine is not to start. No plan has granted such a drain,
 * so this makes the checks that a plan would have made.
 */
export function whyNotStart(drain: Drain): Blocker | undefined {
  const context = contextOf(drain);
  const { machine, node, settings, budgets, now } = context;
  const objection = objectionTo(context);
  if (objection) return objection;
  // A failure from before the user's order says nothing about this drain, which has other rules.
  const askedAt = fromTimestamp(machine.retirement?.requestedAt) ?? -Infinity;
  const unchanged = (machine.drainFailedAt ?? -Infinity) >= askedAt && whyNotAgain(context);
  if (unchanged) return unchanged;
  if (!node?.ready) return undefined;
  const pods = guardedPods(context);
  const rules = { now, settings, budgets, ignoreUsedUp: true };
  const unsurged = pods.filter((pod) => !isSurged(pod, context));
  const blocker = settings.force ? undefined : podBlocker(unsurged, rules);
  if (blocker ?? drain.ownPodsOnly) return blocker;
  const step = nextDrainStep(drain);
  return step.kind === 'abort' ? step : undefined;
}

export function contextOf(drain: Drain): DrainContext {
  const { cluster, fleet, machine } = drain;
  const group = fleet.groups.find(({ key }) => key === machine.group);
  const node = nodeOf(machine, new Map(cluster.nodes.map((one) => [one.name, one])));
  return {
    ...drain,
    world: drain,
    group,
    node,
    pods: cluster.pods.filter((pod) => node && pod.nodeName === node.name && isRunning(pod)),
    budgets: new PodBudgets(cluster.disruptionBudgets),
    code: machine.retirement?.code ?? 'Deleted',
    settings: drain.settings ?? drainSettings(group?.spec ?? {}),
    replicas: { pods: cluster.pods, since: fromTimestamp(machine.retirement?.requestedAt) },
  };
}

function abort({ code, reason, pod }: Blocker): DrainStep {
  return { kind: 'abort', code, reason, pod };
}

function isUsersOrder({ code, settings }: DrainContext): boolean {
  return code === 'Deleted' || (code === 'Resized' && settings.force);
}

/**
 * The pods that are about to stop with other machines, or have, while their budgets still count
 * them. Of two cordoned nodes, the machine with the lower key goes first.
 */
function lostElsewhere({ cluster, fleet, machine }: DrainContext): Pod[] {
  const ahead = new Set(
    fleet.machines
      .filter(
        ({ key, isDrained, isDraining }) =>
          key !== machine.key && (isDrained || (isDraining && key < machine.key)),
      )
      .map(({ nodeName }) => nodeName),
  );
  const present = new Set(cluster.nodes.map(({ name }) => name));
  return cluster.pods.filter(
    (pod) =>
      isRunning(pod) &&
      (!present.has(pod.nodeName ?? '') || (ahead.has(pod.nodeName) && stopsWithMachine(pod))),
  );
}

/** What has changed since we chose to remove the machine, its pods aside. */
function objectionTo(context: DrainContext): Blocker | undefined {
  const { machine, group, node, code } = context;
  if (code === 'Deleted') return undefined;
  const stop = whyRemovalsStop(context);
  if (stop) return stop;
  if (code === 'Drifted' && group && !group.halted && !driftIn(group)(machine)) {
    return { code: 'Needed', reason: 'its rollout was taken back' };
  }
  return node && nodeMark(node);
}

/** A mark on a pod that will never leave by itself must not hold a user's deletion for ever. */
function guardedPods({ pods, code, now }: DrainContext): Pod[] {
  const isPermanent = (pod: Pod): boolean => !isEvicted(pod) && Boolean(podProtection(pod, now));
  return code === 'Deleted' ? pods.filter((pod) => !isPermanent(pod)) : pods;
}

function isSurged(pod: Pod, { settings, replicas }: DrainContext): boolean {
  return settings.surgeSingleReplica && isAlone(pod, replicas);
}

/**
 * The evictions to try as a dry run. Before the first real one that is all of them, unless the drain
 * may use force. Otherwise it is one pod, and only if budgets refuse the whole tier.
 */
function dryRuns({ machine, settings, budgets }: DrainContext, all: Pod[], tier: Pod[]): Pod[] {
  const isRefused = (pod: Pod): boolean => budgets.refusal(pod) !== undefined;
  if (machine.evictedPods?.length || settings.force) {
    return tier.every(isRefused) ? tier.slice(0, 1) : [];
  }
  return [...all.filter(isRefused), ...all.filter((pod) => !isRefused(pod))];
}

/** Leaves out the pods that could take the room of a larger one, whether that is here or on another node. */
function withoutLaterPods(context: DrainContext, forecast: ClusterForecast, tier: Pod[]): Pod[] {
  const { fleet, machine, budgets } = context;
  const elsewhere = fleet.machines
    .filter((other) => other.isDraining && other.key !== machine.key)
    .map((other) => contextOf({ ...context, machine: other, settings: undefined }))
    .filter((other) => SAVINGS.includes(other.code) && hasTurn(other))
    .flatMap(({ pods, settings }) => pods.filter((pod) => !isLeftToFinish(pod, settings)))
    // A budget may keep a pod for long, and its own drain checks the room again before evicting it.
    .filter((pod) => !toleratesDrain(pod) && !budgets.refusal(pod));
  const safe = new Set(
    safeToEvictTogether(forecast, [...tier, ...elsewhere].filter(isWorthMoving)),
  );
  return tier.filter((pod) => safe.has(pod) || !isWorthMoving(pod));
}

function roomFor(context: DrainContext, running: Pod[]): Lack {
  const { machine, code, settings, replicas, force } = context;
  const pods = running.filter(
    (pod) =>
      !pod.daemon &&
      !(!force && isLeftToFinish(pod, settings)) &&
      !(settings.surgeSingleReplica && hasSuccessor(pod, replicas)),
  );
  const departure = { ...context, machines: [machine], pods, mayWait: !SAVINGS.includes(code) };
  return isUsersOrder(context)
    ? lackOfRoomOnOrder(departure, settings)
    : lackOfRoom({ ...departure, need: 'all' });
}
