// Whether a worker is there to act on what the resources say.
import { SECOND } from '../time.js';

/** `Unknown` where there is no Lease, or no right to read it. */
export type WorkerState = 'Running' | 'Down' | 'Unknown';

interface LeaseSpec {
  holderIdentity?: string;
  renewTime?: string;
}

/** Twice the life of the Lease, which leaves time for a standby and for a clock that is a little off. */
const LONGEST_SILENCE = 20 * SECOND;

export const NO_WORKER =
  'No worker holds the Lease, so nothing is bought or removed, and the records may be out of date. ' +
  'To see why: vpsie-autoscaler doctor';

export function workerStateOf(lease: LeaseSpec | undefined, now: number): WorkerState {
  if (!lease) return 'Unknown';
  const isRenewed = now - Date.parse(lease.renewTime ?? '') < LONGEST_SILENCE;
  return lease.holderIdentity && isRenewed ? 'Running' : 'Down';
}
