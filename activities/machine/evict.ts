// Moves the pods off a closed node, a tier at a time, until it is empty or its time is up.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { isStatus, KubeError } from '../../adapters/kubernetes/client.js';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import { termsOf } from '../../core/config/policy.js';
import { groupKeyOf, phaseOf } from '../../core/fleet/machine.js';
import { drainManner } from '../../core/lifecycle/retirement.js';
import { note } from '../../core/lifecycle/transitions.js';
import type { DrainStep } from '../../core/planning/removals/drain-step.js';
import { drainSettings } from '../../core/planning/removals/settings.js';
import type { Blocker } from '../../core/planning/removals/verdicts.js';
import type { ObjectRef } from '../../core/resources/names.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import type { Pod } from '../../core/scheduling/pod.js';
import { fromTimestamp, SECOND } from '../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { advance } from './journal.js';
import { nextStep } from './next-step.js';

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

    let step = await nextStep(dependencies, record, { force });
    if (step.kind === 'done') step = await nextStep(dependencies, record, { force, afresh: true });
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
