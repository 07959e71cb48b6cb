// Finds the pods that some autoscaler could add a node for today, and none could after a change.
import { API_GROUP } from '../api/names.js';
import { memoized } from '../collections.js';
import type { ExistingPool } from '../fleet/existing-pool.js';
import type { Group } from '../fleet/group.js';
import type { World } from '../forecast/cluster-forecast.js';
import { growsOnDemand, type Option } from '../forecast/option.js';
import { PurchaseOptions } from '../forecast/purchase-options.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { isWorthMoving, type Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { Simulation } from '../scheduling/simulation.js';

/** Who adds nodes to the cluster. */
interface Autoscalers {
  groups: Group[];
  /** The pools that the provider's own autoscaler manages. */
  pools: ExistingPool[];
}

const MOST_NAMED = 5;

export function strandedPods(
  world: World,
  idlePods: Pod[],
  before: Autoscalers,
  after: Autoscalers,
): Pod[] {
  const simulation = new Simulation(world.cluster);
  const isServed = servedBy(before, simulation, world);
  const staysServed = servedBy(after, simulation, world);
  return [...world.cluster.pods, ...idlePods]
    .filter(isWorthMoving)
    .filter((pod) => isServed(pod) && !staysServed(pod));
}

/** Names one pod of each workload. */
export function describePods(pods: Pod[]): string {
  const workloads = new Map(
    pods.map((pod) => [`${pod.namespace}/${pod.owner?.name ?? pod.name}`, pod]),
  );
  const named = [...workloads.values()]
    .map(({ key }) => key)
    .sort()
    .slice(0, MOST_NAMED);
  const more = pods.length - named.length;
  return `${named.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

function servedBy(
  { groups, pools }: Autoscalers,
  simulation: Simulation,
  world: World,
): (pod: Pod) => boolean {
  const provider = asGroup(pools);
  const fleet = { ...world.fleet, groups: [...groups, provider] };
  const options = new PurchaseOptions(simulation, { ...world, fleet }).all.filter(growsOnDemand);
  const hostsOf = memoized((podClass: PodClass) =>
    options.filter(({ emptyNode }) => couldHost(podClass, emptyNode)),
  );
  return (pod) =>
    hostsOf(simulation.podClasses.of(pod)).some(
      (option) => option.group !== provider || needsNoLabelOfOurs(pod, option),
    );
}

/** The provider's autoscaler buys as a group would that has these pools, and no label or taint. */
function asGroup(pools: ExistingPool[]): Group {
  const spec = { minNodes: 0, maxNodes: 1, spotConfig: { enabled: true } };
  return { key: '/provider', spec, status: {}, catalogue: pools.flatMap((pool) => pool.offerings) };
}

/** A predicted node has our labels, which a node that the provider adds has only if its pool does. */
function needsNoLabelOfOurs({ shape }: Pod, { emptyNode: { node }, offering }: Option): boolean {
  const others = Object.entries(node.labels).filter(([key]) => !key.startsWith(`${API_GROUP}/`));
  const labels = { ...Object.fromEntries(others), ...offering.labels };
  return selectsNode(shape, { ...node, labels });
}
