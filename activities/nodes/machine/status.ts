// Writes a machine's progress to its VPSieNode, and records its Events and metrics.
import type { EventSpec } from '../../../adapters/kubernetes/events.js';
import type { Edited } from '../../../adapters/kubernetes/store.js';
import { timingsUnder } from '../../../core/config/policy.js';
import { groupKeyOf, phaseOf } from '../../../core/fleet/machine.js';
import { confirmation } from '../../../core/groups/authority.js';
import { isRetained, wasCollectedAfterRestore } from '../../../core/lifecycle/retirement.js';
import { withProblem, type Problem } from '../../../core/lifecycle/transitions.js';
import { viewOf, type MachineView } from '../../../core/lifecycle/view.js';
import { nameFromKey, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { Phase } from '../../../core/api/phases.js';
import type { VpsieNode, VpsieNodeStatus } from '../../../core/api/vpsie-node.js';
import { SECOND } from '../../../core/time.js';
import { metricLabels, type Dependencies } from '../dependencies.js';

/** Edits the status if the record is in one of the phases `from`. */
export async function updateStatus(
  dependencies: Dependencies,
  subject: ObjectRef | VpsieNode,
  from: readonly Phase[],
  edit: (record: VpsieNode, now: number) => VpsieNodeStatus | undefined,
): Promise<Edited<VpsieNode> | undefined> {
  const { records, clock } = dependencies;
  const [ref, known] = 'metadata' in subject ? [refOf(subject), subject] : [subject];
  const editInPhase = (record: VpsieNode): VpsieNodeStatus | undefined =>
    from.includes(phaseOf(record)) ? edit(record, clock.now()) : undefined;
  const edited = await records.editStatus(ref, editInPhase, known);
  if (edited && phaseOf(edited.before) !== phaseOf(edited.after)) announce(dependencies, edited);
  if (edited) countReplacement(dependencies, edited);
  return edited;
}

export function confirmGrant(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<Edited<VpsieNode> | undefined> {
  const confirmed = confirmation(record);
  return updateStatus(dependencies, record, ['Pending'], (old) => ({
    ...confirmed,
    ...old.status,
  }));
}

/** Puts the cause of a step's retries where kubectl shows it. */
export async function reportProblem(
  dependencies: Dependencies,
  record: VpsieNode,
  problem: Problem,
): Promise<void> {
  await updateStatus(dependencies, record, [phaseOf(record)], (current, now) =>
    withProblem(current, problem, now),
  );
}

export async function view(
  dependencies: Dependencies,
  record: VpsieNode | undefined,
): Promise<MachineView | undefined> {
  if (!record) return undefined;
  const { policy, timings, startedAt } = dependencies;
  const seen = viewOf(record, timingsUnder(policy.current, timings));
  return { ...seen, retained: await isKept(dependencies, record), workerStartedAt: startedAt };
}

export async function isKept({ groups }: Dependencies, record: VpsieNode): Promise<boolean> {
  if (!record.metadata.deletionTimestamp) return false;
  const group = await groups.read(nameFromKey(groupKeyOf(record)));
  return isRetained(record, group?.spec) || wasCollectedAfterRestore(record, group);
}

export function recordGroupEvent(
  { cache, events }: Dependencies,
  record: VpsieNode,
  event: EventSpec,
): void {
  const group = cache.groups.get(groupKeyOf(record));
  if (group) events.record(group, event);
}

/** A replacement has ended when the old machine is gone, or when its retirement is taken back. */
function countReplacement({ metrics }: Dependencies, { before, after }: Edited<VpsieNode>): void {
  const { retirement, deletedAt } = before.status ?? {};
  if (!retirement?.replacements?.length || deletedAt) return;
  if (after.status?.retirement && !after.status.deletedAt) return;
  metrics.rebalancerOperationsTotal.inc({
    ...metricLabels(groupKeyOf(after)),
    operation: retirement.code,
    result: after.status?.deletedAt ? 'completed' : 'failed',
  });
}

const FAILURE_EVENTS: Record<string, string> = {
  OutOfStock: 'CapacityLimitReached',
  OverQuota: 'CapacityLimitReached',
  Preempted: 'NodePreempted',
};

function announce(dependencies: Dependencies, { before, after }: Edited<VpsieNode>): void {
  const { events, metrics } = dependencies;
  const from = phaseOf(before);
  const to = phaseOf(after);
  const labels = metricLabels(groupKeyOf(after));
  metrics.vpsienodePhaseTransitionsTotal.inc({ ...labels, from_phase: from, to_phase: to });
  for (const event of eventsOnEntry(from, after)) events.record(after, event);

  const message = `${after.metadata.name}: ${after.status?.lastError}`;
  if (isUndoneDrain(from, to)) {
    recordGroupEvent(dependencies, after, { reason: 'ScaleDownFailed', message, warning: true });
  } else if (to === 'Failed') {
    const reason = FAILURE_EVENTS[after.status?.failure?.code ?? ''] ?? 'ScaleUpFailed';
    recordGroupEvent(dependencies, after, { reason, message, warning: true });
  } else if (to === 'Ready') {
    const took = dependencies.clock.now() - Date.parse(after.metadata.creationTimestamp);
    metrics.nodeProvisioningDurationSeconds.observe(labels, took / SECOND);
  }
}

function isUndoneDrain(from: Phase, to: Phase): boolean {
  return ['Terminating', 'Deleting'].includes(from) && ['Ready', 'Joining'].includes(to);
}

function eventsOnEntry(from: Phase, record: VpsieNode): EventSpec[] {
  const { spec, status = {} } = record;
  const { nodeName, hostname, lastError = '', retirement, failure, provisionedAt } = status;
  const normal = (reason: string, message: string): EventSpec[] => [{ reason, message }];
  const warning = (reason: string): EventSpec => ({ reason, message: lastError, warning: true });
  const to = phaseOf(record);
  if (isUndoneDrain(from, to)) return [warning('NodeDrainFailed')];
  switch (to) {
    case 'Pending':
      return [warning('VPSCreateFailed')];
    case 'Provisioning':
      return normal('NodeProvisioning', `Asking for one machine of size ${spec.instanceType}`);
    case 'Provisioned':
      return normal('NodeProvisioned', `The machine is ${hostname}`);
    case 'Joining':
      return normal('NodeJoining', `Node ${nodeName} has registered`);
    case 'Ready':
      return normal('NodeReady', `Node ${nodeName} is usable`);
    case 'Terminating':
      return normal('NodeDraining', `Draining ${nodeName}: ${retirement?.reason}`);
    case 'Deleting':
      return normal('NodeDrained', `Node ${nodeName} is empty`);
    case 'Failed': {
      if (failure?.code === 'Preempted') return [warning('NodePreempted')];
      if (failure?.code === 'NotOurs') return [warning('MachineNotOurs')];
      const stage = provisionedAt ? 'NodeJoinFailed' : 'NodeProvisioningFailed';
      return [stage, 'NodeFailed', 'PhaseFailed'].map(warning);
    }
  }
}
