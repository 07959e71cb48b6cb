import type { ListedMachine } from '../../../core/fleet/provider.js';
import type { FoundMachine } from '../../../core/inventory/audit-result.js';
import { isControlPlane, type Node } from '../../../core/scheduling/node.js';
import { capacityOf, soldSize, type Size } from './sizes.js';

/** What VPSie says of one cluster. */
export interface ClusterListing {
  name: string;
  workers: ListedMachine[];
  /** `nodes_count` by size id. */
  groupSizes: Record<string, number>;
  listedAt: number;
}

/** A machine of the cluster. Its list entry and its Node arrive in either order, or never. */
export interface Worker {
  hostname: string;
  listed?: ListedMachine;
  node?: Node;
  /** Known once the Node has registered. */
  size?: Size;
}

/** @param claimed The hostnames on our records, which are workers whether listed or not. */
export function joinWorkers(
  listing: ClusterListing,
  nodes: Node[],
  { onSale, claimed }: { onSale: Size[]; claimed: Set<string | undefined> },
): Worker[] {
  const workers = new Map<string, Worker>(
    listing.workers.map((listed) => [listed.hostname, { hostname: listed.hostname, listed }]),
  );
  const prefix = `${listing.name.toLowerCase()}-`;
  for (const node of nodes) {
    const hostname = node.name.toLowerCase();
    if (isControlPlane(node)) {
      workers.delete(hostname);
    } else if (workers.has(hostname) || claimed.has(hostname) || hostname.startsWith(prefix)) {
      const capacity = capacityOf(node);
      const size = soldSize(capacity, onSale) ?? capacity;
      workers.set(hostname, { ...workers.get(hostname), hostname, node, size });
    }
  }
  return [...workers.values()].sort((a, b) => a.hostname.localeCompare(b.hostname));
}

export function toFound({ hostname, listed, node }: Worker): FoundMachine {
  return { machine: listed ?? { hostname }, node: node && { name: node.name, uid: node.uid } };
}

/** A worker with a Ready Node exists even if it is not listed, since a listing may be partial. */
export function isAlive(worker: Worker | undefined): boolean {
  return Boolean(worker?.listed ?? worker?.node?.ready);
}
