// The interface of a scheduling rule. The rules themselves are listed in filters.ts.
import type { DeviceMisfit } from '../devices/ledger.js';
import type { PodClass, PodClasses } from './pod-class.js';
import type { Pod } from './pod.js';
import type { Shape } from './shape.js';
import type { SimulatedNode } from './simulated-node.js';
import type { Topology } from './topology.js';

/** Why a pod does not fit a node. */
export type Misfit =
  | 'Excluded'
  | 'Cordoned'
  | 'Taint'
  | 'NodeSelector'
  | 'VolumeZone'
  | 'StorageCapacity'
  | 'Preference'
  | 'VolumeUnavailable'
  | 'AttachLimit'
  | 'HostPort'
  | 'InsufficientCpu'
  | 'InsufficientMemory'
  | 'TooManyPods'
  | 'InsufficientResource'
  | 'TopologySpread'
  | 'PodAffinity'
  | 'PodAntiAffinity'
  | DeviceMisfit;

/**
 * What a filter reads of the one node. Planners run these filters on nodes that do not exist yet.
 *
 * - `node`: the Node object, and the storage that it reaches, but not the pods on it.
 * - `resources`: the node's free resources and devices.
 * - `podsOnNode`: whatever else the pods on the node take up.
 */
type NodeScope = 'node' | 'resources' | 'podsOnNode';

/** What a filter with the scope `cluster` may read besides the node. */
export interface ClusterState {
  podClasses: PodClasses;
  topology: Topology;
  volumeProblem(pod: Pod): string | undefined;
  selectorFailure(podClass: PodClass): string | undefined;
}

/**
 * One scheduling rule. `check` returns why the pod does not fit, or undefined if it does. Planners
 * take its answer to hold for the whole class, so what it reads of a pod belongs in the `Shape`.
 */
export type Filter = NodeFilter | ClusterFilter;

export interface NodeFilter extends FilterHints {
  scope: NodeScope;
  check(podClass: PodClass, simNode: SimulatedNode): Misfit | undefined;
}

interface ClusterFilter extends FilterHints {
  scope: 'cluster';
  check(
    podClass: PodClass,
    simNode: SimulatedNode,
    pod: Pod,
    cluster: ClusterState,
  ): Misfit | undefined;
}

/**
 * All but the name are optional. Every placement is confirmed with `check`, so a filter with no
 * hints is still obeyed; hints make plans faster to find, or cheaper.
 */
interface FilterHints {
  /** The kube-scheduler plugin that it models. */
  name: string;
  /** Set if a pod that fails with this misfit may pass once other pods have been placed. */
  retry?: { misfit: Misfit; appliesTo(shape: Shape): boolean };
  /** All that `check` reads of the pod, so that classes which agree on it can share an answer. */
  cacheKey?(podClass: PodClass): unknown;
  /** Tells the packer about amounts that add up on a node, as far as these classes use them. */
  dimensions?(podClasses: PodClass[], onSale: SimulatedNode[]): Dimension[];
  /** A key for each per-node count that the pod raises, such as `80/TCP`. `limits` uses the same keys. */
  countsToward?(podClass: PodClass, topology: Topology): unknown[];
  /**
   * Tells the packer how high each count may be on a node that runs this pod. With `cautious`, the
   * limit must hold even if some new node runs none of the counted pods.
   */
  limits?(podClass: PodClass, topology: Topology, cautious: boolean): CountLimit[];
}

export interface Dimension {
  need(podClass: PodClass): number;
  free(simNode: SimulatedNode): number;
}

type CountLimit = [count: unknown, max: number];
