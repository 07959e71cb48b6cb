// Pending → Provisioning: the one call that spends money.
import { activityInfo } from '@temporalio/activity';
import { keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import { PHASES } from '../../../core/api/phases.js';
import type { VpsieNode, VpsieNodeSpec } from '../../../core/api/vpsie-node.js';
import { messageOf } from '../../../core/errors.js';
import { apiErrorOf } from '../../../core/fleet/location.js';
import { ProviderError, UnexplainedRefusal } from '../../../core/fleet/provider.js';
import { afterRejection, failPending, hasPriceRisen } from '../../../core/lifecycle/launch.js';
import { maySend, nextLaunchAction } from '../../../core/lifecycle/launch.js';
import { STOP_SWITCH_MESSAGE } from '../../../core/lifecycle/retirement.js';
import { asBought, enterPhase } from '../../../core/lifecycle/transitions.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { toTimestamp } from '../../../core/time.js';
import type { Evidence } from '../../../providers/provider.js';
import { notYet } from '../../drain/attempts.js';
import { groupOf, haltReasonFor, isOverCap } from '../world.js';
import type { Dependencies } from '../dependencies.js';
import { applyEffects } from './effects.js';
import { isPoolRetired, startAwaitingPool } from './own-pool.js';
import { recordGroupEvent, reportProblem, updateStatus, view } from './status.js';

/** Thrown from the last check, so that the provider sends nothing. */
class NotOursToSend extends Error {}

/** Does everything that can be repeated before the one call that cannot. */
export async function prepareRequest(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<{ view?: MachineView; ready: boolean; needsPool?: boolean }> {
  const stored = await readRecent(dependencies, ref);
  if (!stored) return { ready: false };
  const group = await groupOf(dependencies, stored);
  const action = nextLaunchAction(stored, {
    group,
    isOverCap: group !== undefined && isOverCap(dependencies, stored, group),
    attempt: activityInfo().attempt,
  });
  if (action.kind === 'awaitConfirmation') throw notYet('The grant is not confirmed yet.');
  const {
    record,
    ready = false,
    needsPool,
  } = action.kind === 'launch'
    ? await prepareAtProvider(dependencies, stored)
    : { record: await applyEffects(dependencies, stored, action.effects) };
  return { ready, needsPool, view: await view(dependencies, record) };
}

/**
 * Sends the request, unless another caller has. The record shows the outcome. Resolves to its view
 * only if the provider has accepted, since nothing takes such a request back.
 */
export async function requestMachine(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const { providerFor, stopSwitch } = dependencies;
  const record = await readRecent(dependencies, ref);
  if (!record || !maySend(record)) return undefined;
  let marked: VpsieNode | undefined;
  let learned: Partial<VpsieNodeSpec>;
  try {
    learned = await providerFor(record.spec).launch(record, async (evidence) => {
      marked ??= await markAsSent(dependencies, record, evidence);
      // In a burst that write may have waited long for its turn.
      if (stopSwitch.lastSeenSet) throw new ProviderError('Transient', STOP_SWITCH_MESSAGE);
    });
  } catch (error) {
    if (marked) await recordRejection(dependencies, marked, error);
    else if (!(error instanceof NotOursToSend)) throw error;
    return undefined;
  }
  return view(dependencies, await recordAcceptance(dependencies, marked ?? record, learned));
}

/** A cached copy will do here, because every write that follows is a compare-and-swap. */
export async function readRecent(
  { cache, records }: Dependencies,
  ref: ObjectRef,
): Promise<VpsieNode | undefined> {
  const cached = cache.records.get(keyOf(ref));
  return cached?.metadata.uid === ref.uid && maySend(cached) ? cached : records.read(ref);
}

async function prepareAtProvider(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<{ record?: VpsieNode; ready?: boolean; needsPool?: boolean }> {
  const provider = dependencies.providerFor(record.spec);
  const pools = record.spec.grant?.ownPool ? provider.ownPools : undefined;
  if (pools && (await isPoolRetired(dependencies, record))) {
    return { record: await applyEffects(dependencies, record, [{ kind: 'withdraw' }]) };
  }
  try {
    if (pools && !(await pools.isReady(record))) {
      return { record: await startAwaitingPool(dependencies, record), needsPool: true };
    }
    const { needsTurn, createdGroup } = await provider.prepare(record);
    if (createdGroup) {
      const message = `Created the group ${createdGroup} at the provider`;
      recordGroupEvent(dependencies, record, { reason: 'VPSieNodeGroupCreated', message });
    }
    if (!needsTurn || record.status?.turn === 'Granted') return { record, ready: true };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const { kind, message } = error;
    if (kind !== 'Transient' && kind !== 'Unclear') {
      return { record: await applyEffects(dependencies, record, [failPending(kind, message)]) };
    }
    await reportProblem(dependencies, record, { code: apiErrorOf(record.spec), message });
    throw error;
  }
  const queued = await updateStatus(dependencies, refOf(record), ['Pending'], (current, now) => ({
    ...enterPhase(current, 'Pending', now),
    turn: current.status?.turn ?? 'Waiting',
  }));
  return { record: queued?.after, ready: queued?.after.status?.turn === 'Granted' };
}

/** Only the caller whose compare-and-swap wins may send. The outcome is Unclear until it is known. */
async function markAsSent(
  dependencies: Dependencies,
  record: VpsieNode,
  evidence: Evidence,
): Promise<VpsieNode> {
  const group = await groupOf(dependencies, record);
  const needsNewPlan =
    group && (hasPriceRisen(record, group) || isOverCap(dependencies, record, group));
  if (needsNewPlan || (await haltReasonFor(dependencies, record))) throw new NotOursToSend();
  const marked = await updateStatus(dependencies, record, ['Pending'], (current, now) => {
    const request = { ...evidence, sentAt: toTimestamp(now), outcome: 'Unclear' } as const;
    return maySend(current) ? { ...enterPhase(current, 'Provisioning', now), request } : undefined;
  });
  if (!marked?.changed) throw new NotOursToSend();
  return marked.after;
}

async function recordAcceptance(
  dependencies: Dependencies,
  record: VpsieNode,
  learned: Partial<VpsieNodeSpec>,
): Promise<VpsieNode | undefined> {
  const { records, events, clock } = dependencies;
  const answer = { outcome: 'Accepted', answeredAt: toTimestamp(clock.now()) } as const;
  events.record(record, { reason: 'VPSCreated', message: 'The provider accepted the request' });
  const edited = await updateStatus(dependencies, record, PHASES, ({ status }) =>
    status?.request ? { ...status, request: { ...status.request, ...answer } } : status,
  );
  const bought = await records.edit(refOf(record), (old) => asBought(old, learned), edited?.after);
  return bought?.after;
}

async function recordRejection(
  dependencies: Dependencies,
  record: VpsieNode,
  error: unknown,
): Promise<void> {
  const { events, clock } = dependencies;
  const answeredAt = clock.now();
  const message = messageOf(error);
  const kind = error instanceof ProviderError ? error.kind : 'Unclear';
  if (kind !== 'Transient') {
    events.record(record, { reason: 'VPSCreateFailed', message, warning: true });
  }
  const rejection = { kind, message, isUnexplained: error instanceof UnexplainedRefusal };
  await updateStatus(dependencies, record, PHASES, (current) =>
    afterRejection(current, rejection, answeredAt),
  );
}
