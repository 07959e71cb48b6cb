// The next request that an intent comes down to, and what became of the last one.
import { digest } from '../digest.js';
import type { Operation, PoolRef } from '../gke/api.js';
import { reasonOfCode } from '../gke/failures.js';
import type { GkeNodePool } from '../resources/gke-node-pool.js';
import { describeDifferences, type Write } from './changes.js';
import { desiredPool } from './desired.js';
import type { Intent, Obstacle } from './intent.js';
import type { Survey } from './survey.js';

export interface Step {
  ref: PoolRef;
  write: Write;
  /** The same for the same request. */
  id: string;
  /** For a condition or an Event. */
  reason: 'Creating' | 'Updating' | 'Replacing' | 'Deleting';
  message: string;
}

export function stepFor(intent: Intent, resource: GkeNodePool, { own }: Survey): Step | undefined {
  const step = (ref: PoolRef, write: Write, reason: Step['reason'], why = ''): Step => ({
    ...{ ref, write, reason },
    id: `${write.call}-${digest(JSON.stringify([ref, write]))}`,
    message: `${reason} node pool ${ref.pool}${why && `: ${why}`}.`,
  });
  if (intent.action === 'create') {
    const body = desiredPool(resource, intent.clusterZones);
    return step(intent.ref, { call: 'createPool', body }, 'Creating');
  }
  if (!own) return undefined;
  const deletion = { call: 'deletePool' } as const;
  switch (intent.action) {
    case 'keep': {
      const [next] = intent.updates;
      return next && step(own.ref, next.write, 'Updating', describeDifferences(next.differences));
    }
    case 'replace':
      return step(own.ref, deletion, 'Replacing', describeDifferences(intent.differences));
    case 'rebuild':
      return step(own.ref, deletion, 'Replacing', 'it was left half made');
    case 'delete':
      return step(own.ref, deletion, 'Deleting');
    default:
      return undefined;
  }
}

/** Why an operation of ours that is DONE did not do its job, if it did not. */
export function failureOf(
  operation: Operation,
  { asked, next }: { asked: string; next?: Step },
): Obstacle | undefined {
  const { name, error } = operation;
  if (error) {
    const reason = reasonOfCode(error.message);
    return {
      reason: reason === 'Invalid' ? 'OperationFailed' : reason,
      message: `Operation ${name} failed: Google said "${error.message.slice(0, 1000)}".`,
    };
  }
  // Asking again at once could roll the nodes without end.
  if (next?.id !== asked) return undefined;
  const message = `Operation ${name} succeeded, but the pool is not as we asked. ${next.message}`;
  return { reason: 'NoEffect', message };
}
