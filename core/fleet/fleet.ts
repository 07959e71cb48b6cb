import type { Group } from './group.js';
import type { Machine } from './machine.js';

/** Cluster-wide caps. Nodes that we did not buy count toward all but the cost. */
export interface ClusterLimits {
  nodes?: number;
  cpu?: number;
  memoryMB?: number;
  monthlyCost?: number;
}

/** Our side of the world: the groups, their machines and the caps over them all. */
export interface Fleet {
  groups: Group[];
  /** Includes failed records, and machines whose group is gone. */
  machines: Machine[];
  limits: ClusterLimits;
}
