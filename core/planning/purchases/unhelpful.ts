// Catches a purchase that did not help, for a cause that our model of the node misses.
import { compareText, groupBy } from '../../collections.js';
import type { Group } from '../../fleet/group.js';
import type { Machine } from '../../fleet/machine.js';
import type { NodeGroupStatus } from '../../resources/node-group.js';
import type { Cluster } from '../../scheduling/cluster.js';
import type { Host } from '../../scheduling/host.js';
import { isHeld, type Node } from '../../scheduling/node.js';
import { needsNode, type Pod } from '../../scheduling/pod.js';
import { Simulation } from '../../scheduling/simulation.js';
import { HOUR, MINUTE, toTimestamp } from '../../time.js';
import { offeringOf } from './berths.js';
import { Market } from './market.js';

type Unhelpful = NonNullable<NodeGroupStatus['unhelpful']>[number];

export interface Joined {
  machine: Machine;
  node: Node;
}

/** How long the scheduler gets to place a pod that we think fits. */
const PATIENCE = 2 * MINUTE;
const REMEMBERED_FOR = HOUR;
const MOST_ENTRIES = 200;
/** Taints that tell of a node's state, not of its kind. */
const PASSING_TAINT = /^(node\.kubernetes\.io|autoscaler\.vpsie\.com)\//;

export function findUnhelpful(
  group: Group,
  joined: Joined[],
  { cluster, now }: { cluster: Cluster; now: number },
): Unhelpful[] {
  const known = (group.status.unhelpful ?? []).filter(({ until }) => Date.parse(until) > now);
  const pending = cluster.pods.filter((pod) => needsNode(pod) && !pod.nominatedNodeName);
  if (joined.length === 0 || (pending.length === 0 && known.length === 0)) return known;
  const simulation = Simulation.of(cluster);
  const fleet = { groups: [group], machines: [], limits: {} };
  const market = new Market(simulation, { cluster, fleet, now });
  const waiting = groupBy(pending, (pod) => simulation.kinds.of(pod).id);
  const sizeOf = ({ machine }: Joined): string => offeringOf(machine, group).id;
  const runsOn = (shape: string, { node }: Joined): boolean =>
    [...(simulation.host(node.name)?.pods ?? [])].some((p) => simulation.kinds.of(p).id === shape);
  const entries = new Map(known.map((entry) => [`${entry.offering} ${entry.shape}`, entry]));
  for (const each of joined.filter(({ node }) => isOpen(node))) {
    const { machine, node } = each;
    const host = simulation.host(node.name);
    const offering = sizeOf(each);
    const blank = market.options.find(
      (option) => option.offering.id === offering && option.offering.zone === machine.zone,
    )?.blank;
    for (const { shape } of machine.grant?.pods ?? []) {
      const pod = waiting.get(shape)?.find(({ createdAt }) => createdAt <= machine.createdAt);
      if (!pod || !host || !blank || entries.has(`${offering} ${shape}`)) continue;
      const patient = now - Math.max(machine.readyAt ?? now, node.readySince ?? 0) < PATIENCE;
      if (
        simulation.fits(pod, host) ? patient : !wasMispredicted(simulation, pod, { host, blank })
      ) {
        continue;
      }
      const until = toTimestamp(now + REMEMBERED_FOR);
      entries.set(`${offering} ${shape}`, { offering, shape, until });
    }
  }
  return [...entries]
    .sort(([first], [second]) => compareText(first, second))
    .map(([, entry]) => entry)
    .filter(
      ({ offering, shape }) => !joined.some((j) => sizeOf(j) === offering && runsOn(shape, j)),
    )
    .slice(0, MOST_ENTRIES);
}

function isOpen(node: Node): boolean {
  const passing = node.taints.some(({ key }) => PASSING_TAINT.test(key));
  return !node.unschedulable && !isHeld(node) && !passing;
}

/** The node would refuse the pod even with no workload on it, yet we would buy its like again. */
function wasMispredicted(
  { kinds }: Simulation,
  pod: Pod,
  { host, blank }: { host: Host; blank: Host },
): boolean {
  const kind = kinds.of(pod);
  if (blank.rejects(kind) || blank.shortage(kind) >= 0) return false;
  const bare = [...host.pods].every(({ daemon, mirror }) => daemon || mirror);
  return host.rejects(kind) !== undefined || (bare && host.shortage(kind) >= 0);
}
