// Finds machines whose pods did not run on them, for a cause that our prediction of the node
// missed. Without this, each plan would buy the same size again.
import type { NodeGroupStatus } from '../api/node-group.js';
import { compareText, groupBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { Cluster } from '../scheduling/cluster.js';
import { isHeld, type Node } from '../scheduling/node.js';
import { PodClasses } from '../scheduling/pod-class.js';
import { needsNode, type Pod } from '../scheduling/pod.js';
import { quickCheck, NODE_FILTERS, NODE_AND_RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { Simulation } from '../scheduling/simulation.js';
import { HOUR, MINUTE, toTimestamp } from '../time.js';
import { offeringOf } from './expected-nodes.js';
import { PurchaseOptions } from './purchase-options.js';
import { Predictor } from './prediction.js';
import { DRIVER_START_TIMEOUT } from './topology-labels.js';

type Unhelpful = NonNullable<NodeGroupStatus['unhelpful']>[number];

export interface Joined {
  machine: Machine;
  node: Node;
  /** The id of its offering. */
  size: string;
}

/** A pod that a machine was bought for, and that is still pending although the node takes pods. */
interface Suspect extends Joined {
  pod: Pod;
  shape: string;
}

interface Context {
  group: Group;
  cluster: Cluster;
  now: number;
}

/** How long the scheduler gets to place a pod that we think fits. */
export const SCHEDULING_TIMEOUT = 2 * MINUTE;
const REMEMBERED_FOR = HOUR;
const MAX_ENTRIES = 200;
/** Taints that describe a node's current state, and say nothing of the next node. */
const TRANSIENT_TAINT = /^(node\.kubernetes\.io|autoscaler\.vpsie\.com)\//;

export function findUnhelpful(joined: Joined[], context: Context): Unhelpful[] {
  const { group, cluster, now } = context;
  const known = (group.status.unhelpful ?? []).filter(({ until }) => Date.parse(until) > now);
  const podClasses = new PodClasses(cluster);
  const until = toTimestamp(now + REMEMBERED_FOR);
  const fresh = confirmed(suspectsAmong(joined, cluster, podClasses), context).map(
    ({ size, shape }) => {
      return { offering: size, shape, until };
    },
  );
  const keyOf = ({ offering, shape }: Omit<Unhelpful, 'until'>): string => `${offering} ${shape}`;
  const entries = new Map([...fresh, ...known].map((entry) => [keyOf(entry), entry]));
  if (entries.size === 0) return [];
  // An entry is dropped as soon as such a pod runs on that size.
  const sizes = new Map(joined.map(({ node, size }) => [node.name, size]));
  for (const pod of cluster.pods) {
    const offering = sizes.get(pod.nodeName ?? '');
    if (offering) entries.delete(keyOf({ offering, shape: podClasses.of(pod).id }));
  }
  return [...entries.values()]
    .sort((first, second) => compareText(keyOf(first), keyOf(second)))
    .slice(0, MAX_ENTRIES);
}

function suspectsAmong(joined: Joined[], { pods }: Cluster, podClasses: PodClasses): Suspect[] {
  const pending = pods.filter((pod) => needsNode(pod) && !pod.nominatedNodeName);
  const waiting = groupBy(pending, (pod) => podClasses.of(pod).id);
  return joined
    .filter(({ node }) => takesPods(node))
    .flatMap((each) =>
      (each.machine.grant?.pods ?? []).flatMap(({ shape }) => {
        const pod = waiting
          .get(shape)
          ?.find(({ createdAt }) => createdAt <= each.machine.createdAt);
        return pod ? { ...each, pod, shape } : [];
      }),
    );
}

function confirmed(suspects: Suspect[], { group, cluster, now }: Context): Suspect[] {
  if (suspects.length === 0) return [];
  // A node is judged as it will be once its CSI drivers have labelled it.
  const predictor = new Predictor(cluster);
  const awaited = new Map<string, Node>();
  for (const { machine, node } of suspects) {
    const choice = { group, offering: offeringOf(machine, group) };
    const labelled = predictor.awaitingDrivers(machine, node, choice, now)?.node;
    if (labelled) awaited.set(node.name, labelled);
  }
  const nodes = cluster.nodes.map((node) => awaited.get(node.name) ?? node);
  const simulation = Simulation.of({ ...cluster, nodes });
  const fleet = { groups: [group], machines: [], limits: {} };
  const { all: options } = new PurchaseOptions(simulation, { cluster, fleet, now });
  return suspects.filter(({ machine, node, size, pod }) => {
    const simNode = simulation.node(node.name);
    const option = options.find(
      ({ offering }) => offering.id === size && offering.zone === machine.zone,
    );
    if (!simNode || !option) return false;
    if (simulation.fits(pod, simNode)) {
      const needsDriver = pod.claims.length > 0 || !selectsNode(pod.shape, node);
      const waited = now - Math.max(machine.readyAt ?? now, node.readySince ?? 0);
      return waited >= (needsDriver ? DRIVER_START_TIMEOUT : 0) + SCHEDULING_TIMEOUT;
    }
    // The real node can never take the pod, and yet the predicted node of its size would.
    const podClass = simulation.podClasses.of(pod);
    const isEmpty = [...simNode.pods].every(({ daemon, mirror }) => daemon || mirror);
    const misfit = quickCheck(
      podClass,
      simNode,
      isEmpty ? NODE_AND_RESOURCE_FILTERS : NODE_FILTERS,
    );
    return (
      misfit !== undefined && !quickCheck(podClass, option.emptyNode, NODE_AND_RESOURCE_FILTERS)
    );
  });
}

function takesPods(node: Node): boolean {
  const hasTransientTaint = node.taints.some(({ key }) => TRANSIENT_TAINT.test(key));
  return !node.unschedulable && !isHeld(node) && !hasTransientTaint;
}
