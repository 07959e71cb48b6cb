import type { World } from '../forecast/cluster-forecast.js';
import { BRAKE_REASON, isBrakeOn } from '../scale-down/brake.js';
import { nodeMark } from '../scale-down/protection.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';

/** What keeps a Failed machine that has a Node. Deleting its record overrides both, as for any machine. */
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
