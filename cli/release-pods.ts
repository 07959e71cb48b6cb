// Takes our deletion costs off pods.
import pLimit from 'p-limit';
import type { KubeClient } from '../adapters/kubernetes/client.js';
import { patchDeletionCost } from '../adapters/kubernetes/deletion-cost.js';
import { Resource } from '../adapters/kubernetes/paths.js';
import { isRefused } from '../adapters/kubernetes/refusals.js';
import { keyOf } from '../core/api/names.js';
import type { KubeObject } from '../core/api/object.js';
import { messageOf, UserError } from '../core/errors.js';
import { hasOurDeletionCost } from '../core/lifecycle/handover.js';
import { printNote } from './print.js';

const PARALLEL_WRITES = 8;
const MOST_CONFLICTS = 8;

/** Returns the pods' keys. One that refuses is named, and fails the command only after the others are released. */
export async function releasePods(kube: KubeClient, fieldSelector?: string): Promise<string[]> {
  const pods = await kube.list<KubeObject>(Resource.pods, { metadataOnly: true, fieldSelector });
  const released: string[] = [];
  await pLimit(PARALLEL_WRITES).map(pods.filter(hasOurDeletionCost), async (pod) => {
    try {
      if (!kube.readOnly && !(await removeOurCost(kube, pod))) return;
      released.push(keyOf(pod.metadata));
    } catch (error) {
      if (!isRefused(error)) throw error;
      printNote(`Pod ${keyOf(pod.metadata)} keeps its deletion cost: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  });
  return released;
}

/** False if the pod has gone, or has been given a user's own cost, since it was listed. */
async function removeOurCost(kube: KubeClient, listed: KubeObject): Promise<boolean> {
  let pod: KubeObject | undefined = listed;
  for (let conflicts = 0; pod && hasOurDeletionCost(pod); conflicts++) {
    if (conflicts > MOST_CONFLICTS) {
      throw new UserError(`Pod ${keyOf(pod.metadata)} keeps changing. Run release again.`);
    }
    const result = await patchDeletionCost(kube, pod.metadata, undefined);
    if (result !== 'conflict') return result === 'written';
    pod = await kube.get<KubeObject>(Resource.pods, listed.metadata);
  }
  return false;
}
