import { tally } from '../collections.js';
import type { Cluster } from './cluster.js';
import { SimulatedNode } from './simulated-node.js';
import { PodClasses } from './pod-class.js';
import type { Node } from './node.js';
import { holdsResources, isFinished, type Pod } from './pod.js';
import { Topology } from './topology.js';
import type { ClusterState, Filter, Misfit } from './filter.js';
import { FILTERS } from './filters.js';
import { quickCheck, RESOURCE_FILTERS } from './quick-check.js';

const ORDER_INDEPENDENT_FILTERS = FILTERS.filter(({ dependsOnOrder }) => !dependsOnOrder);

/** A cluster in memory on which pods can be placed, checked by the filters, and rolled back. */
export class Simulation implements ClusterState {
  readonly kinds: PodClasses;
  readonly topology: Topology;
  private readonly byName = new Map<string, SimulatedNode>();
  private readonly placements = new Map<Pod, SimulatedNode>();
  private readonly exclusiveClaims = new Map<string, number>();
  private readonly attachLimits: Map<string, Record<string, number>>;
  /** How to undo each change. Nothing is recorded before the first checkpoint. */
  private journal?: (() => void)[];

  /** Starts with no node and no pod; the cluster supplies volumes and namespaces. */
  constructor(cluster: Cluster) {
    this.kinds = new PodClasses(cluster);
    this.topology = new Topology(cluster.namespaces);
    this.attachLimits = new Map(cluster.csiNodes.map(({ name, limits }) => [name, limits]));
  }

  /** The cluster as the scheduler sees it. */
  static of(cluster: Cluster): Simulation {
    const simulation = new Simulation(cluster);
    for (const node of cluster.nodes) simulation.addNode(node);
    for (const pod of cluster.pods) {
      const host = simulation.host(pod.nodeName ?? pod.nominatedNodeName ?? '');
      if (holdsResources(pod) && host) simulation.place(pod, host);
      else if (!isFinished(pod)) host?.nominees.push(pod);
    }
    return simulation;
  }

  hosts(): SimulatedNode[] {
    return [...this.byName.values()];
  }

  host(name: string): SimulatedNode | undefined {
    return this.byName.get(name);
  }

  hostOf(pod: Pod): SimulatedNode | undefined {
    return this.placements.get(pod);
  }

  addNode(node: Node, attachLimits = this.attachLimits.get(node.name) ?? {}): SimulatedNode {
    const twin = this.byName.get(node.name);
    if (twin) this.removeNode(twin);
    const host = new SimulatedNode(node, this.kinds.toSlots(node.allocatable), attachLimits);
    this.link(host, 1);
    this.journal?.push(() => this.link(host, -1));
    return host;
  }

  /** Returns the pods that were on it, which are now unplaced. */
  removeNode(host: SimulatedNode): Pod[] {
    const pods = [...host.pods];
    for (const pod of pods) this.unplace(pod);
    this.link(host, -1);
    this.journal?.push(() => this.link(host, 1));
    return pods;
  }

  close(host: SimulatedNode): void {
    if (host.closed) return;
    host.closed = true;
    this.journal?.push(() => (host.closed = false));
  }

  /** Moves the pod to the node without checking that it fits. */
  place(pod: Pod, host: SimulatedNode): void {
    this.unplace(pod);
    this.charge(pod, host, 1);
    this.journal?.push(() => this.charge(pod, host, -1));
  }

  unplace(pod: Pod): void {
    const host = this.placements.get(pod);
    if (!host) return;
    this.charge(pod, host, -1);
    this.journal?.push(() => this.charge(pod, host, 1));
  }

  /** Returns a mark to roll back to. Marks nest, and need not be released. */
  checkpoint(): number {
    return (this.journal ??= []).length;
  }

  /** Undoes every change since the mark. The order of the nodes, and of their pods, may differ. */
  rollback(mark: number): void {
    for (const undo of this.journal?.splice(mark).reverse() ?? []) undo();
  }

  /** Why a pod that is not placed does not fit the node, or undefined if it does. */
  whyNot(pod: Pod, host: SimulatedNode, filters = FILTERS): Misfit | undefined {
    const misfit = this.runFilters(pod, host, filters);
    if (misfit || host.nominees.length === 0) return misfit;
    return this.runWithNominees(pod, host, filters);
  }

  /** Gives the same answer as `whyNot`, but checks resources first, as most nodes fail on them. */
  fits(pod: Pod, host: SimulatedNode): boolean {
    return !quickCheck(this.kinds.of(pod), host, RESOURCE_FILTERS) && !this.whyNot(pod, host);
  }

  /** Skips spread and affinity, for a plan that has already found an order in which they hold. */
  fitsIgnoringOrder(pod: Pod, host: SimulatedNode): boolean {
    return !this.whyNot(pod, host, ORDER_INDEPENDENT_FILTERS);
  }

  /** Why no node at all could mount the pod's volumes, in words. */
  volumeProblem(pod: Pod): string | undefined {
    for (const { claim, problem } of this.kinds.mounts.of(pod)) {
      if (problem) return `its claim ${claim} ${problem}`;
      if (this.exclusiveClaims.has(claim)) return `its claim ${claim} is in use by another pod`;
    }
    return undefined;
  }

  private runFilters(
    pod: Pod,
    host: SimulatedNode,
    filters: readonly Filter[],
  ): Misfit | undefined {
    if (host.closed) return 'Excluded';
    const kind = this.kinds.of(pod);
    if (host.refuses?.has(kind.id)) return 'Excluded';
    for (let at = 0; at < filters.length; at++) {
      const misfit = filters[at]!.check(kind, host, pod, this);
      if (misfit) return misfit;
    }
    return undefined;
  }

  /**
   * As in kube-scheduler, a pod must also fit beside nominated pods of equal or higher priority.
   */
  private runWithNominees(
    pod: Pod,
    host: SimulatedNode,
    filters: readonly Filter[],
  ): Misfit | undefined {
    const rivals = host.nominees.filter(
      (other) => other.key !== pod.key && other.priority >= pod.priority && !this.hostOf(other),
    );
    for (const rival of rivals) this.charge(rival, host, 1);
    const misfit = this.runFilters(pod, host, filters);
    for (const rival of rivals) this.charge(rival, host, -1);
    return misfit;
  }

  private link(host: SimulatedNode, sign: 1 | -1): void {
    if (sign > 0) this.byName.set(host.name, host);
    else this.byName.delete(host.name);
    this.topology.addNode(host.node, sign);
  }

  private charge(pod: Pod, host: SimulatedNode, sign: 1 | -1): void {
    const kind = this.kinds.of(pod);
    const mounts = this.kinds.mounts.of(pod);
    if (sign > 0) {
      host.pods.add(pod);
      this.placements.set(pod, host);
    } else {
      host.pods.delete(pod);
      this.placements.delete(pod);
    }
    host.charge(kind, mounts, sign);
    this.topology.addPods(kind, host.node, sign);
    for (const { claim, exclusive } of mounts) {
      if (exclusive) tally(this.exclusiveClaims, claim, sign);
    }
  }
}
