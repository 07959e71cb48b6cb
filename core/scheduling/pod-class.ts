import { ensure } from '../collections.js';
import { DeviceClaims, sharedClaimsOf, type DeviceNeeds } from '../devices/claims.js';
import { digest } from '../digest.js';
import type { Cluster } from './cluster.js';
import { mayReturnChanged, returningShape, type Controller } from './controllers.js';
import { Mounts, type Mount, type Space } from './mounts.js';
import type { Labels, NodeSelectorTerm } from './objects.js';
import { workloadKey, type Pod } from './pod.js';
import { withRulesBetweenPods } from './preferences.js';
import type { Resources } from './quantity.js';
import type { Preference, Shape } from './shape.js';

/**
 * Pods that the filters cannot tell apart: one shape, with volumes in one place. For a pod that has
 * a node, it describes the pod that would come back after an eviction.
 */
export interface PodClass {
  /** The shape's id, unless volumes, devices or selectors tell its pods apart. */
  id: string;
  shape: Shape;
  labels: Labels;
  terminating: boolean;
  /** Requests by resource slot. The pod counts as 1 in the `PODS` slot. */
  needs: number[];
  /** Where its volumes can be mounted: a node must match one term of each list. */
  topologyTerms: NodeSelectorTerm[][];
  /** The CSI driver of each volume. */
  drivers: string[];
  /** The volumes that need free storage where the pod lands. */
  spaces: Space[];
  /** Absent unless it has `resourceClaims`. */
  devices?: DeviceNeeds;
  /** The preferences that count as required. They do not change `id`. */
  enforced: Preference[];
}

export const CPU = 0;
export const MEMORY = 1;
export const PODS = 2;

/** Sorts pods into classes, and gives each resource a slot so that amounts are arrays. */
export class PodClasses {
  readonly resources = ['cpu', 'memory', 'pods'];
  readonly mounts: Mounts;
  private readonly byId = new Map<string, PodClass>();
  private readonly byPod = new Map<Pod, PodClass>();
  private readonly variants = new Map<string, PodClass>();
  private readonly enforced = new Map<Pod, PodClass>();
  private readonly replicasDiffer: boolean;
  private controllers?: Map<string, Controller>;
  private claims?: DeviceClaims;

  constructor(private readonly cluster: Cluster) {
    this.mounts = new Mounts(cluster);
    this.replicasDiffer = cluster.pods.some(({ shape }) => shape.selectsReplicas);
  }

  get deviceClaims(): DeviceClaims {
    return (this.claims ??= new DeviceClaims(this.cluster));
  }

  of(pod: Pod): PodClass {
    const enforced = this.enforced.size > 0 && this.enforced.get(pod);
    if (enforced) return enforced;
    const ownLabels = this.replicasDiffer && pod.labels !== pod.shape.labels;
    const hasClaims = pod.claims.length > 0 || pod.shape.claimsDevices;
    const isPlain = !ownLabels && !hasClaims && pod.terminatingAt === undefined;
    const { limitRanges } = this.cluster;
    const mayChange = mayReturnChanged(pod, limitRanges);
    if (isPlain && !mayChange) {
      return this.byId.get(pod.shape.id) ?? this.create(pod.shape.id, pod.shape, pod, []);
    }
    return ensure(this.byPod, pod, () => {
      const shape = mayChange
        ? returningShape(pod, this.controllerOf(pod), limitRanges)
        : pod.shape;
      const mounts = this.mounts.of(pod);
      const needs = mounts.map(({ topologyTerms, driver, problem, space }) => [
        topologyTerms,
        driver,
        problem,
        ...(space ? [space.storageClass, space.bytes] : []),
      ]);
      const devices = shape.claimsDevices ? this.deviceClaims.needsOf(pod) : undefined;
      const traits: unknown[] = [
        shape.id,
        needs,
        ownLabels && pod.labels,
        pod.terminatingAt !== undefined,
      ];
      if (devices) traits.push(devices.id, devices.problem, sharedClaimsOf(devices));
      const id = isPlain ? shape.id : digest(JSON.stringify(traits));
      return this.byId.get(id) ?? this.create(id, shape, pod, mounts, devices);
    });
  }

  /** The same class with these preferences, and no others, counted as required. */
  enforcing({ id }: PodClass, enforced: Preference[]): PodClass {
    const plain = this.byId.get(id)!;
    if (enforced.length === 0) return plain;
    return ensure(this.variants, id + JSON.stringify(enforced), () => {
      return { ...plain, shape: withRulesBetweenPods(plain.shape, enforced), enforced };
    });
  }

  /** Only `Simulation.reclassify` may call this, since the pod's usage is counted by its class. */
  assign(pod: Pod, podClass: PodClass): void {
    if (podClass.enforced.length > 0) this.enforced.set(pod, podClass);
    else this.enforced.delete(pod);
  }

  /** What the pod takes of the node, by slot. On its own node, that is what it asks for now. */
  needsOn(pod: Pod, nodeName: string): number[] {
    const { shape, needs } = this.of(pod);
    const hasChanged = shape.id !== pod.shape.id && pod.nodeName === nodeName;
    return hasChanged ? this.needsOf(pod.shape) : needs;
  }

  toSlots(resources: Resources): number[] {
    for (const name in resources) {
      if (resources[name] && !this.resources.includes(name)) this.resources.push(name);
    }
    const slots = this.resources.map((name) => resources[name] ?? 0);
    while (slots.length > PODS + 1 && slots.at(-1) === 0) slots.pop();
    return slots;
  }

  private needsOf({ requests }: Shape): number[] {
    const needs = this.toSlots(requests);
    needs[PODS] = 1;
    return needs;
  }

  private controllerOf(pod: Pod): Controller | undefined {
    const keyed = (kind: string, all: Controller[]): [string, Controller][] =>
      all.map((each) => [`${kind}/${each.namespace}/${each.name}`, each]);
    this.controllers ??= new Map([
      ...keyed('ReplicaSet', this.cluster.replicaSets),
      ...keyed('StatefulSet', this.cluster.statefulSets),
    ]);
    return this.controllers.get(workloadKey(pod));
  }

  private create(
    id: string,
    shape: Shape,
    pod: Pod,
    mounts: Mount[],
    devices?: DeviceNeeds,
  ): PodClass {
    const podClass = {
      id,
      shape,
      labels: pod.labels,
      terminating: pod.terminatingAt !== undefined,
      needs: this.needsOf(shape),
      topologyTerms: mounts.flatMap(({ topologyTerms }) => topologyTerms),
      drivers: mounts.flatMap(({ driver }) => driver ?? []),
      spaces: mounts.flatMap(({ space }) => space ?? []),
      devices,
      enforced: [],
    };
    this.byId.set(id, podClass);
    return podClass;
  }
}
