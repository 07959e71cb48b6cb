import type { RemovalStatus } from '../api/removal-fields.js';
import type { VpsieNodeStatus } from '../api/vpsie-node.js';
import { fromTimestamp } from '../time.js';

/** The part of a machine that removals and drains read. Times are epoch milliseconds. */
export interface RemovalState extends Omit<RemovalStatus, 'drainFailedAt'> {
  drainFailedAt?: number;
  isDraining?: boolean;
  /** Its drain is over, and it is being deleted. */
  isDrained?: boolean;
}

export function removalStateOf(status: VpsieNodeStatus): RemovalState {
  const { verdict, retirement, evictedPods, drainFailure, taintDrain } = status;
  const drainFailedAt = fromTimestamp(status.drainFailedAt);
  return {
    verdict,
    retirement,
    evictedPods,
    drainFailedAt,
    drainFailure,
    taintDrain,
    ...(status.phase === 'Terminating' && { isDraining: true }),
    ...((status.phase === 'Deleting' || status.deletionSentAt !== undefined) && {
      isDrained: true,
    }),
  };
}
