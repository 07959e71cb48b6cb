// Moves the pods off a closed node, a tier at a time, until it is empty or its time is up.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { isStatus, KubeError } from '../../adapters/kubernetes/client.js';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import { termsOf } from '../../core/config/policy.js';
import { groupKeyOf, isUnproven, phaseOf, toMachine } from '../../core/fleet/machine.js';
import { STOPPED } from '../../core/groups/resolve.js';
import { impliedRetirement, drainManner } from '../../core/lifecycle/retirement.js';
import { note } from '../../core/lifecycle/transitions.js';
import { nextDrainStep, type DrainStep } from '../../core/planning/removals/drain-step.js';
import { drainSettings } from '../../core/planning/removals/settings.js';
import type { Blocker } from '../../core/planning/removals/verdicts.js';
import type { ObjectRef } from '../../core/resources/names.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { isMovable, type Pod } from '../../core/scheduling/pod.js';
import { fromTimestamp, SECOND } from '../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { cachedWorld, groupOf } from '../world.js';
import { advance, isKept } from './journal.js';
import { readNode } from './own-node.js';

export type DrainBlocker = Pick<Blocker, 'code' | 'reason'>;

type Tier = Extract<DrainStep, { kind: 'proceed' }>;

/** What became of one pod. With neither field set, its Deployment is replacing it. */
interface Outcome {
  pod: Pod;
  evicted?: boolean;
  refusal?: KubeError;
}

export const POLL = SECOND;
/** Most pods stop at once, so the look that follows an eviction comes sooner. */
const FIRST_LOOK = POLL / 4;
const PARALLEL_EVICTIONS = 8;

export async function readDraining(
  { records }: Dependencies,
  ref: ObjectRef,
): Promise<VpsieNode | undefined> {
  const record = await records.read(ref);
  return record && ['Terminating', 'Failed'].includes(phaseOf(record)) ? record : undefined;
}

/** Resolves to what stopped it, or to nothing once the node is empty. */
export async function evictAll(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<DrainBlocker | undefined> {
  const { cache, policy, timings, startedAt } = dependencies;
  const calledAt = Date.now();
  let waiting: DrainBlocker | undefined;
  for (;;) {
    const record = await readDraining(dependencies, ref);
    if (!record) return undefined;
    // The time for which we were down is not held against the pods.
    const began = Math.max(fromTimestamp(record.status?.terminatingAt) ?? calledAt, startedAt);
    const group = cache.groups.get(groupKeyOf(record));
    const settings = drainSettings(group ? termsOf(group, policy.current).spec : {});
    const manner = drainManner(settings, Date.now() - began - timings.drainSettle);
    const force = manner === 'force';

    const step = await nextStep(dependencies, record, force);
    if (step.kind === 'done') return undefined;
    if (step.kind === 'abort') return { code: step.code, reason: step.reason };
    if (manner === 'giveUp' && waiting) {
      return { ...waiting, reason: `it ran out of time ${waiting.reason}` };
    }
    const outcomes = await evictTier(dependencies, record, step, force);
    waiting = holdUpOf(step, outcomes);
    const evicted = outcomes.flatMap(({ pod, evicted }) => (evicted ? pod.key : []));
    await noteProgress(dependencies, record, waiting.reason, evicted);
    const asked = outcomes.map(({ refusal }) => (refusal?.retryAfterSeconds ?? 0) * SECOND);
    await sleep(Math.max(evicted.length > 0 ? FIRST_LOOK : POLL, ...asked));
  }
}

/** The node and its pods come straight from the API server: a watch may be a moment behind. */
export async function nextStep(
  dependencies: Dependencies,
  record: VpsieNode,
  force = false,
): Promise<DrainStep> {
  const machine = toMachine(record);
  machine.retirement ??= impliedRetirement(record, Date.now());
  const halt = await haltReason(dependencies, record, machine.retirement.code === 'Deleted');
  if (halt) return { kind: 'abort', code: 'Halted', reason: halt };
  const node = await readNode(dependencies, record);
  if (node?.ready && isUnproven(record)) {
    return { kind: 'abort', code: 'Unproven', reason: "the machine may be someone else's" };
  }
  const pods = node ? await workloads.podsOn(dependencies.kube, node.name) : [];
  const { cluster, fleet, now } = await cachedWorld(dependencies);
  const others = pods.some(isMovable) ? cluster.pods : [];
  cluster.pods = [...others.filter(({ nodeName }) => nodeName !== machine.nodeName), ...pods];
  cluster.nodes = cluster.nodes.filter(({ name }) => name !== node?.name).concat(node ?? []);
  const drain = { cluster, fleet, machine, now, force };
  // With no pod to place there is no simulation, and copying the world would be most of the work.
  return pods.some(isMovable)
    ? dependencies.planner.ask('nextDrainStep', drain)
    : nextDrainStep(drain);
}

/** Puts what the drain waits for where kubectl shows it. */
export async function noteProgress(
  dependencies: Dependencies,
  record: VpsieNode,
  message: string,
  evicted: string[] = [],
): Promise<void> {
  await advance(dependencies, record, ['Terminating'], (current, now) => ({
    ...note(current, [{ type: 'Drained', holds: false, reason: 'Draining', message }], now),
    evictedPods: [...new Set([...(current.status?.evictedPods ?? []), ...evicted])],
  }));
}

/** A deletion goes ahead in a paused group; only the stop switch holds it. */
async function haltReason(
  dependencies: Dependencies,
  record: VpsieNode,
  isDeletion: boolean,
): Promise<string | undefined> {
  if (await dependencies.stopSwitch.isSet()) return `the group ${STOPPED.reason}`;
  const halted = isDeletion ? undefined : (await groupOf(dependencies, record))?.halted;
  if (halted) return `the group ${halted.reason}`;
  return (await isKept(dependencies, record)) ? 'the machine is to be retained' : undefined;
}

async function evictTier(
  { kube, events }: Dependencies,
  record: VpsieNode,
  tier: Tier,
  force: boolean,
): Promise<Outcome[]> {
  async function evict(pod: Pod): Promise<Outcome> {
    const refusal = await workloads.evict(kube, pod);
    if (!refusal) return { pod, evicted: true };
    if (!force) return { pod, refusal };
    await workloads.deletePod(kube, pod);
    const message = `Deleted pod ${pod.key}, as the drain's time is up and force is set`;
    events.record(record, { reason: 'PodForceDeleted', message, warning: true });
    return { pod, evicted: true };
  }

  async function surge(pod: Pod): Promise<Outcome> {
    const stamp = record.status?.terminatingAt ?? record.metadata.creationTimestamp;
    try {
      return (await workloads.restartDeployment(kube, pod, stamp)) ? { pod } : await evict(pod);
    } catch (error) {
      // The right to patch Deployments is optional, and a webhook may object.
      if (error instanceof KubeError && isStatus(error, 400, 403, 422)) {
        return { pod, refusal: error };
      }
      throw error;
    }
  }

  const limit = pLimit(PARALLEL_EVICTIONS);
  return [...(await limit.map(tier.surge, surge)), ...(await limit.map(tier.evict, evict))];
}

function holdUpOf({ waitingFor }: Tier, outcomes: Outcome[]): DrainBlocker {
  const { pod, refusal } = outcomes.find((outcome) => outcome.refusal) ?? {};
  if (!pod || !refusal) return { code: 'DrainFailed', reason: `waiting for ${waitingFor}` };
  const code = /disruption ?budget/i.test(refusal.message) ? 'PodDisruptionBudget' : 'DrainFailed';
  return { code, reason: `waiting to evict pod ${pod.key}: ${refusal.message}` };
}
