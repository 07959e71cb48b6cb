import { ensure } from '../../core/collections.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { KubeObject } from '../../core/api/object.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { withMissingClaimsShown, withoutEndedHolders } from '../../core/devices/unsettled.js';
import * as model from '../../core/scheduling/cluster.js';
import { isFinished } from '../../core/scheduling/pod.js';
import type { Logger } from '../telemetry/logger.js';
import type { KubeClient } from './client.js';
import { Informer } from './informer.js';
import { OPTIONAL_PLANNING_TYPES, Resource, type ResourceType } from './paths.js';

type Watched<T> = Informer<KubeObject, T>;
type ClusterWatches = { [Part in keyof model.Cluster]: Watched<model.Cluster[Part][number]> };

/** Everything that planning reads, kept current by watches. */
export class ClusterCache {
  readonly groups: Watched<NodeGroup>;
  readonly records: Watched<VpsieNode>;
  readonly cluster: ClusterWatches;
  private readonly all: Pick<Watched<unknown>, 'start' | 'stop' | 'healthy'>[];
  private readonly podsByNode = new Map<string, Set<model.Pod>>();

  constructor(kube: KubeClient, log: Logger) {
    const watch = <T>(type: ResourceType, convert: (raw: KubeObject) => T): Watched<T> =>
      new Informer(kube, type, {
        convert,
        log,
        isOptional: OPTIONAL_PLANNING_TYPES.includes(type),
      });
    const shapes = new model.ShapeInterner();
    this.groups = watch(Resource.nodeGroups, whole<NodeGroup>);
    this.records = watch(Resource.vpsieNodes, whole<VpsieNode>);
    this.cluster = {
      pods: watch(Resource.pods, (raw) => model.toPod(raw, shapes)),
      nodes: watch(Resource.nodes, model.toNode),
      daemonSets: watch(Resource.daemonSets, model.toDaemonSet),
      replicaSets: watch(Resource.replicaSets, model.toController),
      statefulSets: watch(Resource.statefulSets, model.toController),
      disruptionBudgets: watch(Resource.disruptionBudgets, model.toDisruptionBudget),
      volumes: watch(Resource.volumes, model.toVolume),
      claims: watch(Resource.claims, model.toClaim),
      storageClasses: watch(Resource.storageClasses, model.toStorageClass),
      csiNodes: watch(Resource.csiNodes, model.toCsiNode),
      csiDrivers: watch(Resource.csiDrivers, model.toCsiDriver),
      storageCapacities: watch(Resource.storageCapacities, model.toStorageCapacity),
      deviceClasses: watch(Resource.deviceClasses, model.toDeviceClass),
      resourceSlices: watch(Resource.resourceSlices, model.toResourceSlice),
      resourceClaims: watch(Resource.resourceClaims, model.toResourceClaim),
      resourceClaimTemplates: watch(Resource.resourceClaimTemplates, model.toResourceClaimTemplate),
      namespaces: watch(Resource.namespaces, model.toNamespace),
      limitRanges: watch(Resource.limitRanges, model.toLimitRange),
    };
    this.all = [this.groups, this.records, ...Object.values(this.cluster)];
    this.cluster.pods.onChange((before, after) => this.index(before, after));
  }

  async start(): Promise<void> {
    await Promise.all(this.all.map((informer) => informer.start()));
  }

  stop(): void {
    for (const informer of this.all) informer.stop();
  }

  get healthy(): boolean {
    return this.all.every((informer) => informer.healthy);
  }

  /** A caller that needs only some pods passes them in, which avoids copying every pod. */
  snapshot(pods = this.cluster.pods.all()): model.Cluster {
    const parts = Object.entries(this.cluster).map(([part, watch]) => [
      part,
      part === 'pods' ? pods : watch.all(),
    ]);
    const cluster = Object.fromEntries(parts) as model.Cluster;
    const resourceClaims = withoutEndedHolders(cluster.resourceClaims, (key) => {
      const pod = this.cluster.pods.get(key);
      return !pod || isFinished(pod);
    });
    return { ...cluster, resourceClaims, pods: withMissingClaimsShown(cluster) };
  }

  podsOn(nodeName: string): model.Pod[] {
    return [...(this.podsByNode.get(nodeName) ?? [])];
  }

  private index(before: model.Pod | undefined, after: model.Pod | undefined): void {
    if (before?.nodeName) {
      const pods = this.podsByNode.get(before.nodeName);
      pods?.delete(before);
      if (pods?.size === 0) this.podsByNode.delete(before.nodeName);
    }
    if (after?.nodeName) ensure(this.podsByNode, after.nodeName, () => new Set()).add(after);
  }
}

/** managedFields is dropped to save memory. The server keeps it when an update omits it. */
function whole<T extends KubeObject>(raw: KubeObject): T {
  delete (raw.metadata as { managedFields?: unknown }).managedFields;
  return raw as T;
}
