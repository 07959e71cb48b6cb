// GKE's own repairs and upgrades of a pool's nodes.
import { MINUTE, SECOND } from '../time.js';
import type { Operation } from './api.js';

/** It keeps the instance's name. */
const REPAIR = 'AUTO_REPAIR_NODES';
const UPKEEP = ['UPGRADE_NODES', 'AUTO_UPGRADE_NODES', REPAIR];
/** A Node's creation time is in whole seconds, and on another clock. */
const CLOCK_SLACK = 2 * SECOND;
/** A VM that an operation made may register after the operation has ended. */
const LATE_REGISTRATION = MINUTE;

/** Picks a pool's repairs and upgrades from the operations of its cluster's location. */
export function upkeepOf(operations: Operation[], cluster: string, pool: string): Operation[] {
  const target = `/clusters/${cluster}/nodePools/${pool}/`;
  return operations.filter(
    ({ operationType, targetLink }) =>
      UPKEEP.includes(operationType) && `${targetLink}/`.includes(target),
  );
}

export function isUnderWay({ status }: Operation): boolean {
  return status !== 'DONE';
}

/** Whether it could have put a Node that registered then in the place of an instance last seen then. */
export function mayHaveReplaced(
  { operationType, startTime = '', endTime }: Operation,
  { registeredAt, lastSeenAt = 0 }: { registeredAt: number; lastSeenAt?: number },
): boolean {
  const end = endTime ? Date.parse(endTime) + LATE_REGISTRATION : Infinity;
  const cameDuring = registeredAt >= Date.parse(startTime) - CLOCK_SLACK && registeredAt <= end;
  return operationType !== REPAIR && cameDuring && lastSeenAt <= end;
}
