import { GoogleError } from '../../providers/gke/core/failures.js';
import { decide, type Decision } from '../../core/gke-node-pools/decide.js';
import { asStatus, retriesAfter, type Failure } from '../../core/gke-node-pools/retry.js';
import { withTrouble } from '../../core/gke-node-pools/status.js';
import type { DisruptiveStep } from '../../core/gke-node-pools/steps.js';
import type { FoundPool, Member } from '../../core/gke-node-pools/survey.js';
import type { GkeNodePool, GkeNodePoolStatus } from '../../core/api/gke-node-pool.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import type { Node } from '../../core/scheduling/node.js';
import type { PoolDependencies } from './dependencies.js';
import { uncordonNodes, withWorkloads } from './pool-nodes.js';

export interface Assessment extends Decision {
  resource: GkeNodePool;
  own?: FoundPool;
  /** Google could not be read, so the decision is only to say that. */
  trouble?: GoogleError;
}

/** An assessment that calls for a drain. */
export type DrainTask = Assessment & { step: DisruptiveStep; members: Member[]; nodes: Node[] };

/** Every step starts here, so that a retry, a Reset or a restart acts on the present. */
export async function assess(
  dependencies: PoolDependencies,
  ref: ObjectRef,
): Promise<Assessment | undefined> {
  const { pools, surveyor, stopSwitch, timings, podName, clock } = dependencies;
  const resource = await pools.read(ref);
  if (!resource) return undefined;
  try {
    const known = await surveyor.recall(resource);
    const seen = await surveyor.survey(known);
    const survey = await withWorkloads(dependencies, known, seen, clock.now());
    const given = { stopped: await stopSwitch.isSet(), now: clock.now(), podName, ...timings };
    return { resource, own: survey.own, ...decide(known, survey, given) };
  } catch (error) {
    if (!(error instanceof GoogleError)) throw error;
    // Nodes must not stay cordoned for as long as Google refuses us.
    const undoDrain = error.kind !== 'Transient' && Boolean(resource.status?.draining);
    const status = withTrouble(resource, error, clock.now());
    if (undoDrain) Object.assign(status, { draining: undefined, drain: undefined });
    return { resource, status, next: { act: 'rest' }, undoDrain, trouble: error };
  }
}

/** False if the resource has changed since it was assessed. */
export async function publish(
  dependencies: PoolDependencies,
  assessment: Assessment,
): Promise<boolean> {
  const { pools, events } = dependencies;
  const { resource, status, failure, trouble, undoDrain, uncordon } = assessment;
  if (uncordon ?? undoDrain) await uncordonNodes(dependencies, resource.metadata, uncordon);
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

/** Says why in the condition, and holds the next attempt back. */
export async function recordFailure(
  { pools, events, timings, clock }: PoolDependencies,
  resource: GkeNodePool,
  failure: Failure,
  more: GkeNodePoolStatus = {},
): Promise<void> {
  const now = clock.now();
  await pools.editStatus(refOf(resource), (current) => ({
    ...withTrouble({ ...resource, status: current.status }, failure, now),
    ...asStatus(retriesAfter(resource, failure, { now, ...timings })),
    ...more,
  }));
  events.record(resource, { reason: failure.reason, message: failure.message, warning: true });
}
