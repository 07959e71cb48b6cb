// Evictions, and dry runs of them.
import pLimit from 'p-limit';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import type { EventSpec } from '../../adapters/kubernetes/events.js';
import { isByBudget, isDenial } from '../../adapters/kubernetes/refusals.js';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import type { Blocker } from '../../core/scale-down/verdicts.js';
import type { Pod } from '../../core/scheduling/pod.js';
import { SECOND } from '../../core/time.js';
import type { Expiry } from './attempts.js';

export interface Refused {
  pod: Pod;
  refusal: KubeError;
}

export interface Evictions {
  evicted: Pod[];
  refused: Refused[];
}

interface EvictionOptions {
  checkExpiry: Expiry;
  /** A pod whose eviction is refused is deleted. */
  force?: boolean;
  /** Pods whose Deployment is restarted instead, once for each `stamp`. */
  surge?: { pods: Pod[]; stamp: string };
  recordEvent?: (event: EventSpec) => void;
}

const PARALLEL_EVICTIONS = 8;

export async function evictPods(
  kube: workloads.WorkloadClient,
  pods: Pod[],
  { checkExpiry, force, surge, recordEvent }: EvictionOptions,
): Promise<Evictions> {
  const result: Evictions = { evicted: [], refused: [] };

  async function remove(pod: Pod): Promise<void> {
    checkExpiry();
    const isSurged = surge?.pods.includes(pod);
    if (surge && isSurged && (await workloads.restartDeployment(kube, pod, surge.stamp))) return;
    checkExpiry();
    const refusal = await workloads.evict(kube, pod);
    if (refusal && !force) return void result.refused.push({ pod, refusal });
    if (refusal) {
      checkExpiry();
      await workloads.deletePod(kube, pod);
      const message = `Deleted pod ${pod.key}, as the drain's time is up and force is set`;
      recordEvent?.({ reason: 'PodForceDeleted', message, warning: true });
    }
    result.evicted.push(pod);
  }

  const limit = pLimit(PARALLEL_EVICTIONS);
  const errors: unknown[] = [];
  for (const batch of [surge?.pods ?? [], pods]) {
    // Every call ends before an error is thrown, so that none outlives a failed round.
    await limit.map(batch, (pod) =>
      remove(pod).catch((error: unknown) => {
        // The right to patch Deployments is optional, and a webhook may object to a deletion.
        const isDenied = error instanceof KubeError && isDenial(error);
        if (isDenied) result.refused.push({ pod, refusal: error });
        else errors.push(error);
      }),
    );
  }
  if (errors.length > 0) throw errors[0];
  return result;
}

/** The first of the pods whose eviction would be refused in a way that `counts`. */
export async function firstRefused(
  kube: workloads.WorkloadClient,
  pods: Pod[],
  counts: (refusal: KubeError) => boolean = () => true,
): Promise<Refused | undefined> {
  // The first pod is the likeliest and is tried alone, so a blocked drain makes one call a round.
  for (let from = 0, size = 1; from < pods.length; from += size, size = PARALLEL_EVICTIONS) {
    const answers = await Promise.all(
      pods.slice(from, from + size).map(async (pod) => {
        const refusal = await workloads.evict(kube, pod, { dryRun: true });
        return refusal && counts(refusal) ? { pod, refusal } : undefined;
      }),
    );
    const refused = answers.find(Boolean);
    if (refused) return refused;
  }
  return undefined;
}

/**
 * After such a refusal of a dry run, the eviction itself is not worth trying. An operator that moves
 * the pod itself when asked answers 429 or 500 meanwhile, which is not one.
 */
export function isFirmRefusal(refusal: KubeError): boolean {
  return isByBudget(refusal) || isDenial(refusal);
}

/** The longest Retry-After among the refusals, in milliseconds. */
export function retryAfterOf(refused: Refused[]): number {
  return Math.max(0, ...refused.map(({ refusal }) => refusal.retryAfterSeconds ?? 0)) * SECOND;
}

export function toBlocker({ pod, refusal }: Refused, verb = 'cannot evict'): Blocker {
  const reason = `${verb} pod ${pod.key}: ${refusal.message}`;
  return isByBudget(refusal)
    ? { code: 'PodDisruptionBudget', reason, pod: pod.key }
    : { code: 'DrainFailed', reason, pod: pod.key, refused: true };
}
