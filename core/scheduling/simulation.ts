import { ensure, tally } from '../collections.js';
import { DeviceLedger, type Holding } from '../devices/ledger.js';
import type { Cluster } from './cluster.js';
import type { ClusterState, Filter, Misfit } from './filter.js';
import { FILTERS } from './filters.js';
import { takeSpace } from './mounts.js';
import type { Node } from './node.js';
import { PodClasses, type PodClass } from './pod-class.js';
import { holdsResources, isFinished, type Pod } from './pod.js';
import { hasRoom, NODE_FILTERS, quickCheck, RESOURCE_FILTERS } from './quick-check.js';
import type { Preference } from './shape.js';
import { SimulatedNode } from './simulated-node.js';
import { Topology, type Rules } from './topology.js';

const ORDER_INDEPENDENT_FILTERS = FILTERS.filter(({ retry }) => !retry);

/** A cluster in memory on which pods can be placed, checked by the filters, and rolled back. */
export class Simulation implements ClusterState {
  readonly podClasses: PodClasses;
  readonly topology: Topology;
  readonly devices: DeviceLedger;
  private readonly byName = new Map<string, SimulatedNode>();
  private readonly placements = new Map<Pod, SimulatedNode>();
  private readonly exclusiveClaims = new Map<string, number>();
  private readonly attachLimits: Map<string, Record<string, number>>;
  private readonly failingNodes = new Map<PodClass, string[]>();
  private readonly singleRules = new Map<PodClass, Map<Preference, Rules>>();
  /** How to undo each change. Nothing is recorded before the first checkpoint. */
  private undoLog?: (() => void)[];

  /** Starts with no node and no pod; the cluster supplies volumes and namespaces. */
  constructor(cluster: Cluster) {
    this.podClasses = new PodClasses(cluster);
    this.topology = new Topology(cluster.namespaces, () =>
      [...this.placements].map(([pod, { node }]) => [this.podClasses.of(pod), node]),
    );
    this.devices = new DeviceLedger(cluster, this.podClasses.deviceClaims);
    this.attachLimits = new Map(cluster.csiNodes.map(({ name, limits }) => [name, limits]));
  }

  /** The cluster as the scheduler sees it. */
  static of(cluster: Cluster): Simulation {
    const simulation = new Simulation(cluster);
    for (const node of cluster.nodes) simulation.addNode(node);
    for (const pod of cluster.pods) {
      const simNode = simulation.node(pod.nodeName ?? pod.nominatedNodeName ?? '');
      if (holdsResources(pod) && simNode) simulation.place(pod, simNode);
      else if (!isFinished(pod)) simNode?.nominees.push(pod);
    }
    return simulation;
  }

  nodes(): SimulatedNode[] {
    return [...this.byName.values()];
  }

  node(name: string): SimulatedNode | undefined {
    return this.byName.get(name);
  }

  nodeOf(pod: Pod): SimulatedNode | undefined {
    return this.placements.get(pod);
  }

  addNode(node: Node, attachLimits = this.attachLimits.get(node.name) ?? {}): SimulatedNode {
    const existing = this.byName.get(node.name);
    if (existing) this.removeNode(existing);
    const free = this.podClasses.toSlots(node.allocatable);
    const simNode = new SimulatedNode(node, free, attachLimits, this.devices);
    this.setPresent(simNode, 1);
    this.undoLog?.push(() => this.setPresent(simNode, -1));
    return simNode;
  }

  /** Returns the pods that were on it, which are now unplaced. */
  removeNode(simNode: SimulatedNode): Pod[] {
    const pods = [...simNode.pods];
    for (const pod of pods) this.unplace(pod);
    this.setPresent(simNode, -1);
    this.undoLog?.push(() => this.setPresent(simNode, 1));
    return pods;
  }

  exclude(simNode: SimulatedNode): void {
    if (simNode.excluded) return;
    simNode.excluded = true;
    this.undoLog?.push(() => (simNode.excluded = false));
  }

  /** Moves the pod to the node without checking that it fits. */
  place(pod: Pod, simNode: SimulatedNode): void {
    this.unplace(pod);
    this.addUsage(pod, simNode, 1);
    this.undoLog?.push(() => this.addUsage(pod, simNode, -1));
  }

  unplace(pod: Pod): void {
    const simNode = this.placements.get(pod);
    if (!simNode) return;
    const holdings = this.devices.holdingsOf(pod);
    this.addUsage(pod, simNode, -1);
    this.undoLog?.push(() => this.addUsage(pod, simNode, 1, holdings));
  }

  /** The rules of a class with just one preference enforced, whose counter follows the required ones of its kind. */
  rulesWith(podClass: PodClass, preference: Preference): Rules {
    const known = ensure(this.singleRules, podClass, () => new Map<Preference, Rules>());
    return ensure(known, preference, () =>
      this.topology.rulesOf(this.podClasses.enforcing(podClass, [preference])),
    );
  }

  /** Gives the pod, placed or not, a class from `podClasses.enforcing`. */
  reclassify(pod: Pod, podClass: PodClass): void {
    const before = this.podClasses.of(pod);
    if (before === podClass) return;
    this.setClass(pod, podClass);
    this.undoLog?.push(() => this.setClass(pod, before));
  }

