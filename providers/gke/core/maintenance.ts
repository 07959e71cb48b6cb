// GKE's own repairs and upgrades of a pool's nodes.
import { MINUTE, SECOND } from '../../../core/time.js';
import type { Operation } from './api.js';

/** It keeps the instance's name. */
const REPAIR = 'AUTO_REPAIR_NODES';
const MAINTENANCE = ['UPGRADE_NODES', 'AUTO_UPGRADE_NODES', REPAIR];
/** A Node's creation time is in whole seconds, and on another clock. */
const CLOCK_SLACK = 2 * SECOND;
/** A VM that an operation made may register after the operation has ended. */
export const LATE_REGISTRATION = MINUTE;

/** Picks a pool's repairs and upgrades from the operations of its cluster's location. */
export function maintenanceOf(operations: Operation[], cluster: string, pool: string): Operation[] {
  const target = `/clusters/${cluster}/nodePools/${pool}/`;
  return operations.filter(
    ({ operationType, targetLink }) =>
      MAINTENANCE.includes(operationType) && `${targetLink}/`.includes(target),
  );
}

export function isUnderWay({ status }: Operation): boolean {
  return status !== 'DONE';
}

export function isUpgrade({ operationType }: Operation): boolean {
  return operationType !== REPAIR;
}

/** Whether it was still under way, or only just over, at this time. */
export function lastsUntil(operation: Operation, time: number): boolean {
  return isUnderWay(operation) || time <= Date.parse(operation.endTime ?? '') + CLOCK_SLACK;
}

/** Whether a Node that registered then may be one that the upgrade made. */
export function mayHaveMade(operation: Operation, registeredAt: number): boolean {
  const hadBegun = registeredAt >= Date.parse(operation.startTime ?? '') - CLOCK_SLACK;
  return hadBegun && lastsUntil(operation, registeredAt - LATE_REGISTRATION);
}
