import { sleep } from '@temporalio/activity';
import type { ContainerApi } from '../../adapters/google/container.js';
import { isSameJson, withFinalizer } from '../../adapters/kubernetes/store.js';
import type { Operation } from '../../core/gke/api.js';
import { GoogleError } from '../../core/gke/failures.js';
import type { Next } from '../../core/node-pools/decide.js';
import type { Step } from '../../core/node-pools/steps.js';
import { findCondition } from '../../core/resources/conditions.js';
import type { GkeNodePool } from '../../core/resources/gke-node-pool.js';
import { Finalizer, refOf, type ObjectName, type ObjectRef } from '../../core/resources/names.js';
import { SECOND } from '../../core/time.js';
import { assess, recordFailure, type Assessment, type PoolDependencies } from './assess.js';
import { drainPool } from './drain.js';
import { reopenNodes } from './pool-nodes.js';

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
  /** One activity, so that no retry or Reset can come to the deletion without the drain. */
  drainAndDeleteNodePool: (ref: ObjectRef, step: string) => Promise<void>;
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
        return { next: assessment.next, summary: summarize(assessment) };
      }
    },

    changeNodePool: (ref, step) => sendIfDue(dependencies, ref, { act: 'send', step }),

    async awaitNodePool(ref) {
      for (let pause = POLL.first; ; pause = Math.min(pause * POLL.growth, POLL.longest)) {
        await sleep(pause);
        const assessment = await assess(dependencies, ref);
        if (assessment?.next.act !== 'await' || hasNews(assessment)) return;
      }
    },

    async drainAndDeleteNodePool(ref, step) {
      const isEmpty = await drainPool(dependencies, ref, step);
      if (isEmpty) await sendIfDue(dependencies, ref, { act: 'drain', step });
    },

    async releaseNodePool(ref) {
      const assessment = await assess(dependencies, ref);
      // Its finalizer may have been taken off by hand, in the middle of a drain.
      if (!needsWorkflow(assessment?.resource)) await reopenNodes(dependencies, ref);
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

/** False if the resource has changed since it was assessed. */
async function publish(dependencies: PoolDependencies, assessment: Assessment): Promise<boolean> {
  const { pools, events } = dependencies;
  const { resource, status, failure, trouble, undoDrain } = assessment;
  if (undoDrain) await reopenNodes(dependencies, resource.metadata);
  const isCurrent = ({ metadata }: GkeNodePool): boolean =>
    metadata.resourceVersion === resource.metadata.resourceVersion;
  const edited = await pools.editStatus(refOf(resource), (now) =>
    isCurrent(now) ? status : undefined,
  );
  if (!edited || !isCurrent(edited.before)) return false;
  const warning = edited.changed && (failure ?? trouble);
  if (warning) {
    events.record(resource, { reason: warning.reason, message: warning.message, warning: true });
  }
  return true;
}

async function sendIfDue(
  dependencies: PoolDependencies,
  ref: ObjectRef,
  next: Next,
): Promise<void> {
  const { pools, google, events } = dependencies;
  const assessment = await assess(dependencies, ref);
  if (!assessment?.step || !isSameJson(assessment.next, next)) return;
  const { resource, step, own } = assessment;
  // The claim goes on record first, and a worker that has fallen behind stops here.
  if (!(await publish(dependencies, assessment))) return;
  try {
    const { name } = await send(google.container, step, own?.pool.etag);
    await pools.editStatus(ref, ({ status }) => ({
      ...status,
      operation: { name, step: step.id },
    }));
    events.record(resource, { reason: step.reason, message: step.message });
  } catch (error) {
    if (!(error instanceof GoogleError)) throw error;
    await recordFailure(dependencies, resource, error);
  }
}

function send(api: ContainerApi, { ref, write }: Step, etag?: string): Promise<Operation> {
  switch (write.call) {
    case 'createPool':
      return api.createPool(ref, write.body);
    case 'updatePool':
      return api.updatePool(ref, { ...write.body, etag: etag || undefined });
    case 'setAutoscaling':
      return api.setAutoscaling(ref, write.body);
    case 'setManagement':
      return api.setManagement(ref, write.body);
    case 'setSize':
      return api.setSize(ref, write.body);
    case 'deletePool':
      return api.deletePool(ref);
  }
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
