// The deadlines of a request for a machine.
import { phaseOf } from '../fleet/machine.js';
import type { Timings } from '../lifecycle/timings.js';
import type { MachineRequest, VpsieNode } from '../api/vpsie-node.js';
import type { RequestTimeout } from './audit-result.js';

export type InventoryTimings = Pick<
  Timings,
  'unclearAddTimeout' | 'provisionTimeout' | 'failedVpsienodeTtl'
>;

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

/** The timeout of a request that has no Node. It changes whenever a machine for it comes or goes. */
export function provisioningTimeout(
  { sentAt, overdueAt, stalled = false }: MachineRequest,
  { listedAt, hasMachine }: { listedAt: number; hasMachine: boolean },
  { provisionTimeout }: InventoryTimings,
): RequestTimeout | undefined {
  const hasChanged = overdueAt
    ? stalled !== hasMachine
    : listedAt - Date.parse(sentAt) >= provisionTimeout;
  if (!hasChanged) return undefined;
  return hasMachine ? 'stalled' : 'overdue';
}

/** A failed add is watched while its record would stay anyway, and for one more timeout at least. */
export function isWatchOver(
  { metadata, status }: VpsieNode,
  listedAt: number,
  { provisionTimeout, failedVpsienodeTtl }: InventoryTimings,
): boolean {
  const watch = Math.max(provisionTimeout, metadata.deletionTimestamp ? 0 : failedVpsienodeTtl);
  return !!status?.failure && listedAt >= Date.parse(status.failure.at) + watch;
}
