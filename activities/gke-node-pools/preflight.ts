// The last checks before a drain, for what cannot be read from the cluster's objects.
import { heartbeat } from '@temporalio/activity';
import * as workloads from '../../adapters/kubernetes/workloads.js';
import { GoogleError } from '../../providers/gke/core/failures.js';
import { drainSettingsOf, mustLeave } from '../../core/gke-node-pools/drain.js';
import type { Obstacle } from '../../core/gke-node-pools/intent.js';
import { toRefusedDrain, withUndoneDrains } from '../../core/gke-node-pools/undone.js';
import { refOf } from '../../core/api/names.js';
import { isMovable } from '../../core/scheduling/pod.js';
import { recordFailure, type DrainTask } from './assess.js';
import type { PoolDependencies } from './dependencies.js';
import { podsOnAll } from './pool-nodes.js';

const TO_DELETE_INSTANCES = ['compute.instanceGroupManagers.update', 'compute.zoneOperations.get'];
const TO_CHANGE_POOLS = ['container.clusters.update'];
const TRY_LATER = 429;

/** False if the drain, or the request after it, would be refused. The resource then says why. */
export async function passesPreflight(
  dependencies: PoolDependencies,
  task: DrainTask,
): Promise<boolean> {
  const { kube, pools, timings, clock } = dependencies;
  const { resource, step, nodes } = task;
  const pods = await podsOnAll(kube, nodes);
  const leaving = pods.filter((pod) => isMovable(pod) && mustLeave(pod, step.disruption));
  if (leaving.length === 0) return true;
  const fail = async (obstacle: Obstacle): Promise<false> => {
    await recordFailure(dependencies, resource, { ...obstacle, step: step.id });
    return false;
  };
  const lack = await lackOfRights(dependencies, task);
  if (lack) return fail(lack);
  if (drainSettingsOf(resource).force) return true;

  // An admission webhook or policy may refuse an eviction that every budget allows.
  for (const pod of leaving) {
    const refusal = await workloads.evict(kube, pod, { dryRun: true });
    heartbeat();
    if (!refusal) continue;
    const reason = `pod ${pod.key} cannot be evicted: ${refusal.message.replace(/\.$/, '')}`;
    if (refusal.status === TRY_LATER) {
      return fail({ reason: 'DrainBlocked', message: `The drain could not finish: ${reason}.` });
    }
    const refused = toRefusedDrain({ pod, reason }, resource, { now: clock.now(), ...timings });
    await pools.editStatus(refOf(resource), (current) => ({
      ...current.status,
      undoneDrains: withUndoneDrains(current, [refused]),
    }));
    return false;
  }
  return true;
}

async function lackOfRights(
  { google }: PoolDependencies,
  { step }: DrainTask,
): Promise<Obstacle | undefined> {
  const needed = step.write.call === 'deleteInstances' ? TO_DELETE_INSTANCES : TO_CHANGE_POOLS;
  try {
    const missing = (await google.missingPermissions(step.ref.project, needed)).join(' and ');
    const message = `${step.message} That needs ${missing}, so no pod is evicted for it.`;
    return missing ? { reason: 'Denied', message } : undefined;
  } catch (error) {
    // The API that answers this is optional, and the request itself will show a missing right.
    if (error instanceof GoogleError) return undefined;
    throw error;
  }
}
