// One round of a pool's drain. The round that finds every node empty also sends the change, so that
// no retry or Reset can reach the request without that check.
import { ignoreRefusal } from '../../adapters/kubernetes/refusals.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { podsOn } from '../../adapters/kubernetes/workloads.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { boundedRetryAfter, isForceDue, timeLeft } from '../../core/drain/rounds.js';
import type { RoundRequest, RoundResult, Waiting } from '../../core/drain/rounds.js';
import { isAnyAwaited, occupied, withEmptied } from '../../core/gke-node-pools/drain-progress.js';
import { withEvicted, withOccupied } from '../../core/gke-node-pools/drain-progress.js';
import type { PoolDrainMemory } from '../../core/gke-node-pools/drain-progress.js';
import { drainSettingsOf, mustLeave, nextPoolDrainStep } from '../../core/gke-node-pools/drain.js';
import { whyNotAllAtOnce } from '../../core/gke-node-pools/drain.js';
import { withTrouble } from '../../core/gke-node-pools/status.js';
import { isEssential, podProtection } from '../../core/scale-down/protection.js';
import type { DrainSettings } from '../../core/scale-down/settings.js';
import { toCluster, type Node, type Pod } from '../../core/scheduling/cluster.js';
import { isMovable } from '../../core/scheduling/pod.js';
import { expiryOfAttempt, type Expiry } from '../drain/attempts.js';
import { checkEmptyNode } from '../drain/empty-node.js';
import { evictPods, retryAfterOf, toBlocker, type Evictions } from '../drain/evictions.js';
import type { DrainTask } from './assess.js';
import type { PoolDependencies } from './dependencies.js';
import { dueDrain } from './drain.js';
import { cordonNodes, podsOnAll, readCluster } from './pool-nodes.js';
import { deleteStartingInstances, sendStep, type ZoneOperations } from './requests.js';

type Result = RoundResult<PoolDrainMemory, ZoneOperations>;

interface Round extends DrainTask, RoundRequest<PoolDrainMemory> {
  dependencies: PoolDependencies;
  settings: DrainSettings;
  force: boolean;
  checkExpiry: Expiry;
}

/** What one round did on one node. */
interface NodeRound extends Partial<Evictions> {
  node: Node;
  /** It begins with "waiting". Undefined once the node can go. */
  reason?: string;
  /** The pod that has not left. */
  pod?: Pod;
  /** The wait ends by itself, so the drain's timeout does not apply. */
  isBounded?: boolean;
  emptyAt?: number;
}

const NODES_AT_ONCE = 10;

export async function drainNodePoolRound(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  step: string,
  request: RoundRequest<PoolDrainMemory>,
): Promise<Result> {
  const { clock, startedAt, timings } = dependencies;
  const checkExpiry = expiryOfAttempt(clock);
  const task = await dueDrain(dependencies, ref, step);
  // If someone has turned GKE's autoscaler on again, the drain starts over by turning it off.
  if (!task || task.pause) return { kind: 'finished' };
  // The time for which the worker was down does not count against the pods.
  const stalledFor = Math.min(request.stalledFor, clock.now() - startedAt);
  const settings = drainSettingsOf(task.resource);
  const force = isForceDue(settings, stalledFor);
  const round = { ...task, ...request, dependencies, settings, stalledFor, force, checkExpiry };

  const cordoned = await cordonNodes(dependencies, task);
  if (cordoned.length > 0) {
    const memory = withOccupied(round.memory, cordoned);
    const progressed = isAnyAwaited(memory, cordoned);
    const wait = { memory, progressed, retryAfter: timings.drainSettle };
    return waiting(round, 'waiting for the scheduler to notice a cordon', wait);
  }
  const batch = occupied(round.memory, task.nodes).slice(0, NODES_AT_ONCE);
  const results = await allEnded(batch.map((node) => drainNode(round, node)));
  const emptied = results.filter(({ reason }) => !reason).map(({ node }) => node);
  const waits = results.filter(({ reason }) => reason);
  const memory = remember(withEmptied(round.memory, emptied), results);
  const busy = waits.filter(({ isBounded }) => isBounded && !force).map(({ node }) => node);
  const progressed = isAnyAwaited(round.memory, [...emptied, ...busy]);
  if (occupied(memory, task.nodes).length === 0) {
    const idleFor = progressed ? 0 : stalledFor;
    return sendIfEmpty({ ...round, memory, stalledFor: idleFor }, progressed);
  }
  const asked = retryAfterOf(results.flatMap(({ refused = [] }) => refused));
  return waiting(round, waits[0]?.reason ?? 'waiting to drain the next nodes', {
    memory,
    progressed,
    timeLeft: emptied.length > 0 ? undefined : timeLeft(settings, stalledFor),
    retryAfter: boundedRetryAfter(settings, stalledFor, asked),
  });
}

/** Like Promise.all, but no eviction is still on its way when it rejects. */
async function allEnded<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

function remember(memory: PoolDrainMemory, results: NodeRound[]): PoolDrainMemory {
  const emptyAt: PoolDrainMemory['emptyAt'] = {};
  for (const result of results) {
    if (result.emptyAt !== undefined) emptyAt[result.node.name] = result.emptyAt;
  }
  const stalls = results.flatMap(({ pod, reason }) =>
    reason ? { pod: pod?.uid, reason: withoutStop(reason) } : [],
  );
  const evicted = results.flatMap((result) => result.evicted ?? []);
  return { ...withEvicted(memory, evicted), emptyAt, stalls };
}

