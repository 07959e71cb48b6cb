// Pending → Provisioning: whether a machine may be requested, and what the provider's answer means.
import type { VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';
import type { Group } from '../fleet/group.js';
import { apiErrorOf } from '../fleet/location.js';
import { phaseOf, toMachine } from '../fleet/machine.js';
import type { ProviderErrorKind } from '../fleet/provider.js';
import { atListPrice, isConfirmed, listedOffering, wasSent } from '../groups/authority.js';
import { toTimestamp } from '../time.js';
import type { MachineEffect } from './effects.js';
import { fail, withProblem } from './transitions.js';

type LaunchAction =
  { kind: 'launch' } | { kind: 'awaitConfirmation' } | { kind: 'stop'; effects: MachineEffect[] };

interface LaunchFacts {
  group: Group | undefined;
  /** The caps, as they are now, have no room for the machine. */
  isOverCap: boolean;
  /** How many times the record has been looked at for this request, from 1. */
  attempt: number;
}

interface Rejection {
  kind: ProviderErrorKind;
  message: string;
  /** The provider itself said no, in words that do not prove that nothing was bought. */
  isUnexplained?: boolean;
}

/** A group confirms a record just after creating it, so an unconfirmed one gets this many looks. */
const CONFIRMATION_ATTEMPTS = 3;

const NO_GRANT =
  'Only a VPSieNode that the autoscaler has granted, and never requested, gets a machine. Resize the NodeGroup instead.';

export function nextLaunchAction(record: VpsieNode, facts: LaunchFacts): LaunchAction {
  const { group, isOverCap, attempt } = facts;
  const noGrant: LaunchAction = { kind: 'stop', effects: [failPending('NoGrant', NO_GRANT)] };
  const withdraw: LaunchAction = { kind: 'stop', effects: [{ kind: 'withdraw' }] };
  if (phaseOf(record) !== 'Pending') return { kind: 'stop', effects: [] };
  if (!record.spec.grant || wasSent(record)) return noGrant;
  if (record.metadata.deletionTimestamp) return withdraw;
  if (!isConfirmed(record)) {
    return attempt > CONFIRMATION_ATTEMPTS ? noGrant : { kind: 'awaitConfirmation' };
  }
  if (!group || group.halted || isOverCap || hasPriceRisen(record, group)) return withdraw;
  return { kind: 'launch' };
}

export function failPending(code: string, message: string): MachineEffect {
  return { kind: 'fail', from: ['Pending'], problem: { code, message } };
}

/** The caps were checked at the price of the grant, so a higher one takes a new plan. */
export function hasPriceRisen(record: VpsieNode, group: Group): boolean {
  const machine = toMachine(record);
  const listed = atListPrice(machine, listedOffering(machine, group));
  return (['monthlyPrice', 'cpu', 'memoryMB'] as const).some((one) => listed[one] > machine[one]);
}

export function maySend(record: VpsieNode): boolean {
  const wanted = isConfirmed(record) && !record.metadata.deletionTimestamp;
  return wanted && phaseOf(record) === 'Pending' && !wasSent(record);
}

/** The status once the provider has rejected the request. Undefined leaves it as it is. */
export function afterRejection(
  record: VpsieNode,
  { kind, message, isUnexplained }: Rejection,
  now: number,
): VpsieNodeStatus | undefined {
  const request = record.status?.request;
  const answeredAt = toTimestamp(now);
  if (phaseOf(record) !== 'Provisioning') {
    // A machine was matched to the record during the call, and the answer is evidence about it.
    if (!request || request.name) return undefined;
    const outcome = kind === 'Unclear' ? request.outcome : 'Refused';
    return { ...record.status, request: { ...request, answeredAt, outcome } };
  }
  const noted = withProblem(record, { code: apiErrorOf(record.spec), message }, now);
  // A refusal of this call says nothing about a repeat of it.
  if (!request || request.repeatedAt) return noted;
  if (kind === 'Unclear') {
    return { ...noted, request: { ...request, answeredAt, erred: isUnexplained || undefined } };
  }
  // The provider has proved that it never saw the request, so it may be sent after all.
  if (kind === 'Transient') return { ...noted, phase: 'Pending', request: undefined };
  const failed = fail(record, { code: kind, message }, now);
  return { ...failed, request: { sentAt: request.sentAt, outcome: 'Refused' } };
}
