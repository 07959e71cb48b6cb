// The status that each result of an audit leaves on its record.
import { phaseOf } from '../fleet/machine.js';
import { enterPhase, fail } from '../lifecycle/transitions.js';
import type { Phase } from '../api/phases.js';
import type { MachineRequest, VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';
import { toTimestamp } from '../time.js';
import { claimOf } from './claims.js';
import type {
  Certainty,
  MachineMatch,
  Trace,
  FoundMachine,
  RequestTimeout,
  Loss,
  Reassignment,
  Proof,
  HealthChange,
} from './audit-result.js';
import { fingerprint } from './fingerprints.js';
import { hasOpenAdd } from './requests.js';

export function holds(record: VpsieNode, { machine }: MachineMatch): boolean {
  return record.status?.hostname?.toLowerCase() === machine.hostname;
}

/** Undefined if the record has another machine by now, or expects none. */
export function withMatch(
  record: VpsieNode,
  claim: MachineMatch,
  now: number,
): VpsieNodeStatus | undefined {
  const { status } = record;
  if (holds(record, claim)) return withFacts(record, claim);
  if (!claim.succeeds) {
    if (!hasOpenAdd(record)) return undefined;
    const entered =
      phaseOf(record) === 'Provisioning' ? enterPhase(record, 'Provisioned', now) : status;
    return withCertainty(withMachine({ ...record, status: entered }, claim), claim);
  }
  if (claim.succeeds !== (status?.hostname ?? status?.request?.name) || status?.deletedAt) {
    return undefined;
  }
  const next = phaseOf(record) === 'Ready' ? record : withoutMachine(record, 'Provisioned', now);
  return withCertainty(withMachine(next, claim), claim);
}

/** What a later listing adds. It gives no claim to a record that has none. */
function withFacts(
  record: VpsieNode,
  { machine, node }: FoundMachine,
): VpsieNodeStatus | undefined {
  const claim = claimOf(record);
  if (!claim) return undefined;
  return {
    ...record.status,
    claim: { ...claim, id: claim.id ?? machine.id },
    ...(node && { nodeName: node.name, nodeUID: node.uid }),
  };
}

function withMachine(record: VpsieNode, { machine, node }: FoundMachine): VpsieNodeStatus {
  const { hostname, id } = machine;
  const claim = { recordUID: record.metadata.uid, hostname, id };
  return { ...record.status, hostname, claim, nodeName: node?.name, nodeUID: node?.uid };
}

function withCertainty(status: VpsieNodeStatus, { doubt, watched }: Certainty): VpsieNodeStatus {
  const { request } = status;
  const settled = request && {
    sentAt: request.sentAt,
    answeredAt: request.answeredAt,
    outcome: request.outcome,
  };
  return {
    ...status,
    request: watched ? request : settled,
    doubt,
    unproven: doubt ? true : undefined,
  };
}

/** Forgets all that it knew of its machine. A record that has failed stays so. */
function withoutMachine(record: VpsieNode, phase: Phase, now: number): VpsieNode {
  const { request, granted, createdAt, adoptedAt, strangers, failure, lastError, conditions } =
    record.status ?? {};
  const status = { request, granted, createdAt, adoptedAt, strangers };
  if (!failure) return { ...record, status: enterPhase({ ...record, status }, phase, now) };
  return { ...record, status: { ...status, phase: 'Failed', failure, lastError, conditions } };
}

/** Undefined if the record has another machine by now. */
export function withProof(record: VpsieNode, proof: Proof): VpsieNodeStatus | undefined {
  const { status = {} } = record;
  if (status.hostname !== proof.hostname) return undefined;
  if (!status.hostname) return hasOpenAdd(record) ? { ...status, doubt: proof.doubt } : undefined;
  if (status.deletionSentAt && proof.doubt) return undefined;
  const answered = proof.confirmed && {
    confirmed: true,
    otherCandidates: status.doubt?.candidates,
  };
  const claim = status.claim && { ...status.claim, confirmed: undefined, ...answered };
  return withCertainty({ ...status, claim }, proof);
}

/** Undefined if the record has another machine by now. */
export function withReassignment(
  record: VpsieNode,
  reassignment: Reassignment,
  now: number,
): VpsieNodeStatus | undefined {
  const { from, cause, to, waits, doubt } = reassignment;
  if (record.status?.hostname !== from || record.status.deletedAt) return undefined;
  const next = withoutMachine(record, waits ? 'Provisioning' : 'Provisioned', now);
  const request = next.status?.request && withoutCandidate(next.status.request, from);
  if (waits) return { ...next.status, request, doubt };
  if (to) {
    const status = withMachine({ ...next, status: { ...next.status, request } }, to);
    const claim = status.claim && { ...status.claim, confirmed: doubt ? undefined : true };
    return withCertainty({ ...status, claim }, { doubt, watched: doubt !== undefined });
  }
  const message =
    cause === 'NotOurs' ? `${from} is someone else's, and is kept.` : `${from} has gone.`;
  const failed = fail(next, { code: cause, message }, now);
  return { ...failed, request: request && { ...request, closedAt: toTimestamp(now) } };
}

/** The request can no longer be answered by this machine, and its deadlines are judged again. */
function withoutCandidate(request: MachineRequest, hostname: string): MachineRequest {
  if (request.workersBefore === undefined) return request;
  const workersBefore = `${request.workersBefore} ${fingerprint(hostname)}`.trim();
  return { ...request, workersBefore, overdueAt: undefined, stalled: undefined };
}

export function withTrace({ status }: VpsieNode, { traced }: Trace): VpsieNodeStatus | undefined {
  const request = status?.request;
  if (!request || request.traced === false) return undefined;
  return { ...status, request: { ...request, traced } };
}

export function withTimeout(
  record: VpsieNode,
  timeout: RequestTimeout,
  now: number,
): VpsieNodeStatus | undefined {
  const request = record.status?.request;
  if (!request || !hasOpenAdd(record)) return undefined;
  const changes = {
    unresolved:
      request.outcome === 'Unclear'
        ? ({ outcome: 'Unresolved', unresolvedAt: toTimestamp(now) } as const)
        : {},
    overdue: { overdueAt: request.overdueAt ?? toTimestamp(now), stalled: undefined },
    stalled: { overdueAt: toTimestamp(now), stalled: true },
    closed: { closedAt: toTimestamp(now), stalled: undefined },
  };
  return { ...record.status, request: { ...request, ...changes[timeout] } };
}

/** Undefined if the record has another machine by now. */
export function withLoss(record: VpsieNode, loss: Loss, now: number): VpsieNodeStatus | undefined {
  const { hostname, problem } = loss;
  const held = record.status?.hostname;
  if (held && held !== hostname) return undefined;
  const failed = { ...record, status: fail(record, problem, now) };
  if (held || !hostname) return failed.status;
  return withMachine(failed, { machine: { hostname }, node: { name: hostname } });
}

export function withHealthChange(
  { status }: VpsieNode,
  change: HealthChange,
  now: number,
): VpsieNodeStatus {
  const since = status?.rebuildingSince ?? toTimestamp(now);
  return {
    ...status,
    vanished: change.vanished,
    rebuildingSince: change.rebuilding ? since : undefined,
  };
}

export function withRepeat(record: VpsieNode, now: number): VpsieNodeStatus | undefined {
  const request = record.status?.request;
  if (request?.outcome !== 'Unclear' || !hasOpenAdd(record)) return undefined;
  return { ...record.status, request: { ...request, repeatedAt: toTimestamp(now) } };
}
