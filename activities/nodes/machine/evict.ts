// Moves the pods off a closed node, a tier at a time, until it is empty or has stalled too long.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { monotonicNow } from '../../../adapters/clock.js';
import { KubeError } from '../../../adapters/kubernetes/client.js';
import * as workloads from '../../../adapters/kubernetes/workloads.js';
import { termsOf } from '../../../core/config/policy.js';
import { groupKeyOf, phaseOf } from '../../../core/fleet/machine.js';
import { drainMode } from '../../../core/lifecycle/retirement.js';
import { note } from '../../../core/lifecycle/transitions.js';
import type { DrainRound, DrainStep } from '../../../core/drain/drain-step.js';
import { drainSettings } from '../../../core/scale-down/settings.js';
import type { Blocker } from '../../../core/scale-down/verdicts.js';
import type { ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Pod } from '../../../core/scheduling/pod.js';
import { fromTimestamp, SECOND } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus } from './status.js';
import { nextStep } from './next-step.js';
import { firstRefused, isByBudget, isDenial, PARALLEL_EVICTIONS, toBlocker } from './refusals.js';

export type DrainBlocker = Omit<Blocker, 'until'>;

/** What became of one pod. With neither field set, its Deployment is replacing it. */
interface Outcome {
  pod: Pod;
  evicted?: boolean;
  refusal?: KubeError;
}

export const POLL = SECOND;
/** Most pods stop at once, so the look that follows an eviction comes sooner. */
const FIRST_LOOK = POLL / 4;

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
  let progressAt = monotonicNow();
  let waiting: DrainBlocker | undefined;
  for (;;) {
    const record = await readDraining(dependencies, ref);
    if (!record) return undefined;
    // The time for which we were down is not held against the pods.
    const began = Math.max(fromTimestamp(record.status?.terminatingAt) ?? calledAt, startedAt);
    const group = cache.groups.get(groupKeyOf(record));
    const settings = drainSettings(group ? termsOf(group, policy.current).spec : {});
    const manner = drainMode(settings, Date.now() - began - timings.drainSettle);
    const force = manner === 'force';

    let step = await nextStep(dependencies, record, { force });
    if (step.kind === 'done') step = await nextStep(dependencies, record, { force, afresh: true });
    const round = await playRound(dependencies, record, { step, force, suspect: waiting?.pod });
    if (round.step.kind === 'done') return undefined;
    if (round.step.kind === 'abort') {
      const { code, reason, pod } = round.step;
      return { code, reason, pod };
    }
    waiting = holdUpOf(round.step, round.outcomes);
    const evicted = round.outcomes.flatMap(({ pod, evicted }) => (evicted ? pod.key : []));
    await noteProgress(dependencies, record, waiting.reason, evicted);

    // Undoing a drain that is getting on would only bring its pods back, to be evicted again.
    if (evicted.length > 0 || round.step.stopping) progressAt = monotonicNow();
    else if (
      manner === 'giveUp' &&
      monotonicNow() - progressAt >= Math.max(settings.timeoutMs, POLL)
    ) {
      return { ...waiting, reason: `it ran out of time ${waiting.reason}` };
    }
    const asked = round.outcomes.map(({ refusal }) => (refusal?.retryAfterSeconds ?? 0) * SECOND);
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
  await updateStatus(dependencies, record, ['Terminating', 'Failed'], (current, now) => ({
    ...note(current, [{ type: 'Drained', holds: false, reason: 'Draining', message }], now),
    evictedPods: [...new Set([...(current.status?.evictedPods ?? []), ...evicted])],
  }));
}

/**
 * `step` was made from the node's own pods. The whole cluster is simulated only once the dry runs
 * have passed and a pod is about to go. `suspect` is the pod that held the last round.
 */
async function playRound(
  dependencies: Dependencies,
  record: VpsieNode,
  { step, force, suspect }: { step: DrainStep; force: boolean; suspect?: string },
): Promise<{ step: DrainStep; outcomes: Outcome[] }> {
  if (step.kind !== 'proceed' || step.evict.length + step.surge.length === 0) {
    return { step, outcomes: [] };
  }
  const isSuspect = ({ key }: Pod): number => Number(key === suspect);
  const doubtful = step.tryFirst.toSorted((first, second) => isSuspect(second) - isSuspect(first));
  const refused = await firstRefused(dependencies.kube, doubtful);
  if (refused && (isByBudget(refused.refusal) || isDenial(refused.refusal))) {
    return { step, outcomes: [refused] };
  }
  const needsRoom = [...step.evict, ...step.surge].some(({ daemon }) => !daemon);
  const checked = await nextStep(dependencies, record, { force, withRoom: needsRoom });
  if (checked.kind !== 'proceed') return { step: checked, outcomes: [] };
  if (!refused)
    return { step: checked, outcomes: await evictTier(dependencies, record, checked, force) };
  // Some operators refuse an eviction, and then move the pod themselves. It alone is asked for.
  const alone = checked.evict.filter(({ uid }) => uid === refused.pod.uid);
  const outcomes = await evictTier(dependencies, record, { evict: alone, surge: [] }, force);
  return { step: checked, outcomes: outcomes.length > 0 ? outcomes : [refused] };
}

async function evictTier(
  { kube, events }: Dependencies,
  record: VpsieNode,
  tier: Pick<DrainRound, 'evict' | 'surge'>,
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
    return (await workloads.restartDeployment(kube, pod, stamp)) ? { pod } : evict(pod);
  }

  // The right to patch Deployments is optional, and a webhook may object to that or to a deletion.
  const unlessDenied = (act: typeof evict) => (pod: Pod) =>
    act(pod).catch((error: unknown): Outcome => {
      if (error instanceof KubeError && isDenial(error)) return { pod, refusal: error };
      throw error;
    });
  const limit = pLimit(PARALLEL_EVICTIONS);
  const surged = await limit.map(tier.surge, unlessDenied(surge));
  return [...surged, ...(await limit.map(tier.evict, unlessDenied(evict)))];
}

function holdUpOf({ waitingFor, cause, surge }: DrainRound, outcomes: Outcome[]): DrainBlocker {
  const { pod, refusal } = outcomes.find((outcome) => outcome.refusal) ?? {};
  if (!pod || !refusal) return { ...cause, reason: `waiting for ${waitingFor}` };
  const blocker = toBlocker({ pod, refusal }, 'waiting to evict');
  // A dry run of the eviction cannot tell when a restart of the Deployment would be allowed.
  return surge.includes(pod) ? { ...blocker, refused: undefined } : blocker;
}
