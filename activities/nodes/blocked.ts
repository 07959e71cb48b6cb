import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { groupKeyOf } from '../../core/fleet/machine.js';
import { blockedReasonOf, type BlockerCode } from '../../core/scale-down/verdicts.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { metricLabels } from './dependencies.js';

/** The Go autoscaler's `check_type` for each blocker that was one of its safety checks. */
const SAFETY_CHECKS: Partial<Record<BlockerCode, string>> = {
  LocalStorage: 'local_storage',
  BarePod: 'rescheduling',
  Affinity: 'affinity',
  NoRoom: 'capacity',
  DeviceClaim: 'capacity',
  Headroom: 'capacity',
  ProtectedNode: 'protection',
  ProtectedPod: 'protection',
};

/** Counts a removal that `code` has prevented, if it is a code that prevents one. */
export function countBlocked(metrics: Metrics, record: VpsieNode, code: string): void {
  const labels = metricLabels(groupKeyOf(record));
  const reason = blockedReasonOf(code);
  if (reason) metrics.scaleDownBlockedTotal.inc({ ...labels, reason });
  const check = SAFETY_CHECKS[code as BlockerCode];
  if (check) metrics.safetyCheckFailuresTotal.inc({ ...labels, check_type: check });
}
