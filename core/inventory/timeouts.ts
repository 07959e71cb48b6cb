// The deadlines of a request for a machine that has no Node yet.
import { phaseOf } from '../fleet/machine.js';
import type { Timings } from '../lifecycle/timings.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { answerOf, NOT_OURS } from './answers.js';
import type { RequestTimeout } from './audit-result.js';

/** What one listing shows of a request. */
interface Findings {
  listedAt: number;
  /** The provider lists or counts a machine that may be the request's. */
  hasMachine: boolean;
  /** If the request has failed, it is watched beyond the usual time. */
  needsWatch: boolean;
  /** Whether anything shows that a request with no clear answer did arrive. */
  hasArrived: () => boolean;
}

/** An overdue request gets a new timeout whenever a machine for it comes or goes. */
export function timeoutOf(
  record: VpsieNode,
  { listedAt, hasMachine, needsWatch, hasArrived }: Findings,
  timings: Timings,
): RequestTimeout | undefined {
  const { sentAt, outcome, overdueAt, stalled = false } = record.status!.request!;
  const waited = listedAt - Date.parse(sentAt);
  if (phaseOf(record) === 'Failed') {
    const isOver = !needsWatch && isWatchOver(record, listedAt, timings);
    if (isOver || answerOf(record) === NOT_OURS) return 'closed';
  } else if (outcome === 'Unclear' && waited >= timings.unclearAddTimeout && !hasArrived()) {
    return 'unresolved';
  }
  const hasChanged = overdueAt ? stalled !== hasMachine : waited >= timings.provisionTimeout;
  if (!hasChanged) return undefined;
  return hasMachine ? 'stalled' : 'overdue';
}

/** A failed add is watched while its record would stay anyway, and for one more timeout at least. */
export function isWatchOver(
  { metadata, status }: VpsieNode,
  listedAt: number,
  { provisionTimeout, failedVpsienodeTtl }: Timings,
): boolean {
  const watch = Math.max(provisionTimeout, metadata.deletionTimestamp ? 0 : failedVpsienodeTtl);
  return !!status?.failure && listedAt >= Date.parse(status.failure.at) + watch;
}
