// Deleting: the machine goes, is seen to be gone, and only then is its record dropped.
import { groupKeyOf, isUnproven, phaseOf, toMachine } from '../../../core/fleet/machine.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { describeRemoval, removalSummaryOf } from '../../../core/lifecycle/removal-summary.js';
import { uncordonFor } from '../../../core/lifecycle/node-marks.js';
import {
  failedRecordKeptUntil,
  whyFailedMachineStays,
} from '../../../core/lifecycle/failed-machine.js';
import { isBilled, type MachineView } from '../../../core/lifecycle/view.js';
import { failuresAfter } from '../../../core/forecast/backoff.js';
import { Finalizer, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { SECOND, toTimestamp } from '../../../core/time.js';
import { notYet } from '../../drain/attempts.js';
import { metricLabels, type Dependencies } from '../dependencies.js';
import { cachedWorld } from '../world.js';
import { checkMayDelete, checkSuccession, isUnlisted } from './deletion.js';
import { repeatDeletion, sendDeletion } from './deletion.js';
import { isEmptied } from './drain.js';
import { recordFailure } from './drain-start.js';
import { updateStatus, isKept, reportProblem, recordGroupEvent, view } from './status.js';
import { UNPROVEN } from './next-step.js';
import { editNode, nodeTarget, readNode } from './own-node.js';
import { checkRecord } from './takeover.js';

export interface SentDeletion {
  hostname: string | undefined;
  /** After this many milliseconds, a machine that is still listed has its deletion sent again. */
  repeatAfter: number;
}

/** Without `sent`, there was nothing to delete, or the machine is to stay for now. */
export async function requestDeletion(
  dependencies: Dependencies,
  ref: ObjectRef,
  { isRepeat }: { isRepeat: boolean },
): Promise<{ view?: MachineView; sent?: SentDeletion }> {
  const stored = await dependencies.records.read(ref);
  const record = stored && (await checkRecord(dependencies, stored));
  if (!record || !isDueForDeletion(record) || (await isKept(dependencies, record))) {
    return { view: await view(dependencies, record) };
  }
  const { hostname, provisionedAt, deletionSentAt } = record.status ?? {};
  if (phaseOf(record) === 'Deleting' && isUnproven(record) && !deletionSentAt) {
    // The machine became unproven after its drain. It may be someone else's, so it is uncordoned.
    await editNode(dependencies, record, uncordonFor);
    const message = `The drain was undone: ${UNPROVEN.reason}`;
    const failure = { blocker: UNPROVEN, message, from: ['Deleting'] } as const;
    return { view: await view(dependencies, await recordFailure(dependencies, record, failure)) };
  }
  return reportingFailure(dependencies, record, async () => {
    await checkMayDelete(dependencies, record);
    if (phaseOf(record) === 'Failed' && !deletionSentAt) {
      await checkNotProtected(dependencies, record);
      if (!(await isEmptied(dependencies, record)))
        return { view: await view(dependencies, record) };
    }
    // If an upgrade has taken the machine already, its successor is easier to identify before any
    // deletion is sent.
    const wasTaken = !isRepeat && provisionedAt && !(await readNode(dependencies, record));
    const current = wasTaken ? await checkSuccession(dependencies, record) : record;
    const seen = await view(dependencies, current);
    if (current?.status?.hostname !== hostname) return { view: seen };
    await (isRepeat ? repeatDeletion : sendDeletion)(dependencies, record);
    return { view: seen, sent: { hostname, repeatAfter: dependencies.timings.unclearAddTimeout } };
  });
}

/** Looks once, and fails with "not yet" while the provider lists the machine. */
export async function confirmDeletion(
  dependencies: Dependencies,
  ref: ObjectRef,
  hostname: string | undefined,
): Promise<{ view?: MachineView }> {
  const { records, nodes, events } = dependencies;
  const isSame = (one: VpsieNode | undefined): boolean => one?.status?.hostname === hostname;
  const record = await records.read(ref);
  if (!record || !isDueForDeletion(record) || !isSame(record)) {
    return { view: await view(dependencies, record) };
  }
  const current = await reportingFailure(dependencies, record, async () => {
    if (!(await isUnlisted(dependencies, record))) throw notYet(`${hostname} is still listed.`);
    const node = nodeTarget(record);
    if (node) await nodes.delete(node);
    return checkSuccession(dependencies, record);
  });
  if (!isSame(current)) return { view: await view(dependencies, current) };
  events.record(record, { reason: 'VPSDeleted', message: `${hostname} is gone` });
  const gone = await updateStatus(dependencies, ref, ['Deleting', 'Failed'], (latest, now) =>
    isSame(latest) ? { ...latest.status, deletedAt: toTimestamp(now) } : undefined,
  );
  return { view: await view(dependencies, gone?.after) };
}

export async function dropRecord(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const { records, clock } = dependencies;
  const record = await records.read(ref);
  const seen = await view(dependencies, record);
  if (!record || !seen || seen.billed || seen.retained) return seen;
  if (seen.phase === 'Failed') {
    const { fleet } = await cachedWorld(dependencies);
    const deadline = failedRecordKeptUntil(record, seen.deadline, { fleet, now: clock.now() });
    if (deadline === undefined || deadline > clock.now()) return { ...seen, deadline };
  } else if (seen.phase === 'Deleting') {
    announceRemoval(dependencies, record, seen);
  } else {
    return seen;
  }
  await rememberFailures(dependencies, record);
  await records.delete(ref);
  await records.removeFinalizer(ref, Finalizer.vpsieNode, (current) => !isBilled(current));
  const left = await records.read(ref);
  // Someone else's finalizer may keep the record; our part is over all the same.
  return left && isBilled(left) ? view(dependencies, left) : undefined;
}

function isDueForDeletion(record: VpsieNode): boolean {
  return ['Deleting', 'Failed'].includes(phaseOf(record)) && isBilled(record);
}

/** Shows a provider's error on the record, and throws it again for Temporal to retry. */
async function reportingFailure<T>(
  dependencies: Dependencies,
  record: VpsieNode,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const { message } = error;
    dependencies.events.record(record, { reason: 'VPSDeleteFailed', message, warning: true });
    await reportProblem(dependencies, record, { code: 'VPSDeleteFailed', message });
    throw error;
  }
}

