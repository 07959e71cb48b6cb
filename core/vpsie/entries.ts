// The ledger's findings, as the statuses that they leave on the records.
import { phaseOf } from '../fleet/machine.js';
import { enter } from '../lifecycle/transitions.js';
import type { VpsieNode, VpsieNodeStatus } from '../resources/vpsie-node.js';
import { toTimestamp } from '../time.js';
import { hasOpenAdd } from './adds.js';
import type { Claim } from './ledger.js';
import type { Lapse } from './matching.js';

export function holds(record: VpsieNode, { machine }: Claim): boolean {
  return record.status?.hostname?.toLowerCase() === machine.hostname;
}

/** Undefined if the record has another machine by now, or expects none. */
export function withClaim(
  record: VpsieNode,
  claim: Claim,
  now: number,
): VpsieNodeStatus | undefined {
  if (!holds(record, claim) && !hasOpenAdd(record)) return undefined;
  const { machine, node, unproven } = claim;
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
    overdue: { overdueAt: toTimestamp(now) },
    closed: { closedAt: toTimestamp(now) },
  };
  return { ...record.status, request: { ...request, ...changes[lapse] } };
}
