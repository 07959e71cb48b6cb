// How far a request for a machine has got.
import { phaseOf } from '../fleet/machine.js';
import type { VpsieNode } from '../api/vpsie-node.js';

/** Its request may have made a machine which nobody has claimed yet. */
export function hasOpenAdd({ status }: VpsieNode): boolean {
  const { request, hostname } = status ?? {};
  return !!request && request.outcome !== 'Refused' && !request.closedAt && !hostname;
}

/** The provider has accepted a request whose machine must be found among its other new ones. */
export function isAcceptedAdd(record: VpsieNode | undefined): boolean {
  const { outcome, workersBefore } = record?.status?.request ?? {};
  return outcome === 'Accepted' && workersBefore !== undefined;
}

/** Its machine has been asked for, is not claimed yet, and is not past its deadline. */
export function isOpenRequest(record: VpsieNode | undefined): boolean {
  return record !== undefined && phaseOf(record) === 'Provisioning' && hasOpenAdd(record);
}

/** Pods are counting on the machine that it asked for. */
export function isAwaited(record: VpsieNode): boolean {
  return isOpenRequest(record) && record.status?.request?.outcome !== 'Unresolved';
}
