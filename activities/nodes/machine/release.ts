// Deleting: the machine goes, is seen to be gone, and only then is its record dropped.
import { messageOf } from '../../../core/errors.js';
import { groupKeyOf, isUnproven, phaseOf, toMachine } from '../../../core/fleet/machine.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import { withUnprovenMark } from '../../../core/inventory/unproven-mark.js';
import { describeRemoval, removalSummaryOf } from '../../../core/lifecycle/removal-summary.js';
import { disown, uncordonFor } from '../../../core/lifecycle/node-marks.js';
import { whyFailedMachineStays } from '../../../core/lifecycle/failed-machine.js';
import { isBilled, type MachineView } from '../../../core/lifecycle/view.js';
import { backoffs, failuresAfter } from '../../../core/forecast/backoff.js';
import { Finalizer, keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { SECOND, toTimestamp } from '../../../core/time.js';
import { metricLabels, type Dependencies } from '../dependencies.js';
import { cachedWorld } from '../world.js';
import { awaitSuccession, checkMayDelete, deleteAtProvider } from './deletion.js';
import { recordFailure } from './drain-start.js';
import { isEmptied } from './empty-node.js';
import { updateStatus, isKept, reportProblem, recordGroupEvent, view } from './status.js';
import { editNode, nodeTarget, readNode } from './own-node.js';
import { replaceRestored } from './restore.js';
import { checkRecord } from './takeover.js';

type Step = (ref: ObjectRef) => Promise<MachineView | undefined>;

export type ReleaseActivities = Record<'deleteMachine' | 'dropRecord' | 'retainMachine', Step>;

export function createReleaseActivities(dependencies: Dependencies): ReleaseActivities {
  const { records, groups, cache, nodes, events, metrics } = dependencies;

  /** No plan has granted the removal of a failed machine, so what would stop one is checked here. */
  async function checkNotProtected(record: VpsieNode): Promise<void> {
    const node = await readNode(dependencies, record);
    const reason = node && whyFailedMachineStays(record, node, await cachedWorld(dependencies));
    if (reason) throw new ProviderError('Transient', `${node.name} is not deleted: ${reason}.`);
  }

  async function deleteUnlessSpared(record: VpsieNode): Promise<VpsieNode | undefined> {
    await checkMayDelete(dependencies, record);
    if (phaseOf(record) === 'Failed' && !record.status?.deletionSentAt) {
      await checkNotProtected(record);
      if (!(await isEmptied(dependencies, record))) return record;
    }
    const isSame = (current: VpsieNode | undefined): boolean =>
      current?.status?.hostname === record.status?.hostname;
    // If an upgrade has taken it already, its successor is told more surely with no deletion sent.
    const wasTaken = record.status?.provisionedAt && !(await readNode(dependencies, record));
    const before = wasTaken ? await awaitSuccession(dependencies, record) : record;
    if (!isSame(before)) return before;
    await deleteAtProvider(dependencies, record);
    const node = nodeTarget(record);
    if (node) await nodes.delete(node);
    const after = await awaitSuccession(dependencies, record);
    if (!isSame(after)) return after;
    events.record(record, { reason: 'VPSDeleted', message: `${record.status?.hostname} is gone` });
    const gone = await updateStatus(
      dependencies,
      refOf(record),
      ['Deleting', 'Failed'],
      (current, now) =>
        isSame(current) ? { ...current.status, deletedAt: toTimestamp(now) } : undefined,
    );
    return gone?.after;
  }

  /** The doubt came after the drain. The Node may be someone else's, so it must not stay closed. */
  async function reopen(record: VpsieNode): Promise<VpsieNode | undefined> {
    await editNode(dependencies, record, uncordonFor);
    const blocker = { code: 'Unproven', reason: "the machine may be someone else's" } as const;
    const message = `The drain was undone: ${blocker.reason}`;
    return recordFailure(dependencies, record, { blocker, message, from: ['Deleting'] });
  }

  /** A failed record stays as long as its back-off lasts, so that a person can see it and end it. */
  async function keptUntil(record: VpsieNode, seen: MachineView): Promise<number> {
    if (seen.phase !== 'Failed') return seen.phase === 'Deleting' ? 0 : Infinity;
    if (record.metadata.deletionTimestamp) return seen.deadline ?? Infinity;
    const { fleet, now } = await cachedWorld(dependencies);
    const { group, offering } = toMachine(record);
    const ends = backoffs(fleet, now)
      .filter((backoff) => backoff.group === group && backoff.offering === offering)
      .filter(({ code }) => code !== 'Unmatched')
      .map(({ until }) => until);
    return Math.max(seen.deadline ?? Infinity, ...ends);
  }

  /** Passes on to the group what the record means for its back-off. */
  async function rememberFailures(record: VpsieNode): Promise<void> {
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
      failures: failuresAfter(status?.failures, event, Date.now()),
    }));
  }

  function announceRemoval(record: VpsieNode, seen: MachineView): void {
    const farewell = removalSummaryOf(seen, Date.now());
    const message = describeRemoval(farewell);
    const labels = metricLabels(groupKeyOf(record));
    events.record(record, { reason: 'NodeTerminated', message });
    recordGroupEvent(dependencies, record, { reason: 'ScaleDownCompleted', message });
    metrics.nodeTerminationDurationSeconds.observe(labels, (Date.now() - seen.since) / SECOND);
    if (seen.retirement?.replacements?.length) {
      metrics.rebalancerNodesReplacedTotal.inc({ ...labels, strategy: farewell.code });
    }
    if (farewell.monthlySaving && farewell.monthlySaving > 0) {
      metrics.costSavingsRealizedMonthlyTotal.inc(labels, farewell.monthlySaving);
      const saving = `Removing ${farewell.node} saves ${farewell.monthlySaving.toFixed(2)} a month`;
      recordGroupEvent(dependencies, record, { reason: 'SavingsRealized', message: saving });
    }
  }

  return {
    async deleteMachine(ref) {
      const stored = await records.read(ref);
      const record = stored && (await checkRecord(dependencies, stored));
      const due = record && ['Deleting', 'Failed'].includes(phaseOf(record)) && isBilled(record);
      if (!due || (await isKept(dependencies, record))) return view(dependencies, record);
      if (phaseOf(record) === 'Deleting' && isUnproven(record) && !record.status?.deletionSentAt) {
        return view(dependencies, await reopen(record));
      }
      try {
        return await view(dependencies, await deleteUnlessSpared(record));
      } catch (error) {
        if (!(error instanceof ProviderError)) throw error;
        const message = messageOf(error);
        events.record(record, { reason: 'VPSDeleteFailed', message, warning: true });
        await reportProblem(dependencies, record, { code: 'VPSDeleteFailed', message });
        throw error;
      }
    },

    async dropRecord(ref) {
      const record = await records.read(ref);
      const seen = await view(dependencies, record);
      if (!record || !seen || seen.billed || seen.retained) return seen;
      const until = await keptUntil(record, seen);
      if (until > Date.now()) return until === Infinity ? seen : { ...seen, deadline: until };
      if (seen.phase === 'Deleting') announceRemoval(record, seen);
      await rememberFailures(record);
      await records.delete(ref);
      await records.removeFinalizer(ref, Finalizer.vpsieNode, (current) => !isBilled(current));
      const left = await records.read(ref);
      // Someone else's finalizer may keep the record; our part is over all the same.
      return left && isBilled(left) ? view(dependencies, left) : undefined;
    },

    async retainMachine(ref) {
      const record = await records.read(ref);
      if (!record || !(await isKept(dependencies, record))) return view(dependencies, record);
      if (!(await replaceRestored(dependencies, record))) {
        await editNode(dependencies, record, (node) => disown(withUnprovenMark(node), keyOf(ref)));
        const machine = record.status?.hostname ?? 'Any machine that was requested';
        const message = `${machine} is kept, and billed, but no longer managed`;
        events.record(record, { reason: 'NodeRetained', message });
      }
      await records.removeFinalizer(ref, Finalizer.vpsieNode);
      return undefined;
    },
  };
}
