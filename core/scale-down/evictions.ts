// Simulates a drain. Until it is deleted, a draining node still counts as a domain of a topology
// spread, and the pods that it still runs satisfy other pods' affinity.
import { copyOf } from '../collections.js';
import { whyOutOfReach } from '../devices/reasons.js';
import { DRAINING } from '../drain/drained-pods.js';
import type { World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import { dependsOnOrder, unplaced } from '../forecast/placement.js';
import { withDomainsOf } from '../scheduling/domains.js';
import type { Misfit } from '../scheduling/filter.js';
import type { Node } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';
import { quickCheck, RESOURCE_FILTERS } from '../scheduling/quick-check.js';
import { namesClaim } from '../scheduling/shape.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { CORDON } from '../scheduling/taints.js';
import { affinitySets, anyNode, bestScoredNodes, mayBeSplit } from './affinity-sets.js';
import { reschedule } from './rescheduling.js';
import type { PodBudgets } from './pod-budgets.js';
import type { Blocker } from './verdicts.js';

interface Evictions {
  /** The nodes to empty. They are not in the simulation, and their pods are not placed. */
  nodes: Node[];
  pods: Pod[];
  /** Where the pods may go. */
  simNodes: SimulatedNode[];
  /** Other nodes that are draining meanwhile, from `asDraining`. */
  others: Node[];
  budgets: PodBudgets;
  /** A pod may stay Pending until its old node is gone, if its budget lets the drain finish. */
  mayWait?: boolean;
  /** Stop at the first pod that can never be placed. */
  giveUp?: boolean;
}

const BETWEEN_PODS: (Misfit | undefined)[] = ['PodAffinity', 'PodAntiAffinity', 'TopologySpread'];

/** A claim that pods share stays on the draining node until the last of them has been evicted. */
export function dependsOnEvictionOrder(pod: Pick<Pod, 'shape'>): boolean {
  return dependsOnOrder(pod) || namesClaim(pod.shape);
}

/** Places the pods as the scheduler would during the drain, and returns those left without a node. */
export function simulateEvictions(simulation: Simulation, evictions: Evictions): Pod[] {
  const { pods, simNodes, others, mayWait, giveUp } = evictions;
  const orderMatters = pods.some((pod) => dependsOnEvictionOrder(simulation.podClasses.of(pod)));
  if (!orderMatters) return reschedule(simulation, pods, simNodes, giveUp);
  const split = new Set<Pod>();
  const place = (waiting: Pod[]): Pod[] => {
    const isSafe = (pod: Pod): boolean => !split.has(pod);
    for (const set of affinitySets(simulation, waiting.filter(isSafe))) {
      if (mayBeSplit(simulation, set, simNodes, mayWait ? bestScoredNodes : anyNode)) {
        for (const pod of set) split.add(pod);
      } else if (mayWait) {
        // The drain evicts such a set before other pods, while its replacement has the best score.
        reschedule(simulation, set, simNodes);
      }
    }
    reschedule(simulation, unplaced(simulation, waiting.filter(isSafe)), simNodes);
    return unplaced(simulation, waiting);
  };
  const { pending, blocked } = withDomainsOf(simulation, others, () =>
    evictInTurn(simulation, evictions, place),
  );
  return mayWait && blocked.length === 0 ? place(pending) : [...pending, ...blocked];
}

/**
 * Evicts in rounds, as PDBs allow. `pending` pods were evicted and found no node; `blocked` pods were
 * never evicted, because the pending ones used up their PDB.
 */
function evictInTurn(
  simulation: Simulation,
  { nodes, pods, budgets }: Evictions,
  place: (waiting: Pod[]) => Pod[],
): { pending: Pod[]; blocked: Pod[] } {
  const draining = nodes.map((node) => simulation.addNode(asDraining(node)));
  for (const pod of pods) {
    const simNode = draining.find(({ name }) => name === pod.nodeName);
    if (simNode) simulation.place(pod, simNode);
  }
  let blocked = pods;
  let pending: Pod[] = [];
  for (let due = budgets.evictable(blocked, pending); due.length > 0;) {
    for (const pod of due) simulation.unplace(pod);
    const evicted = new Set(due);
    blocked = blocked.filter((pod) => !evicted.has(pod));
    pending = place([...pending, ...due]);
    due = budgets.evictable(blocked, pending);
  }
  for (const simNode of draining) simulation.removeNode(simNode);
  return { pending, blocked };
}

/** The node with the taints of a drain, which a spread with `nodeTaintsPolicy: Honor` looks at. */
export function asDraining(node: Node): Node {
  return copyOf(node, { unschedulable: true, taints: [...node.taints, DRAINING, CORDON] });
}

/** The Nodes of the machines that are leaving, which the forecast leaves out. */
export function leavingNodes({ cluster, fleet }: World): Node[] {
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  return fleet.machines.flatMap((one) => (one.state === 'leaving' && nodeOf(one, nodes)) || []);
}

export function whyNoNodeFits(
  simulation: Simulation,
  pod: Pod,
  simNodes: SimulatedNode[],
): Blocker {
  const { key } = pod;
  const problem = simulation.volumeProblem(pod);
  if (problem) return { code: 'NoRoom', reason: `pod ${key} cannot move: ${problem}` };
  const podClass = simulation.podClasses.of(pod);
  const lack = whyNoDevices(simulation, pod, simNodes);
  if (lack) return { code: 'NoRoom', reason: `pod ${key} cannot move: ${lack}` };
  const misfits = simNodes
    .filter((simNode) => !quickCheck(podClass, simNode, RESOURCE_FILTERS))
    .map((simNode) => simulation.whyNot(pod, simNode));
  const ruledOut = `affinity or spread rules keep pod ${key} off the other nodes`;
  if (dependsOnOrder(pod) && misfits.includes(undefined)) {
    return { code: 'Affinity', reason: `${ruledOut} while its own is draining` };
  }
  return misfits.some((misfit) => BETWEEN_PODS.includes(misfit))
    ? { code: 'Affinity', reason: ruledOut }
    : { code: 'NoRoom', reason: `pod ${key} would find no other node` };
}

function whyNoDevices(
  simulation: Simulation,
  pod: Pod,
  simNodes: SimulatedNode[],
): string | undefined {
  const podClass = simulation.podClasses.of(pod);
  const { devices } = podClass;
  const open = simNodes.filter(({ excluded }) => !excluded);
  if (!devices || open.length === 0) return undefined;
  const nodes = open.map(({ node }) => node);
  const reason =
    simulation.selectorFailure(podClass) ?? whyOutOfReach(simulation.devices, devices, nodes);
  if (reason) return reason;
  if (open.every((simNode) => simNode.whyNoDevices(podClass))) {
    return 'no other node has free devices for its claims';
  }
  // It fits by itself, so what stopped it is the order of the drain.
  if (!namesClaim(pod.shape) || dependsOnOrder(pod)) return undefined;
  return open.some((simNode) => simulation.fits(pod, simNode))
    ? 'it shares a ResourceClaim with pods that cannot all be evicted at once'
    : undefined;
}
