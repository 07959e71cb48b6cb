// One pool's instances in one zone, and our records of them.
import type { Timings } from '../../../core/lifecycle/timings.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Node } from '../../../core/scheduling/node.js';
import type { ManagedInstance, Operation } from './api.js';

export interface ZoneListing {
  instances: ManagedInstance[];
  listedAt: number;
  /** GKE's repairs and upgrades of the pool, read after the instances. Undefined if not read. */
  maintenance?: Operation[];
}

export interface ZoneAuditInput {
  records: VpsieNode[];
  /** By name, which is the instance's. */
  nodes: Map<string, Node>;
  timings: Timings;
}

export function nameOf({ status }: VpsieNode): string {
  return status?.hostname ?? status?.request?.name ?? '';
}

/** One that is being deleted counts as gone. */
export function isStaying({ currentAction }: ManagedInstance): boolean {
  return currentAction !== 'DELETING';
}

export function unownedOf(names: string[], records: VpsieNode[]): string[] {
  const owned = new Set(records.map(nameOf));
  return names.filter((name) => !owned.has(name)).sort();
}
