import type { AutoscalingSettings } from '../api/adoption-fields.js';
import type { Offering } from './offering.js';

/** A pool that the cluster has, whoever made it and whoever scales it. */
export interface ExistingPool {
  name: string;
  /** Set while the provider's own autoscaler manages it. */
  autoscaling?: AutoscalingSettings;
  /** The autoscaler made it, for the group that asked about it. */
  isOwn?: boolean;
  /** What it would sell in each zone with the provider's autoscaler off. None if it has a `problem`. */
  offerings: Offering[];
  problem?: string;
  /** The names of its Nodes. */
  nodes: string[];
}
