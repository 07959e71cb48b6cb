// The requests that an intent comes down to, and what became of the last one.
import { digest } from '../digest.js';
import type { Operation, PoolRef } from '../../providers/gke/core/api.js';
import { reasonOfCode } from '../../providers/gke/core/failures.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { describeDifferences, readyUpdates } from './changes.js';
import type { Disruption, Update, Write } from './changes.js';
import { intentOf, type Intent } from './intent.js';
import type { Failure } from './retry.js';
import { poolToCreate } from './successor.js';
import type { Survey } from './survey.js';

export interface Step {
  ref: PoolRef;
  write: Write;
  disruption?: Disruption;
  /** The same for the same request. */
  id: string;
  /** For a condition or an Event. */
  reason: 'Creating' | 'Updating' | 'Replacing' | 'Deleting';
  message: string;
}

export type DisruptiveStep = Step & { disruption: Disruption };

/** A resource, what was seen of its pool, and what follows from the two. */
export interface Situation extends Survey {
  resource: GkeNodePool;
  intent: Intent;
  steps: Step[];
}

const PAUSE = 'pause-';

export function situationOf(resource: GkeNodePool, survey: Survey): Situation {
  const intent = intentOf(resource, survey);
  return { ...survey, resource, intent, steps: stepsFor(intent, resource, survey) };
}

export function isDisruptive(step: Step): step is DisruptiveStep {
  return step.disruption !== undefined;
}

/** Those that could be sent now, in the order in which to try them. */
function stepsFor(intent: Intent, resource: GkeNodePool, { own }: Survey): Step[] {
  if (intent.action === 'create') {
    const body = poolToCreate(resource, intent.ref, intent.clusterZones);
    return [toStep(intent.ref, { write: { call: 'createPool', body } }, 'Creating')];
  }
  if (!own) return [];
  const deletion = { write: { call: 'deletePool' }, disruption: { kind: 'delete' } } as const;
  const updating = (updates: Update[]): Step[] =>
    readyUpdates(updates).map((update) =>
      toStep(own.ref, update, 'Updating', describeDifferences(update.differences)),
    );
  switch (intent.action) {
    case 'keep':
      return updating(intent.updates);
    case 'replace': {
      const why = describeDifferences(intent.differences);
      return [toStep(own.ref, deletion, 'Replacing', why), ...updating(intent.updates)];
    }
    case 'rebuild':
      return [toStep(own.ref, deletion, 'Replacing', 'it was left half made')];
    case 'delete':
      return [toStep(own.ref, deletion, 'Deleting')];
    default:
      return [];
  }
}

function toStep(
  ref: PoolRef,
  { write, disruption }: Pick<Step, 'write' | 'disruption'>,
  reason: Step['reason'],
  why = '',
): Step {
  const size = disruption?.kind === 'shrink' ? [disruption.perZone] : [];
  return {
    ref,
    write,
    disruption,
    reason,
    id: `${write.call}-${digest(JSON.stringify([ref, write, ...size]))}`,
    message: `${reason} node pool ${ref.pool}${why && `: ${why}`}.`,
  };
}

/** GKE's autoscaler would add nodes for the evicted pods, only for those to be drained as well. */
export function pauseBefore({ ref, id }: Step): Step {
  const write: Write = { call: 'setAutoscaling', body: { enabled: false } };
  const step = toStep(ref, { write }, 'Updating', "GKE's autoscaler is turned off for a drain");
  return { ...step, id: PAUSE + id };
}

/** Undefined unless GKE's autoscaler is off because of a drain. */
export function resumption({ resource, own }: Situation): Step | undefined {
  const body = resource.status?.pausedAutoscaling;
  if (!body || !own || own.pool.autoscaling.enabled) return undefined;
  const write: Write = { call: 'setAutoscaling', body };
  return toStep(own.ref, { write }, 'Updating', "GKE's autoscaler is turned on again");
}

/**
 * The step that must wait if this request fails. A failed creation holds every step, since the
 * deletion of the pool that it left behind must wait too.
 */
export function stepHeldBy(id: string): string | undefined {
  if (id.startsWith('createPool')) return undefined;
  return id.startsWith(PAUSE) ? id.slice(PAUSE.length) : id;
}

/** Why an operation of ours that is DONE did not do its job, if it did not. */
export function failureOf(operation: Operation, asked: string, due: Step[]): Failure | undefined {
  const { name, error } = operation;
  const step = stepHeldBy(asked);
  if (error) {
    const reason = reasonOfCode(error.message);
    return {
      step,
      reason: reason === 'Invalid' ? 'OperationFailed' : reason,
      message: `Operation ${name} failed: Google said "${error.message.slice(0, 1000)}".`,
    };
  }
  // Asking again at once could roll the nodes without end.
  const again = due.find(({ id }) => id === asked);
  if (!again) return undefined;
  const message = `Operation ${name} succeeded, but the pool is not as we asked. ${again.message}`;
  return { step, reason: 'NoEffect', message };
}