/** No plan has granted the removal of a failed machine, so its protections are checked here. */
async function checkNotProtected(dependencies: Dependencies, record: VpsieNode): Promise<void> {
  const node = await readNode(dependencies, record);
  const reason = node && whyFailedMachineStays(record, node, await cachedWorld(dependencies));
  if (reason) throw new ProviderError('Transient', `${node.name} is not deleted: ${reason}.`);
}

/** Copies to the group what the record means for its back-off, since the record is about to go. */
async function rememberFailures(
  { cache, groups, clock }: Dependencies,
  record: VpsieNode,
): Promise<void> {
  const group = cache.groups.get(groupKeyOf(record));
  if (!group || !(record.status?.failure ?? group.status?.failures)) return;
  const members = cache.records.all().filter((one) => groupKeyOf(one) === groupKeyOf(record));
  const event = {
    dropped: toMachine(record),
    deleted: record.metadata.deletionTimestamp !== undefined,
    members: members.map(toMachine),
  };
  await groups.editStatus(refOf(group), ({ status }) => ({
    ...status,
    failures: failuresAfter(status?.failures, event, clock.now()),
  }));
}

function announceRemoval(dependencies: Dependencies, record: VpsieNode, seen: MachineView): void {
  const { events, metrics, clock } = dependencies;
  const summary = removalSummaryOf(seen, clock.now());
  const message = describeRemoval(summary);
  const labels = metricLabels(groupKeyOf(record));
  events.record(record, { reason: 'NodeTerminated', message });
  recordGroupEvent(dependencies, record, { reason: 'ScaleDownCompleted', message });
  metrics.nodeTerminationDurationSeconds.observe(labels, (clock.now() - seen.since) / SECOND);
  if (seen.retirement?.replacements?.length) {
    metrics.rebalancerNodesReplacedTotal.inc({ ...labels, strategy: summary.code });
  }
}
