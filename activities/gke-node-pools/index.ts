import { sleep } from '@temporalio/activity';
import { isSameJson, withFinalizer } from '../../adapters/kubernetes/store.js';
import type { Next } from '../../core/gke-node-pools/decide.js';
import { withStatusBackup } from '../../core/gke-node-pools/origin.js';
import { findCondition } from '../../core/api/conditions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { Finalizer, refOf, type ObjectName, type ObjectRef } from '../../core/api/names.js';
import { SECOND } from '../../core/time.js';
import { assess, publish, type Assessment, type PoolDependencies } from './assess.js';
import { drainAndSend } from './drain.js';
import { uncordonNodes } from './pool-nodes.js';
import { sendStep } from './requests.js';

export interface PoolReview {
  next: Next;
  /** For the Temporal UI. */
  summary: string[];
}

export interface PoolActivities {
  /** Brings the status up to date, and says what to do. Undefined when the resource is gone. */
  reviewNodePool: (ref: ObjectRef) => Promise<PoolReview | undefined>;
  /** Sends the step, if it is still the one to send. */
  changeNodePool: (ref: ObjectRef, step: string) => Promise<void>;
  /** Polls Google until there is something new to say or do. */
  awaitNodePool: (ref: ObjectRef) => Promise<void>;
  /** One activity, so that no retry or Reset can come to the request without the drain. */
  drainAndChangeNodePool: (ref: ObjectRef, step: string) => Promise<void>;
  /** Lets the resource go, and resolves to a namesake that has taken its place, if one has. */
  releaseNodePool: (ref: ObjectRef) => Promise<ObjectRef | undefined>;
}

const POLL = { first: SECOND / 5, growth: 1.3, longest: 10 * SECOND };

export function createPoolActivities(dependencies: PoolDependencies): PoolActivities {
  const { pools } = dependencies;
  return {
    async reviewNodePool(ref) {
      if (
        !needsWorkflow(
          (await pools.edit(ref, (pool) => withFinalizer(pool, Finalizer.gkeNodePool)))?.after,
        )
      )
        return undefined;
      for (;;) {
        const assessment = await assess(dependencies, ref);
        if (!assessment) return undefined;
        if (!(await publish(dependencies, assessment))) continue;
        if (assessment.trouble?.kind === 'Transient') throw assessment.trouble;
        await pools.edit(ref, withStatusBackup);
        return { next: assessment.next, summary: summarize(assessment) };
      }
    },

    async changeNodePool(ref, step) {
      const assessment = await assess(dependencies, ref);
      const isDue = isSameJson(assessment?.next, { act: 'send', step });
      if (isDue && assessment?.step) await sendStep(dependencies, assessment, assessment.step);
    },

    async awaitNodePool(ref) {
      for (let pause = POLL.first; ; pause = Math.min(pause * POLL.growth, POLL.longest)) {
        await sleep(pause);
        const assessment = await assess(dependencies, ref);
        if (assessment?.next.act !== 'await' || hasNews(assessment)) return;
      }
    },

    drainAndChangeNodePool: (ref, step) => drainAndSend(dependencies, ref, step),

    async releaseNodePool(ref) {
      const assessment = await assess(dependencies, ref);
      // Its finalizer may have been taken off by hand, in the middle of a drain.
      if (!needsWorkflow(assessment?.resource)) await uncordonNodes(dependencies, ref);
      if (assessment?.next.act === 'release')
        await pools.removeFinalizer(ref, Finalizer.gkeNodePool);
      const name: ObjectName = { namespace: ref.namespace, name: ref.name };
      const current = await pools.read(name);
      return current && needsWorkflow(current) ? refOf(current) : undefined;
    },
  };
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