  /** Makes the pods' preferences count as preferences again. */
  relax(pods: Iterable<Pod>): void {
    const { podClasses } = this;
    for (const pod of pods) this.reclassify(pod, podClasses.enforcing(podClasses.of(pod), []));
  }

  /** Returns a mark to roll back to. Marks nest, and need not be released. */
  checkpoint(): number {
    return (this.undoLog ??= []).length;
  }

  /** Undoes every change since the mark. The order of the nodes, and of their pods, may differ. */
  rollback(mark: number): void {
    for (const undo of this.undoLog?.splice(mark).reverse() ?? []) undo();
  }

  /** Why a pod that is not placed does not fit the node, or undefined if it does. */
  whyNot(pod: Pod, simNode: SimulatedNode, filters = FILTERS): Misfit | undefined {
    const misfit = this.runFilters(pod, simNode, filters);
    if (misfit || simNode.nominees.length === 0) return misfit;
    const competing = this.competingNominees(pod, simNode);
    for (const nominee of competing) this.addUsage(nominee, simNode, 1);
    const besideNominees = this.runFilters(pod, simNode, filters);
    for (const nominee of competing) this.addUsage(nominee, simNode, -1);
    return besideNominees;
  }

  /** Gives the same answer as `whyNot`, but checks resources first, as most nodes fail on them. */
  fits(pod: Pod, simNode: SimulatedNode): boolean {
    return hasRoom(this.podClasses.of(pod), simNode) && !this.whyNot(pod, simNode);
  }

  /** Skips spread and affinity, for a plan that has already found an order in which they hold. */
  fitsIgnoringOrder(pod: Pod, simNode: SimulatedNode): boolean {
    return !this.whyNot(pod, simNode, ORDER_INDEPENDENT_FILTERS);
  }

  /** Why no node at all could mount the pod's volumes, in words. */
  volumeProblem(pod: Pod): string | undefined {
    for (const { claim, problem } of this.podClasses.mounts.of(pod)) {
      if (problem) return `its claim ${claim} ${problem}`;
      if (this.exclusiveClaims.has(claim)) return `its claim ${claim} is in use by another pod`;
    }
    return undefined;
  }

  /** How a selector fails on a free device of a node that the pod would otherwise fit, in words. */
  selectorFailure(podClass: PodClass): string | undefined {
    const { devices } = podClass;
    if (!devices || devices.problem) return undefined;
    const admits = (name: string): boolean => {
      const simNode = this.node(name);
      return !simNode || !quickCheck(podClass, simNode, NODE_FILTERS);
    };
    const names = ensure(this.failingNodes, podClass, () =>
      this.devices.nodesThatFail(devices).filter(admits),
    );
    for (const name of names) {
      const simNode = this.node(name);
      if (!simNode || simNode.excluded) continue;
      if (quickCheck(podClass, simNode, RESOURCE_FILTERS) !== 'DeviceSelector') continue;
      return `on a device of node ${name}, ${this.devices.search(devices, simNode.node).error}`;
    }
    return undefined;
  }

  private runFilters(
    pod: Pod,
    simNode: SimulatedNode,
    filters: readonly Filter[],
  ): Misfit | undefined {
    if (simNode.excluded) return 'Excluded';
    const podClass = this.podClasses.of(pod);
    if (simNode.unhelpfulClasses?.has(podClass.id)) return 'Excluded';
    for (let at = 0; at < filters.length; at++) {
      const misfit = filters[at]!.check(podClass, simNode, pod, this);
      if (misfit) return misfit;
    }
    return undefined;
  }

  /** A pod must also fit beside the nominated pods of equal or higher priority. */
  private competingNominees({ key, priority }: Pod, { nominees }: SimulatedNode): Pod[] {
    return nominees.filter(
      (pod) => pod.key !== key && pod.priority >= priority && !this.nodeOf(pod),
    );
  }

  private setClass(pod: Pod, podClass: PodClass): void {
    const node = this.placements.get(pod)?.node;
    if (node) this.topology.addPods(this.podClasses.of(pod), node, -1);
    this.podClasses.assign(pod, podClass);
    if (node) this.topology.addPods(podClass, node, 1);
  }

  private setPresent(simNode: SimulatedNode, sign: 1 | -1): void {
    if (sign > 0) this.byName.set(simNode.name, simNode);
    else this.byName.delete(simNode.name);
    this.topology.addNode(simNode.node, sign);
  }

  private addUsage(pod: Pod, simNode: SimulatedNode, sign: 1 | -1, holdings?: Holding[]): void {
    const podClass = this.podClasses.of(pod);
    const mounts = this.podClasses.mounts.of(pod);
    if (sign > 0) {
      simNode.pods.add(pod);
      this.placements.set(pod, simNode);
    } else {
      simNode.pods.delete(pod);
      this.placements.delete(pod);
    }
    simNode.addUsage(podClass, mounts, sign, this.podClasses.needsOn(pod, simNode.name));
    this.topology.addPods(podClass, simNode.node, sign);
    if (podClass.devices && sign > 0)
      this.devices.take(pod, podClass.devices, simNode.node, holdings);
    else if (podClass.devices) this.devices.release(pod);
    for (const { claim, exclusive, space } of mounts) {
      if (exclusive) tally(this.exclusiveClaims, claim, sign);
      if (space && pod.nodeName !== simNode.name) takeSpace(space, simNode.node, sign);
    }
  }
}
