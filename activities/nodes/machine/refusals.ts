// Asks the API server whether evictions would succeed, without making them.
import { isStatus, type KubeClient, type KubeError } from '../../../adapters/kubernetes/client.js';
import { evict } from '../../../adapters/kubernetes/workloads.js';
import type { Blocker } from '../../../core/scale-down/verdicts.js';
import type { Pod } from '../../../core/scheduling/pod.js';

export interface Refused {
  pod: Pod;
  refusal: KubeError;
}

export const PARALLEL_EVICTIONS = 8;

/** The first of the pods whose eviction would be refused in a way that `counts`. */
export async function firstRefused(
  kube: KubeClient,
  pods: Pod[],
  counts: (refusal: KubeError) => boolean = () => true,
): Promise<Refused | undefined> {
  // The first is the likeliest, so a drain that is held asks one question in each round.
  for (let from = 0, size = 1; from < pods.length; from += size, size = PARALLEL_EVICTIONS) {
    const answers = await Promise.all(
      pods.slice(from, from + size).map(async (pod) => {
        const refusal = await evict(kube, pod, { dryRun: true });
        return refusal && counts(refusal) ? { pod, refusal } : undefined;
      }),
    );
    const refused = answers.find(Boolean);
    if (refused) return refused;
  }
  return undefined;
}

export function isByBudget({ message }: KubeError): boolean {
  return /disruption ?budget/i.test(message);
}

/** A plain no. An operator that moves the pod itself when asked answers 429 or 500 meanwhile. */
export function isDenial(refusal: KubeError): boolean {
  return isStatus(refusal, 400, 403, 422);
}

export function toBlocker({ pod, refusal }: Refused, verb = 'cannot evict'): Blocker {
  const reason = `${verb} pod ${pod.key}: ${refusal.message}`;
  return isByBudget(refusal)
    ? { code: 'PodDisruptionBudget', reason, pod: pod.key }
    : { code: 'DrainFailed', reason, pod: pod.key, refused: true };
}
