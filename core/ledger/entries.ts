// The ledger's findings, as the statuses that they leave on the records.
import { phaseOf } from '../fleet/machine.js';
import { enter, fail } from '../lifecycle/transitions.js';
import type { VpsieNode, VpsieNodeStatus } from '../resources/vpsie-node.js';
import { toTimestamp } from '../time.js';
import type { Claim, Lapse, Loss, Sighting } from './findings.js';
import { hasOpenAdd } from './requests.js';

export function holds(record: VpsieNode, { machine }: Claim): boolean {
  return record.status?.hostname?.toLowerCase() === machine.hostname;
}

/** Undefined if the record has another machine by now, or expects none. */
export function withClaim(
  record: VpsieNode,
  claim: Claim,
  now: number,
): VpsieNodeStatus | undefined {
  const { machine, node, unproven, succeeds } = claim;
  const follows = phaseOf(record) === 'Ready' && succeeds === record.status?.hostname;
  if (!holds(record, claim) && !(succeeds ? follows : hasOpenAdd(record))) return undefined;
  const request = record.status?.request;
  return {
    ...(phaseOf(record) === 'Provisioning' ? enter(record, 'Provisioned', now) : record.status),
    hostname: machine.hostname,
    request: request && { sentAt: request.sentAt, outcome: request.outcome },
    ...(node && { nodeName: node.name, nodeUID: node.uid }),
    ...(unproven && { unproven }),
  };
}

export function withLapse(
  record: VpsieNode,
  lapse: Lapse,
  now: number,
): VpsieNodeStatus | undefined {
  const request = record.status?.request;
  if (!request || !hasOpenAdd(record)) return undefined;
  const changes = {
    unresolved: request.outcome === 'Unclear' ? ({ outcome: 'Unresolved' } as const) : {},
    overdue: { overdueAt: request.overdueAt ?? toTimestamp(now), stalled: undefined },
    stalled: { overdueAt: toTimestamp(now), stalled: true },
    closed: { closedAt: toTimestamp(now), stalled: undefined },
  };
  return { ...record.status, request: { ...request, ...changes[lapse] } };
}

/** Undefined if the record has another machine by now. */
export function withLoss(record: VpsieNode, loss: Loss, now: number): VpsieNodeStatus | undefined {
  const { hostname, problem } = loss;
  const held = record.status?.hostname;
  if (held && held !== hostname) return undefined;
  return { ...fail(record, problem, now), ...(hostname && { hostname, nodeName: hostname }) };
}

export function withSighting({ status }: VpsieNode, seen: Sighting, now: number): VpsieNodeStatus {
  const since = status?.rebuildingSince ?? toTimestamp(now);
  return {
    ...status,
    vanished: seen.vanished,
    rebuildingSince: seen.rebuilding ? since : undefined,
  };
}

export function withRepeat(record: VpsieNode, now: number): VpsieNodeStatus | undefined {
  const request = record.status?.request;
  if (request?.outcome !== 'Unclear' || !hasOpenAdd(record)) return undefined;
  return { ...record.status, request: { ...request, repeatedAt: toTimestamp(now) } };
}
