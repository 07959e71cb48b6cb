// One look at a GcpGkeNodePool: what to do now, and what its status should say.
import { findCondition } from '../api/conditions.js';
import type { GkeNodePool, GkeNodePoolStatus } from '../api/gke-node-pool.js';
import { choose, type Choice, type Circumstances } from './choose.js';
import { drainUnderWay, nodesIn } from './drain-plan.js';
import { isCordonedBy } from './drain.js';
import type { Obstacle } from './intent.js';
import { asStatus, holdOn, isPassing, retriesAfter, retriesOf } from './retry.js';
import { inSync, observedStatus, withConditions } from './status.js';
import {
  failureOf,
  isDisruptive,
  pauseBefore,
  resumption,
  situationOf,
  type Step,
} from './steps.js';
import type { Survey } from './survey.js';
import { undoneDrainsOf } from './undone.js';

export interface Decision extends Omit<Choice, 'synced'> {
  /** For a drain: the request to send before it begins. */
  pause?: Step;
  status: GkeNodePoolStatus;
  /** A drain is off: its nodes must be uncordoned before the status is written. */
  undoDrain: boolean;
  /** Exactly the nodes to uncordon, when the pool's are known. One that is being deleted stays cordoned. */
  uncordon?: string[];
  /** A failure that has not been reported yet. */
  failure?: Obstacle;
}

const AT_WORK: Record<string, string> = {
  PROVISIONING: 'Creating',
  RECONCILING: 'Updating',
  STOPPING: 'Deleting',
};

/** Whether a decision needs the pool's instances and Nodes. */
export function needsMembership(resource: GkeNodePool, survey: Survey): boolean {
  if (!survey.own || workOn(survey)) return false;
  const { steps } = situationOf(resource, survey);
  return Boolean(resource.status?.draining) || steps.some(isDisruptive);
}

/** Whether it needs every pod too, which a drain that has begun does not. */
export function needsCluster(resource: GkeNodePool, survey: Survey, now: number): boolean {
  if (nodesIn(survey.membership?.members).length === 0) return false;
  const situation = situationOf(resource, survey);
  const disruptive = situation.steps.filter(isDisruptive);
  const goesOn = disruptive.some(
    (step) => !holdOn(step.id, retriesOf(resource), now) && drainUnderWay(step, situation),
  );
  return disruptive.length > 0 && (survey.operation !== undefined || !goesOn);
}

export function decide(resource: GkeNodePool, survey: Survey, given: Circumstances): Decision {
  const situation = situationOf(resource, survey);
  const { own, operation, membership, steps } = situation;
  const { status: before = {} } = resource;
  const resume = resumption(situation);
  const pauses = own?.pool.autoscaling?.enabled ? steps.map(pauseBefore) : [];
  const due = [...steps, ...pauses, ...(resume ? [resume] : [])];
  const work = workOn(survey);

  const asked = before.operation?.name === operation?.name ? before.operation?.step : undefined;
  const hasEnded = operation?.status === 'DONE';
  const isSent = asked !== undefined && asked === before.drain?.step;
  const ending = hasEnded && asked ? failureOf(operation, asked, due) : undefined;
  const failure = ending && { ...ending, afterDrain: isSent || undefined };
  const retries = (failure ? retriesAfter(resource, failure, given) : retriesOf(resource)).filter(
    ({ step }) => work ?? due.some(({ id }) => id === (step ?? id)),
  );

  const choice: Choice = work
    ? { next: { act: 'await' }, synced: work }
    : choose({ ...situation, ...given, resume, retries });
  const { synced, ...chosen } = choice;
  const staysCordoned = work
    ? own?.pool.status === 'STOPPING' || isSent || !given.stopped
    : isBrieflyHeld(choice, before);
  const pause = pauseFor(choice, survey);
  const hasWork = steps.length > 0 || work !== undefined;
  const undone = undoneDrainsOf(resource);
  const status: GkeNodePoolStatus = {
    ...observedStatus(situation),
    operation: operation && !hasEnded ? { name: operation.name, step: asked } : undefined,
    ...asStatus(retries),
    ...drainRecord(choice, staysCordoned ? before : {}),
    pausedAutoscaling: pause ? own?.pool.autoscaling : (work ?? resume) && before.pausedAutoscaling,
    undoneDrains: hasWork && undone.length > 0 ? undone : undefined,
  };
  const spared = nodesIn(membership?.members.filter((one) => !chosen.members?.includes(one)));
  const toUncordon = staysCordoned ? [] : spared.filter((node) => isCordonedBy(node, resource));
  return {
    ...chosen,
    pause,
    status: withConditions(status, { own, synced: synced ?? inSync(situation), ...given }),
    undoDrain: Boolean(before.draining) && !status.draining,
    uncordon: membership && toUncordon.map(({ name }) => name),
    failure: failure ?? newBlockage(choice, before),
  };
}

function workOn({ own, operation }: Survey): Obstacle | undefined {
  const isRunning = operation !== undefined && operation.status !== 'DONE';
  const reason = AT_WORK[own?.pool.status ?? ''] ?? (isRunning ? 'Updating' : undefined);
  const what = isRunning ? `${operation.operationType} (${operation.name})` : 'GKE';
  return reason ? { reason, message: `Waiting for ${what} to finish with the pool.` } : undefined;
}

/** The request that follows the drain is only waiting for Google, so pods must not come back. */
function isBrieflyHeld({ step, synced }: Choice, { drain }: GkeNodePoolStatus): boolean {
  const isDrains = step?.disruption !== undefined && (drain?.step ?? step.id) === step.id;
  return isDrains && synced !== undefined && isPassing(synced);
}

/** A pool in error takes no update, and one with nothing to drain needs no pause. */
function pauseFor({ step, members }: Choice, { own }: Survey): Step | undefined {
  const isAutoscaled = own?.pool.autoscaling?.enabled && own.pool.status.startsWith('RUNNING');
  return step && isAutoscaled && nodesIn(members).length > 0 ? pauseBefore(step) : undefined;
}

function drainRecord({ step, members }: Choice, kept: GkeNodePoolStatus): GkeNodePoolStatus {
  if (!step || !members) return { draining: kept.draining, drain: kept.drain };
  const isShrink = step.disruption?.kind === 'shrink';
  const instances = isShrink ? members.map(({ name }) => name).sort() : undefined;
  return { draining: true, drain: { step: step.id, instances } };
}

function newBlockage({ synced }: Choice, before: GkeNodePoolStatus): Obstacle | undefined {
  const said = findCondition(before.conditions, 'Synced')?.message;
  return synced?.reason === 'DrainBlocked' && synced.message !== said ? synced : undefined;
}
