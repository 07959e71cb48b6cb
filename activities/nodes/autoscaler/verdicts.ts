// Writes on each serving machine why it stays, or since when it has not been needed.
import { blockedReasonOf, type Verdict } from '../../../core/scale-down/verdicts.js';
import { describeCost } from '../../../core/scale-down/ways-out.js';
import { toTimestamp } from '../../../core/time.js';
import { countBlocked } from '../blocked.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus, recordGroupEvent } from '../machine/status.js';

/** The verdict's `since` is the clock of the stabilization window, so it outlives a restart. */
export async function recordVerdict(
  dependencies: Dependencies,
  { machine, removable, code, reason, removal }: Verdict,
): Promise<void> {
  const { cache, events, metrics } = dependencies;
  const record = cache.records.get(machine);
  const old = record?.status?.verdict;
  const isSameKind = old?.code === code && old.removal === removal;
  if (!record || (isSameKind && old.removable === removable && old.reason === reason)) return;
  await updateStatus(dependencies, record, ['Ready'], ({ status }, now) => {
    const since = status?.verdict?.removable === removable ? status.verdict.since : undefined;
    return {
      ...status,
      verdict: { removable, code, reason, removal, since: since ?? toTimestamp(now) },
    };
  });
  if (!blockedReasonOf(code) || isSameKind) return;
  countBlocked(metrics, record, code);
  const message = `${record.status?.nodeName} stays because ${reason}. ${describeCost(code, record.spec.grant?.monthlyPrice ?? 0)}`;
  events.record(record, { reason: 'ScaleDownBlocked', message });
  if (code === 'Unproven')
    recordGroupEvent(dependencies, record, { reason: 'MachineUnproven', message });
}
