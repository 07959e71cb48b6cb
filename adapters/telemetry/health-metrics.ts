// What the dashboard and the alerts need beyond the counts of machines.
import { counter, gauge, GROUP } from './instruments.js';

export const HEALTH_METRICS = {
  nodegroupCondition: gauge("1 while a group's condition is True, and 0 while it is not.", [
    'condition',
    ...GROUP,
  ]),
  vpsienodeStanding: gauge('Machines by why they stay, go or wait: the code that `status` shows.', [
    'code',
    ...GROUP,
  ]),
  vpsienodePhaseOldestSeconds: gauge(
    'The longest that a machine has been in a phase. Deleting counts from the start of the drain.',
    ['phase', ...GROUP],
  ),
  pendingPodsOldestSeconds: gauge('The longest that a pod has been waiting for a node.', [
    'namespace',
  ]),
  nodeUtilizationCpuPercent: gauge(
    "The CPU that a node's pods request, as a share of its allocatable.",
    ['node', ...GROUP],
  ),
  nodeUtilizationMemoryPercent: gauge(
    "The memory that a node's pods request, as a share of its allocatable.",
    ['node', ...GROUP],
  ),
  safetyCheckFailuresTotal: counter(
    'Blocked removals that would have harmed a pod, or that a protection forbids.',
    ['check_type', ...GROUP],
  ),
  reconciliationQueueDepth: gauge(
    'Workflows that the leader has yet to signal or start, by lower-cased type.',
    ['controller'],
  ),
  decisionsStalled: gauge(
    'On the leader, 1 while decisions cannot be made or recorded. /readyz says why.',
  ),
  decisionsExpiredTotal: counter(
    'Decisions that were over 30 s old before they could be written, and were made again.',
  ),
  steeringWritesTotal: counter(
    'Writes that steer scale-in. The kind is taint or deletion_cost; the result is written, conflict, gone, refused or error.',
    ['kind', 'result'],
  ),
  stopSwitch: gauge('1 while the stop switch is set.'),
};
