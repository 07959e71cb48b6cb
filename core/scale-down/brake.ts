import type { World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import type { Node } from '../scheduling/node.js';
import { MINUTE } from '../time.js';

const FEWEST_UNREADY = 2;
const UNREADY_SHARE = 1 / 3;
/** Someone else's node this young is taken to be starting, not broken. */
const STARTING = 5 * MINUTE;

export const BRAKE_REASON =
  'more than a third of the nodes are unready, so all removal has stopped';

/**
 * Whether to stop all removal. When many nodes are unready at once, the fault is probably not in
 * the nodes, and removing them would make it worse.
 */
export function isBrakeOn({ cluster, fleet, now }: World): boolean {
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const foreign = new Set<Node | undefined>(cluster.nodes);
  const health: boolean[] = [];
  for (const machine of fleet.machines) {
    if (machine.state === 'gone') continue;
    const node = nodeOf(machine, nodes);
    foreign.delete(node);
    // A machine that is gone from both the cluster and the cloud will not recover, so it is not
    // counted.
    if (!node && machine.vanished) continue;
    if (machine.state === 'serving') health.push(node?.ready ?? false);
  }
  for (const node of foreign) {
    if (node && (node.ready || node.createdAt + STARTING <= now)) health.push(node.ready);
  }
  const unready = health.filter((ready) => !ready).length;
  return unready >= FEWEST_UNREADY && unready > health.length * UNREADY_SHARE;
}