async function drainNode(round: Round, node: Node): Promise<NodeRound> {
  const { kube, events, clock } = round.dependencies;
  const { resource, memory, settings, force, checkExpiry } = round;
  const { disruption } = round.step;
  const pods = (await podsOn(kube, node.name)).filter((pod) => mustLeave(pod, disruption));
  const around = pods.some(isEssential) ? await readCluster(kube) : undefined;
  const evictedPods = memory.evicted.map(({ key }) => key);
  const now = clock.now();
  const step = nextPoolDrainStep(node, pods, { now, force, settings, around, evictedPods });
  if (step.kind === 'done') {
    return disruption.kind === 'taint' ? { node } : lookAtEmptyNode(round, node);
  }
  const movable = pods.filter(isMovable);
  const pod = movable.find((one) => podProtection(one, now, settings)) ?? movable[0];
  if (step.kind === 'abort') return { node, pod, reason: `waiting for a blocker: ${step.reason}` };
  const evictions = await evictPods(kube, step.evict, {
    force,
    checkExpiry,
    recordEvent: (event) => events.record(resource, event),
  });
  const [refused] = evictions.refused;
  return {
    ...evictions,
    node,
    pod: refused?.pod ?? pod,
    reason: refused
      ? toBlocker(refused, 'waiting to evict').reason
      : `waiting for ${step.waitingFor}`,
    isBounded: step.stopping || evictions.evicted.length > 0,
  };
}

async function lookAtEmptyNode(round: Round, node: Node): Promise<NodeRound> {
  const { kube, events, timings } = round.dependencies;
  const { resource, memory, elapsed } = round;
  const emptyAt = memory.emptyAt[node.name] ?? elapsed;
  const { reason, warning } = await checkEmptyNode(kube, node.name, {
    node,
    mustDetach: false,
    elapsed: elapsed - emptyAt,
    detachTimeout: timings.detachTimeout,
  });
  if (warning) events.record(resource, warning);
  return { node, reason, emptyAt, isBounded: true };
}

/** Lists the pods of every node once more, and sends the change if none is in its way. */
async function sendIfEmpty(round: Round, progressed: boolean): Promise<Result> {
  const { dependencies, resource, step, members, nodes, memory, settings, stalledFor } = round;
  const { kube, clock } = dependencies;
  const { disruption } = step;
  const pods = (await podsOnAll(kube, nodes)).filter((pod) => mustLeave(pod, disruption));
  const evictedPods = memory.evicted.map(({ key }) => key);
  const facts = { now: clock.now(), force: round.force, settings, evictedPods };
  // A pod that names its node may have come to one that was emptied early.
  const refilled = nodes.filter((node) => {
    const own = pods.filter(({ nodeName }) => nodeName === node.name);
    return nextPoolDrainStep(node, own, facts).kind !== 'done';
  });
  if (refilled.length > 0) {
    const wait = { memory: withOccupied(memory, refilled), progressed };
    return waiting(round, 'waiting for pods that have just come', wait);
  }
  const wait = { memory, progressed, timeLeft: settings.timeoutMs - stalledFor };
  if (!settings.force) {
    const budgets = await kube.list<KubeObject>(Resource.disruptionBudgets);
    const loss = whyNotAllAtOnce(nodes, disruption, { ...toCluster(budgets), pods });
    if (loss) {
      const reason = `waiting for a blocker: ${loss.reason}`;
      const stalls = [{ pod: pods.find(({ key }) => key === loss.pod)?.uid, reason }];
      return waiting(round, reason, { ...wait, memory: { ...memory, stalls } });
    }
  }
  // An instance that is still starting could register and get pods, which the request would kill.
  const starting = members.filter(({ node, isFailing }) => !node && !isFailing);
  // One that stays in the pool is waited for and cordoned like the rest, unless it never registers.
  if (disruption.kind === 'taint' && starting[0] && !settings.force && wait.timeLeft > 0) {
    const reason = `waiting for instance ${starting[0].name} to register`;
    return waiting(round, reason, wait);
  }
  round.checkExpiry();
  if (disruption.kind === 'shrink') {
    return { kind: 'finished', result: await sendStep(dependencies, round, step, members) };
  }
  if (disruption.kind !== 'taint' && starting.length > 0 && nodes.length > 0) {
    const result = await deleteStartingInstances(dependencies, resource, step, starting);
    return { kind: 'finished', result };
  }
  return { kind: 'finished', result: await sendStep(dependencies, round, step) };
}

/** Puts what the drain waits for in the resource's condition, and tells the workflow. */
async function waiting(
  { dependencies: { pools, clock }, resource, nodes }: Round,
  words: string,
  wait: Omit<Waiting<PoolDrainMemory>, 'kind' | 'blocker'>,
): Promise<Result> {
  const reason = withoutStop(words);
  const left = occupied(wait.memory, nodes).length;
  const message = `${left} of ${nodes.length} nodes are left, ${reason}.`;
  await pools
    .editStatus(refOf(resource), ({ status }) =>
      withTrouble({ ...resource, status }, { reason: 'Draining', message }, clock.now()),
    )
    .catch(ignoreRefusal);
  return { ...wait, kind: 'waiting', blocker: { code: 'DrainFailed', reason } };
}

function withoutStop(text: string): string {
  return text.replace(/\.$/, '');
}
