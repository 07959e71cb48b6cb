import type { Provisioning } from '../provisioning-requests/request.js';
import type { Group } from './group.js';
import type { Machine } from './machine.js';

/** Cluster-wide caps. Nodes that we did not buy count toward all but the cost. */
export interface ClusterLimits {
  nodes?: number;
  /** Nodes, less the control plane's. */
  workers?: number;
  cpu?: number;
  memoryMB?: number;
  monthlyCost?: number;
}

/** How fast the fleet may change. Unset, there is no limit. */
export interface Pace {
  /** The most machines on their way at once. */
  arriving?: number;
  /** The most machines leaving at once. */
  leaving?: number;
  scaleUpCooldownMs?: number;
  /** The age at which a pending pod is first bought for. */
  podGraceMs?: number;
}

/** The groups, their machines and the caps over them all. */
export interface Fleet {
  groups: Group[];
  /** Includes failed records, and machines whose group is gone. */
  machines: Machine[];
  limits: ClusterLimits;
  pace?: Pace;
  /** The keys of serving machines whose removal is granted, and is not on their records yet. */
  retiring?: string[];
  /** Absent where ProvisioningRequests are not served. */
  provisioning?: Provisioning;
}
