import { toMachine } from '../fleet/machine.js';
import { backoffs } from '../forecast/backoff.js';
import type { World } from '../forecast/cluster-forecast.js';
import { BRAKE_REASON, isBrakeOn } from '../scale-down/brake.js';
import { nodeMark } from '../scale-down/protection.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';

/** A protected Node or the brake keeps a Failed machine. Deleting its record overrides both. */
export function whyFailedMachineStays(
  { metadata, status }: VpsieNode,
  node: Node,
  world: World,
): string | undefined {
  if (metadata.deletionTimestamp) return undefined;
  // Google has stopped a preempted VM, so keeping it helps no pod, and its group would make it again.
  const isBraked = status?.failure?.code !== 'Preempted' && isBrakeOn(world);
  return nodeMark(node)?.reason ?? (isBraked ? BRAKE_REASON : undefined);
}

/**
 * A failed record stays as long as its back-off lasts, so that a person can see it and end it.
 * Undefined, for `expiry` as for the result, means no limit.
 */
export function failedRecordKeptUntil(
  record: VpsieNode,
  expiry: number | undefined,
  { fleet, now }: Pick<World, 'fleet' | 'now'>,
): number | undefined {
  if (expiry === undefined || record.metadata.deletionTimestamp) return expiry;
  const { group, offering } = toMachine(record);
  const ends = backoffs(fleet, now)
    .filter((backoff) => backoff.group === group && backoff.offering === offering)
    .filter(({ code }) => code !== 'Unmatched')
    .map(({ until }) => until);
  return Math.max(expiry, ...ends);
}
