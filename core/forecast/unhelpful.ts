// Finds machines whose pods did not run on them, for a cause that our prediction of the node
// missed. Without this, each plan would buy the same size again.
import { groupBy, minBy, sortBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { Offering } from '../fleet/offering.js';
import type { Cluster } from '../scheduling/cluster.js';
import type { Node } from '../scheduling/node.js';
import { PodClasses } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { couldHost, quickCheck, NODE_FILTERS } from '../scheduling/quick-check.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { Simulation } from '../scheduling/simulation.js';
import { isUnschedulable } from '../scheduling/untried.js';
import { HOUR, MINUTE, toTimestamp } from '../time.js';
import { DEVICE_TIMEOUT } from './expected-devices.js';
import { currentUnhelpful, PurchaseOptions, type Unhelpful } from './purchase-options.js';
import { Predictor } from './prediction.js';
import { DRIVER_START_TIMEOUT } from './topology-labels.js';

export interface Joined {
  machine: Machine;
  node: Node;
  offering: Offering;
}

/** A pod that a machine was bought for, and that is still pending although the node takes pods. */
interface Suspect extends Joined {
  pod: Pod;
  shape: string;
}

/** How long the scheduler gets to place a pod that we think fits. */
export const SCHEDULING_TIMEOUT = 2 * MINUTE;
const REMEMBERED_FOR = HOUR;
const MAX_ENTRIES = 200;
/** Taints, such as our hold, that describe a node's state and say nothing of the next node. */
const TRANSIENT_TAINT = /^(node\.kubernetes\.io|autoscaler\.vpsie\.com)\//;

export function findUnhelpful(
  joined: Joined[],
  group: Group,
  cluster: Cluster,
  now: number,
): Unhelpful[] {
  const known = currentUnhelpful(group, now);
  if (known.length === 0 && !cluster.pods.some(isUnschedulable)) return [];
  const podClasses = new PodClasses(cluster);
  const until = toTimestamp(now + REMEMBERED_FOR);
  const found = confirmed(suspectsAmong(joined, cluster, podClasses), group, cluster, now);
  const fresh = found.map(({ offering, shape }) => ({ offering: offering.id, shape, until }));
  const keyOf = ({ offering, shape }: Omit<Unhelpful, 'until'>): string => `${offering} ${shape}`;
  const entries = new Map([...fresh, ...known].map((entry) => [keyOf(entry), entry]));
  if (entries.size === 0) return [];
  // An entry is dropped as soon as such a pod runs on that size.
  const sizes = new Map(joined.map(({ node, offering }) => [node.name, offering.id]));
  for (const pod of cluster.pods) {
    const offering = sizes.get(pod.nodeName ?? '');
    if (offering) entries.delete(keyOf({ offering, shape: podClasses.of(pod).id }));
  }
  return sortBy([...entries.values()], [keyOf]).slice(0, MAX_ENTRIES);
}

function suspectsAmong(joined: Joined[], { pods }: Cluster, podClasses: PodClasses): Suspect[] {
  const unschedulable = pods.filter(isUnschedulable);
  const waiting = groupBy(unschedulable, (pod) => podClasses.of(pod).id);
  const firstAt = minBy(unschedulable, ({ createdAt }) => createdAt)?.createdAt ?? Infinity;
  return joined
    .filter(({ machine, node }) => firstAt <= machine.createdAt && takesPods(node))
    .flatMap((each) => {
      const { grant, createdAt: boughtAt } = each.machine;
      return (grant?.pods ?? []).flatMap(({ shape }) => {
        const pod = waiting.get(shape)?.find(({ createdAt }) => createdAt <= boughtAt);
        return pod ? { ...each, pod, shape } : [];
      });
    });
}

function confirmed(suspects: Suspect[], group: Group, cluster: Cluster, now: number): Suspect[] {
  if (suspects.length === 0) return [];
  // A node is judged as it will be once its CSI drivers have labelled it.
  const predictor = new Predictor(cluster);
  const awaited = new Map<string, Node>();
  for (const { machine, node } of suspects) {
    const labelled = predictor.awaitingDrivers(machine, group, node, now)?.node;
    if (labelled) awaited.set(node.name, labelled);
  }
  const nodes = cluster.nodes.map((node) => awaited.get(node.name) ?? node);
  const simulation = Simulation.of({ ...cluster, nodes });
  const fleet = { groups: [group], machines: [], limits: {} };
  const { all: options } = new PurchaseOptions(simulation, { cluster, fleet, now });
  return suspects.filter(({ machine, node, offering, pod }) => {
    const { id, zone } = offering;
    const { claimsDevices } = pod.shape;
    if (claimsDevices && predictor.awaitingDevices({ group, offering }, node, now)) return false;
    const simNode = simulation.node(node.name);
    const option = options.find((one) => one.offering.id === id && one.offering.zone === zone);
    if (!simNode || !option) return false;
    if (simulation.fits(pod, simNode)) {
      const needsDriver = pod.claims.length > 0 || !selectsNode(pod.shape, node);
      const waited = now - Math.max(machine.readyAt ?? now, node.readySince ?? 0);
      // Slices do not say when they came, so the scheduler may only just have seen them.
      const driverTime = claimsDevices
        ? DEVICE_TIMEOUT
        : Number(needsDriver) * DRIVER_START_TIMEOUT;
      return waited >= driverTime + SCHEDULING_TIMEOUT;
    }
    // The real node can never take the pod, and yet the predicted node of its size would.
    const podClass = simulation.podClasses.of(pod);
    const isEmpty = [...simNode.pods].every(({ daemon, mirror }) => daemon || mirror);
    const mayFit = isEmpty
      ? couldHost(podClass, simNode)
      : !quickCheck(podClass, simNode, NODE_FILTERS) &&
        (!podClass.devices || simulation.devices.couldEverServe(podClass.devices, simNode.node));
    return !mayFit && couldHost(podClass, option.emptyNode);
  });
}

function takesPods({ unschedulable, taints }: Node): boolean {
  return !unschedulable && !taints.some(({ key }) => TRANSIENT_TAINT.test(key));
}
