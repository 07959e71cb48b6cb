// The start and the end of a pool's drain. GKE's own requests heed no PodDisruptionBudget, so the
// nodes that a change would take pods off are emptied first.
import type { ObjectRef } from '../../core/api/names.js';
import type { Cordoned, DrainBlocker } from '../../core/drain/rounds.js';
import { nodesIn } from '../../core/gke-node-pools/drain-plan.js';
import { newDrainMemory, occupied } from '../../core/gke-node-pools/drain-progress.js';
import type { PoolDrainMemory } from '../../core/gke-node-pools/drain-progress.js';
import { isCordonedBy, whyNotAllAtOnce } from '../../core/gke-node-pools/drain.js';
import { isDisruptive } from '../../core/gke-node-pools/steps.js';
import { toUndoneDrains, withUndoneDrains } from '../../core/gke-node-pools/undone.js';
import { assess, recordFailure, type DrainTask } from './assess.js';
import type { PoolDependencies } from './dependencies.js';
import { cordonNodes, readCluster } from './pool-nodes.js';
import { passesPreflight } from './preflight.js';
import { sendStep, type ZoneOperations } from './requests.js';

/** Undefined once the step with this id is no longer the one that is due. */
export async function dueDrain(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  id: string,
): Promise<DrainTask | undefined> {
  const assessment = await assess(dependencies, ref);
  if (assessment?.trouble?.kind === 'Transient') throw assessment.trouble;
  if (assessment?.next.act !== 'drain') return undefined;
  const { resource, step, members } = assessment;
  const recorded = resource.status?.drain;
  if (step?.id !== id || recorded?.step !== id || !isDisruptive(step) || !members) return undefined;
  // Only a node that the status names may be cordoned, so that it is uncordoned whatever happens.
  const isRecorded = members.every(({ name }) => recorded.instances?.includes(name) ?? true);
  return isRecorded ? { ...assessment, step, members, nodes: nodesIn(members) } : undefined;
}

export async function cordonNodePool(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  step: string,
): Promise<Cordoned<PoolDrainMemory> | undefined> {
  const task = await dueDrain(dependencies, ref, step);
  if (!task) return undefined;
  const { resource, nodes } = task;
  const hasBegun = nodes.some((node) => isCordonedBy(node, resource));
  if (!hasBegun && !(await passesPreflight(dependencies, task))) return undefined;
  if (task.pause) {
    await sendStep(dependencies, task, task.pause);
    return undefined;
  }
  const cordoned = await cordonNodes(dependencies, task);
  const settle = cordoned.length > 0 ? dependencies.timings.drainSettle : 0;
  return { settle, memory: newDrainMemory(nodes) };
}

/** Records why the drain failed. The next review sees that, and uncordons the nodes. */
export async function undoNodePoolDrain(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  id: string,
  { blocker, memory }: { blocker: DrainBlocker; memory: PoolDrainMemory },
): Promise<ZoneOperations | undefined> {
  const task = await dueDrain(dependencies, ref, id);
  if (!task) return undefined;
  const { resource, step, members } = task;
  const cluster = await readCluster(dependencies.kube);
  // A shrink still removes the nodes that it has emptied, so that their pods did not move in vain.
  const emptied = members.filter(({ node }) => !node || occupied(memory, [node]).length === 0);
  const mayGo =
    step.disruption.kind === 'shrink' &&
    emptied.length > 0 &&
    !whyNotAllAtOnce(nodesIn(emptied), step.disruption, cluster);
  const sent = mayGo ? await sendStep(dependencies, task, step, emptied) : undefined;

  const message = `The drain was undone: ${blocker.reason}.`;
  const failure = { reason: 'DrainBlocked', message, step: step.id };
  await recordFailure(dependencies, resource, failure, {
    undoneDrains: withUndoneDrains(resource, toUndoneDrains(resource, memory, cluster)),
  });
  return sent;
}
