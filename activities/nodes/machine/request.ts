// Pending → Provisioning: the one call that spends money.
import { activityInfo, ApplicationFailure } from '@temporalio/activity';
import type { Evidence } from '../../../providers/provider.js';
import { messageOf } from '../../../core/errors.js';
import type { Group } from '../../../core/fleet/group.js';
import { phaseOf, toMachine } from '../../../core/fleet/machine.js';
import { ProviderError, UnexplainedRefusal } from '../../../core/fleet/provider.js';
import { apiErrorOf } from '../../../core/fleet/location.js';
import { atListPrice, isConfirmed, offeringOf, wasSent } from '../../../core/groups/authority.js';
import { STOP_SWITCH_MESSAGE } from '../../../core/lifecycle/retirement.js';
import { asBought, enterPhase, fail, withProblem } from '../../../core/lifecycle/transitions.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { Finalizer, keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import type { VpsieNode, VpsieNodeSpec } from '../../../core/api/vpsie-node.js';
import { toTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { groupOf, haltReasonFor, isOverCap } from '../world.js';
import { updateStatus, reportProblem, recordGroupEvent, view } from './status.js';

export interface RequestActivities {
  prepareRequest: (ref: ObjectRef) => Promise<{ view?: MachineView; ready: boolean }>;
  requestMachine: (ref: ObjectRef) => Promise<MachineView | undefined>;
}

/** The autoscaler confirms a grant a moment after it has created the record. */
const CONFIRMATION_ATTEMPTS = 3;

/** Thrown from the last check, so that the provider sends nothing. */
class NotOursToSend extends Error {}

export function createRequestActivities(dependencies: Dependencies): RequestActivities {
  const { records, providerFor, events, cache, stopSwitch } = dependencies;

  /** Only for steps whose writes are compare-and-swaps, which a stale copy cannot fool. */
  async function recent(ref: ObjectRef): Promise<VpsieNode | undefined> {
    const cached = cache.records.get(keyOf(ref));
    return cached?.metadata.uid === ref.uid && maySend(cached) ? cached : records.read(ref);
  }

  async function prepare(record: VpsieNode): Promise<VpsieNode | 'ready' | undefined> {
    if (phaseOf(record) !== 'Pending') return record;
    const group = await groupOf(dependencies, record);
    if (!record.spec.grant || wasSent(record)) return refuse(record, 'NoGrant', NO_GRANT);
    if (record.metadata.deletionTimestamp) return withdraw(record);
    if (!isConfirmed(record)) {
      if (activityInfo().attempt > CONFIRMATION_ATTEMPTS)
        return refuse(record, 'NoGrant', NO_GRANT);
      throw ApplicationFailure.retryable('The grant is not confirmed yet.', 'Unconfirmed');
    }
    if (!group || group.halted || needsNewPlan(record, group)) return withdraw(record);
    try {
      const { needsTurn, createdGroup } = await providerFor(record.spec).prepare(record);
      if (createdGroup) {
        const message = `Created the VPSie group ${createdGroup}`;
        recordGroupEvent(dependencies, record, { reason: 'VPSieNodeGroupCreated', message });
      }
      if (!needsTurn || record.status?.turn === 'Granted') return 'ready';
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (isRefusal(error)) return refuse(record, error.kind, error.message);
      await reportProblem(dependencies, record, {
        code: apiErrorOf(record.spec),
        message: error.message,
      });
      throw error;
    }
    const queued = await updateStatus(dependencies, refOf(record), ['Pending'], (current, now) => ({
      ...enterPhase(current, 'Pending', now),
      turn: current.status?.turn ?? 'Waiting',
    }));
    return queued?.after.status?.turn === 'Granted' ? 'ready' : queued?.after;
  }

  function needsNewPlan(record: VpsieNode, group: Group): boolean {
    return hasRisen(record, group) || isOverCap(dependencies, record, group);
  }

  async function refuse(
    record: VpsieNode,
    code: string,
    message: string,
  ): Promise<VpsieNode | undefined> {
    const failed = await updateStatus(dependencies, record, ['Pending'], (current, now) =>
      fail(current, { code, message }, now),
    );
    return failed?.after;
  }

  /** Nothing was bought, so the grant is simply taken back; a later plan may make it again. */
  async function withdraw(record: VpsieNode): Promise<VpsieNode | undefined> {
    const ref = refOf(record);
    await records.delete(ref, record.metadata.resourceVersion);
    await records.removeFinalizer(
      ref,
      Finalizer.vpsieNode,
      (current) => current.metadata.deletionTimestamp !== undefined && !wasSent(current),
    );
    return records.read(ref);
  }

  /** Only the caller whose compare-and-swap wins may send. The mark says "Unclear" until told. */
  async function mark(record: VpsieNode, evidence: Evidence): Promise<VpsieNode> {
    const group = await groupOf(dependencies, record);
    if (group && needsNewPlan(record, group)) throw new NotOursToSend();
    if (await haltReasonFor(dependencies, record)) throw new NotOursToSend();
    const marked = await updateStatus(dependencies, record, ['Pending'], (current, now) => {
      const request = { ...evidence, sentAt: toTimestamp(now), outcome: 'Unclear' } as const;
      return maySend(current)
        ? { ...enterPhase(current, 'Provisioning', now), request }
        : undefined;
    });
    if (!marked?.changed) throw new NotOursToSend();
    return marked.after;
  }

  async function accepted(
    record: VpsieNode,
    learned: Partial<VpsieNodeSpec>,
  ): Promise<VpsieNode | undefined> {
    const answer = { outcome: 'Accepted', answeredAt: toTimestamp(Date.now()) } as const;
    events.record(record, { reason: 'VPSCreated', message: 'The provider accepted the request' });
    const edited = await updateStatus(dependencies, record, [...PHASES], ({ status }) =>
      status?.request ? { ...status, request: { ...status.request, ...answer } } : status,
    );
    const remember = (current: VpsieNode): VpsieNode => asBought(current, learned);
    return (await records.edit(refOf(record), remember, edited?.after))?.after;
  }

  async function rejected(record: VpsieNode, error: unknown): Promise<VpsieNode | undefined> {
    const kind = error instanceof ProviderError ? error.kind : 'Unclear';
    const message = messageOf(error);
    const answeredAt = toTimestamp(Date.now());
    if (kind !== 'Transient') {
      events.record(record, { reason: 'VPSCreateFailed', message, warning: true });
    }
    const edited = await updateStatus(dependencies, record, [...PHASES], (current, now) => {
      const request = current.status?.request;
      if (phaseOf(current) !== 'Provisioning') {
        // A worker was claimed while the call was under way, and the answer is evidence about it.
        if (!request || request.name) return undefined;
        const outcome = kind === 'Unclear' ? request.outcome : 'Refused';
        return { ...current.status, request: { ...request, answeredAt, outcome } };
      }
      const noted = withProblem(current, { code: apiErrorOf(record.spec), message }, now);
      // A refusal of this call says nothing about a repeat of it.
      if (!request || request.repeatedAt) return noted;
      const erred = error instanceof UnexplainedRefusal || undefined;
      if (kind === 'Unclear') return { ...noted, request: { ...request, answeredAt, erred } };
      // The provider has proved that it never saw the request, so it may be sent after all.
      if (kind === 'Transient') return { ...noted, phase: 'Pending', request: undefined };
      const failed = fail(current, { code: kind, message }, now);
      return { ...failed, request: { sentAt: request.sentAt, outcome: 'Refused' } };
    });
    return edited?.after;
  }

  async function send(record: VpsieNode): Promise<VpsieNode | undefined> {
    let marked: VpsieNode | undefined;
    let learned: Partial<VpsieNodeSpec>;
    try {
      learned = await providerFor(record.spec).launch(record, async (evidence) => {
        marked ??= await mark(record, evidence);
        // In a burst the mark may have waited long for its turn.
        if (stopSwitch.lastSeenSet) throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
      });
    } catch (error) {
      if (marked) return rejected(marked, error);
      if (error instanceof NotOursToSend) return records.read(refOf(record));
      throw error;
    }
    return accepted(marked ?? record, learned);
  }

  return {
    async prepareRequest(ref) {
      const record = await recent(ref);
      const result = record && (await prepare(record));
      const ready = result === 'ready';
      return { ready, view: await view(dependencies, ready ? record : result) };
    },

    async requestMachine(ref) {
      const record = await recent(ref);
      return view(dependencies, record && maySend(record) ? await send(record) : record);
    },
  };
}

const NO_GRANT =
  'Only a VPSieNode that the autoscaler has granted, and never requested, gets a machine. Resize the NodeGroup instead.';

/** The caps were checked at the price of the grant, so a higher one takes a new plan. */
function hasRisen(record: VpsieNode, group: Group): boolean {
  const machine = toMachine(record);
  return atListPrice(machine, offeringOf(machine, group)) !== machine;
}

function maySend(record: VpsieNode): boolean {
  const wanted = isConfirmed(record) && !record.metadata.deletionTimestamp;
  return wanted && phaseOf(record) === 'Pending' && !wasSent(record);
}

function isRefusal({ kind }: ProviderError): boolean {
  return kind !== 'Transient' && kind !== 'Unclear';
}
