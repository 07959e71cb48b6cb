// The adds that are under way. They are read from the VPSieNodes each time, and kept nowhere else.
import { sortBy } from '../../../core/collections.js';
import { phaseOf } from '../../../core/fleet/machine.js';
import { newcomerTest } from '../../../core/inventory/fingerprints.js';
import { hasOpenAdd, isAwaited } from '../../../core/inventory/requests.js';
import type { MachineRequest, VpsieNode } from '../../../core/api/vpsie-node.js';
import { lookAlike, type Size } from './sizes.js';

/** An add-worker call that may have made a machine which nobody has claimed yet. */
export interface OpenAdd {
  record: VpsieNode;
  request: MachineRequest;
  size: Size;
  /** Its deadline has passed; a machine that still turns up is claimed to be deleted. */
  failed: boolean;
  /** Whether the worker appeared after the add was sent. */
  couldHaveMade(hostname: string): boolean;
}

export function sizeOf({ spec }: VpsieNode): Size {
  return { cpu: spec.grant?.cpu ?? 0, memoryMB: spec.grant?.memoryMB ?? 0 };
}

/** Oldest first. */
export function openAdds(records: VpsieNode[]): OpenAdd[] {
  const cameAfter = newcomerTest();
  const adds = records.flatMap((record): OpenAdd[] => {
    const request = record.status?.request;
    if (!request || !hasOpenAdd(record)) return [];
    const couldHaveMade = cameAfter(request.workersBefore);
    const failed = phaseOf(record) === 'Failed';
    return [{ record, request, size: sizeOf(record), failed, couldHaveMade }];
  });
  return sortBy(adds, [({ request }) => request.sentAt, ({ record }) => record.metadata.name]);
}

/** The waiting records that may send their add now, as no size that looks alike is under way. */
export function nextTurns(records: VpsieNode[]): VpsieNode[] {
  const isPending = (record: VpsieNode, turn: string): boolean =>
    phaseOf(record) === 'Pending' && record.status?.turn === turn;
  const underWay = records.filter((record) => isPending(record, 'Granted') || isAwaited(record));
  const waiting = records.filter((record) => isPending(record, 'Waiting'));
  const oldestFirst = sortBy(waiting, [
    ({ metadata }) => metadata.creationTimestamp,
    ({ spec }) => spec.instanceType,
    ({ metadata }) => metadata.name,
  ]);
  const ahead = new Map(underWay.map((record) => [record.spec.instanceType, sizeOf(record)]));
  return oldestFirst.filter((record) => {
    const own = record.spec.instanceType;
    const size = sizeOf(record);
    // Those still waiting block the younger ones too, so that no size starves.
    ahead.set(own, size);
    return ![...ahead].some(([id, other]) => id !== own && lookAlike(other, size));
  });
}
