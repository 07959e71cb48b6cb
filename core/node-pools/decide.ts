// One look at a GcpGkeNodePool: what to do now, and what its status should say.
import type { GkeNodePool, GkeNodePoolStatus } from '../resources/gke-node-pool.js';
import { intentOf, type Intent, type Obstacle } from './intent.js';
import { afterFailure, isPassing, lastFailure, type Clock, type Retry } from './retry.js';
import { inSync, observedStatus, withConditions } from './status.js';
import { failureOf, stepFor, type Step } from './steps.js';
import type { Survey } from './survey.js';

export type Next =
  | { act: 'send'; step: string }
  /** Drain the pool, and then send the step, which deletes it. */
  | { act: 'drain'; step: string }
  /** GKE is working on the pool. */
  | { act: 'await' }
  | { act: 'rest'; until?: number }
  | { act: 'release' };

export interface Decision {
  next: Next;
  step?: Step;
  status: GkeNodePoolStatus;
  /** A drain is off: its nodes must be opened before the status is written. */
  undoDrain: boolean;
  /** One that is new. */
  failure?: Obstacle;
}

interface Situation {
  intent: Intent;
  step?: Step;
  retry?: Retry;
  /** What GKE is doing to the pool, if anything. */
  work?: Obstacle;
}

export interface Circumstances extends Clock {
  /** The stop switch is set. */
  stopped: boolean;
}

const AT_WORK: Record<string, string> = {
  PROVISIONING: 'Creating',
  RECONCILING: 'Updating',
  STOPPING: 'Deleting',
};

export function decide(resource: GkeNodePool, survey: Survey, given: Circumstances): Decision {
  const { own, operation } = survey;
  const intent = intentOf(resource, survey);
  const step = stepFor(intent, resource, survey);
  const work = workOn(survey);
  const recorded = resource.status?.operation;
  const asked = recorded?.name === operation?.name ? recorded?.step : undefined;
  const hasEnded = operation?.status === 'DONE';
  const failure = hasEnded && asked ? failureOf(operation, { asked, next: step }) : undefined;
  const retry = failure ? afterFailure(resource, failure, given) : lastFailure(resource);

  const { next, synced } = choose({ intent, step, retry, work }, given);
  const isRemoving = step?.write.call === 'deletePool' && !given.stopped;
  const staysClosed =
    own?.pool.status === 'STOPPING' ||
    (isRemoving && (next.act !== 'rest' || (retry !== undefined && isPassing(retry))));
  const draining = next.act === 'drain' || (resource.status?.draining && staysClosed) || undefined;
  const status: GkeNodePoolStatus = {
    ...observedStatus(resource, survey, intent),
    operation: operation && !hasEnded ? { name: operation.name, step: asked } : undefined,
    retry: step || work ? retry : undefined,
    draining,
  };
  return {
    next,
    step,
    status: withConditions(status, { own, synced: synced ?? inSync(resource, survey), ...given }),
    undoDrain: Boolean(resource.status?.draining) && !draining,
    failure,
  };
}

function workOn({ own, operation }: Survey): Obstacle | undefined {
  const isRunning = operation !== undefined && operation.status !== 'DONE';
  const reason = AT_WORK[own?.pool.status ?? ''] ?? (isRunning ? 'Updating' : undefined);
  const what = isRunning ? `${operation.operationType} (${operation.name})` : 'GKE';
  return reason ? { reason, message: `Waiting for ${what} to finish with the pool.` } : undefined;
}

/** With no `synced`, the pool is as declared. */
function choose(
  { intent, step, retry, work }: Situation,
  { now, stopped }: Circumstances,
): { next: Next; synced?: Obstacle } {
  if (work) return { next: { act: 'await' }, synced: work };
  if (intent.action === 'release') {
    return {
      next: { act: 'release' },
      synced: { reason: 'Released', message: 'The pool is gone, or retained.' },
    };
  }
  if (intent.action === 'adopt') {
    const message = `Taking over node pool ${intent.found.ref.pool}.`;
    return { next: { act: 'rest', until: now }, synced: { reason: 'Adopting', message } };
  }
  if (!step) {
    return {
      next: { act: 'rest' },
      synced: intent.action === 'keep' ? intent.obstacle : undefined,
    };
  }
  if (stopped) {
    const message = `The stop switch holds this back: ${step.message}`;
    return { next: { act: 'rest' }, synced: { reason: 'Stopped', message } };
  }
  const until = retry ? Date.parse(retry.at) : 0;
  if (until > now) return { next: { act: 'rest', until }, synced: retry };
  const act = step.write.call === 'deletePool' ? 'drain' : 'send';
  return { next: { act, step: step.id }, synced: step };
}
