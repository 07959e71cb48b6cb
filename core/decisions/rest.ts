import type { Cluster } from '../scheduling/cluster.js';
import { SECOND } from '../time.js';

/** About ten times as long as a pod adds to a pass. */
const REST_PER_POD = SECOND / 2000;
const LONGEST_REST = 30 * SECOND;

/**
 * How long to leave between two passes of removals. Purchases wait while one runs, and a large
 * cluster changes so often that one would always be running.
 */
export function restBetweenPasses({ pods }: Cluster): number {
  const rest = pods.length * REST_PER_POD;
  return rest < SECOND ? 0 : Math.min(rest, LONGEST_REST);
}
