// Matching a new Node to its VPSieNode takes a listing at the provider. A Node that is Ready sooner
// than that would take any pod, so it is held from when it registers.
import type { VpsieNode } from '../api/vpsie-node.js';
import { wasOursBefore } from '../inventory/claims.js';
import { isAwaited } from '../inventory/requests.js';
import { isControlPlane, type Node } from '../scheduling/node.js';

/** Whether a Node that has just registered may be a machine that a held plan is waiting for. */
export function needsEarlyHold(node: Node, records: VpsieNode[]): boolean {
  if (wasOursBefore(node) || isControlPlane(node)) return false;
  const awaited = records.filter(isAwaited);
  if (!awaited.some(({ spec }) => spec.grant?.hold)) return false;
  return awaited.some(({ spec, status }) => {
    const name = status?.request?.name;
    if (name !== undefined) return name === node.name;
    // With no name to go by it may be someone else's, which is never held once it takes pods.
    return !node.ready && Math.ceil((node.capacity.cpu ?? 0) / 1000) === spec.grant?.cpu;
  });
}
