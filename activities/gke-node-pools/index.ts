import { withFinalizer } from '../../adapters/kubernetes/store.js';
import { isSameJson } from '../../core/json.js';
import type { Next } from '../../core/gke-node-pools/choose.js';
import { withStatusBackup } from '../../core/gke-node-pools/origin.js';
import { findCondition } from '../../core/api/conditions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { Finalizer, refOf, type ObjectRef } from '../../core/api/names.js';
import { notYet } from '../drain/attempts.js';
import { assess, publish, type Assessment } from './assess.js';
import type { PoolDependencies } from './dependencies.js';
import { cordonNodePool, undoNodePoolDrain } from './drain.js';
import { drainNodePoolRound } from './drain-round.js';
import { uncordonNodes } from './pool-nodes.js';
import { checkZoneOperations, sendStep, type ZoneOperations } from './requests.js';

export type PoolActivities = ReturnType<typeof createPoolActivities>;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- It defines the type.
export function createPoolActivities(dependencies: PoolDependencies) {
  return {
    reviewNodePool: reviewNodePool.bind(null, dependencies),
    changeNodePool: changeNodePool.bind(null, dependencies),
    checkNodePool: checkNodePool.bind(null, dependencies),
    checkZoneOperations: checkZoneOperations.bind(null, dependencies),
    cordonNodePool: cordonNodePool.bind(null, dependencies),
    drainNodePoolRound: drainNodePoolRound.bind(null, dependencies),
    undoNodePoolDrain: undoNodePoolDrain.bind(null, dependencies),
    releaseNodePool: releaseNodePool.bind(null, dependencies),
  };
}

/** Brings the status up to date, and says what to do. Undefined when the resource is gone. */
async function reviewNodePool(
  dependencies: PoolDependencies,
  ref: ObjectRef,
): Promise<{ next: Next; summary: string[] } | undefined> {
  const { pools } = dependencies;
  const edited = await pools.edit(ref, (pool) => withFinalizer(pool, Finalizer.gkeNodePool));
  const assessment = needsWorkflow(edited?.after) && (await assess(dependencies, ref));
  if (!assessment) return undefined;
  if (!(await publish(dependencies, assessment))) throw notYet('The resource has just changed.');
  if (assessment.trouble?.kind === 'Transient') throw assessment.trouble;
  await pools.edit(ref, withStatusBackup);
  return { next: assessment.next, summary: summarize(assessment) };
}

/** Sends the step, if it is still the one to send. */
async function changeNodePool(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  step: string,
): Promise<ZoneOperations | undefined> {
  const assessment = await assess(dependencies, ref);
  if (!assessment?.step || !isSameJson(assessment.next, { act: 'send', step })) return undefined;
  return sendStep(dependencies, assessment, assessment.step);
}

/** Looks once, and fails with "not yet" while GKE is working and there is nothing new to report. */
async function checkNodePool(dependencies: PoolDependencies, ref: ObjectRef): Promise<void> {
  const assessment = await assess(dependencies, ref);
  if (assessment?.next.act !== 'await' || hasNews(assessment)) return;
  throw notYet('GKE is still working on the pool.');
}

/** Lets the resource go. Resolves to a new one of the same name, if there is one. */
async function releaseNodePool(
  dependencies: PoolDependencies,
  ref: ObjectRef,
): Promise<ObjectRef | undefined> {
  const { pools } = dependencies;
  const assessment = await assess(dependencies, ref);
  // Its finalizer may have been taken off by hand, in the middle of a drain.
  if (!needsWorkflow(assessment?.resource)) await uncordonNodes(dependencies, ref);
  if (assessment?.next.act === 'release') await pools.removeFinalizer(ref, Finalizer.gkeNodePool);
  const current = await pools.read({ namespace: ref.namespace, name: ref.name });
  return current && needsWorkflow(current) ? refOf(current) : undefined;
}

export function needsWorkflow(resource: GkeNodePool | undefined): boolean {
  if (!resource) return false;
  const { deletionTimestamp, finalizers = [] } = resource.metadata;
  return !deletionTimestamp || finalizers.includes(Finalizer.gkeNodePool);
}

export function hasNews({ resource, status }: Assessment): boolean {
  return !isSameJson(resource.status, status);
}

function summarize({ status, own, next }: Assessment): string[] {
  const synced = findCondition(status.conditions, 'Synced');
  const nodes = own && `${status.currentNodeCount} nodes of type ${own.pool.config.machineType}`;
  return [
    `${synced?.reason}: ${synced?.message}`,
    ...(own ? [`Node pool ${own.ref.pool} of cluster ${own.ref.cluster} has ${nodes}.`] : []),
    ...(status.retry && next.act === 'rest'
      ? [`Attempt ${status.retry.failures + 1} is due at ${status.retry.at}.`]
      : []),
  ];
}
