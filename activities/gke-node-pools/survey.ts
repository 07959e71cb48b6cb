// Reads all that a decision on one GcpGkeNodePool rests on. It changes nothing.
import type { GoogleClient } from '../../providers/gke/google/client.js';
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { SharedReading } from '../../adapters/shared-reading.js';
import { groupBy, pick, sumOf } from '../../core/collections.js';
import { parseGroupUrl } from '../../providers/gke/core/api.js';
import type { NodePool, Operation, PoolRef } from '../../providers/gke/core/api.js';
import { GoogleError, unlessMissing } from '../../providers/gke/core/failures.js';
import {
  fromStatusBackup,
  isOriginInDoubt,
  isRetained,
  sharesGroup,
  withOriginByAge,
} from '../../core/gke-node-pools/origin.js';
import {
  isDeclared,
  isOurs,
  isSamePool,
  placeOf,
  REF_KEYS,
  rivalFor,
  scalerOf,
} from '../../core/gke-node-pools/survey.js';
import type { FoundPool, Survey } from '../../core/gke-node-pools/survey.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';

interface Neighbours {
  pools: GkeNodePool[];
  groups: NodeGroup[];
}

export async function readNeighbours(kube: KubeClient): Promise<Neighbours> {
  // An installation for pools alone need not have the NodeGroup CRD.
  const noGroups = (error: unknown): NodeGroup[] => {
    if (isStatus(error, 404)) return [];
    throw error;
  };
  const [pools, groups] = await Promise.all([
    kube.list<GkeNodePool>(Resource.gkeNodePools),
    kube.list<NodeGroup>(Resource.nodeGroups).catch(noGroups),
  ]);
  return { pools, groups };
}

export class Surveyor {
  private readonly neighbours: SharedReading<Neighbours>;

  constructor(
    private readonly google: GoogleClient,
    read: () => Promise<Neighbours>,
  ) {
    this.neighbours = new SharedReading(read, 20);
  }

  /**
   * Fills in what the status does not say. A resource that was restored without one gets its claim
   * back, if the pool is the same one.
   */
  async recall(resource: GkeNodePool): Promise<GkeNodePool> {
    const isLetGo = resource.metadata.deletionTimestamp !== undefined && isRetained(resource);
    if (isOriginInDoubt(resource) && !isLetGo) {
      const groups = (resource.status?.instanceGroupUrls ?? []).map(
        async (url) =>
          (await unlessMissing(this.google.compute.getGroup(parseGroupUrl(url)))) ?? [],
      );
      return withOriginByAge(resource, (await Promise.all(groups)).flat());
    }
    const restored = fromStatusBackup(resource);
    const claim = restored?.status?.claim;
    const pool = claim && (await this.google.container.getPool(claim));
    return restored && pool && sharesGroup(restored, pool) ? restored : resource;
  }

  async survey(resource: GkeNodePool): Promise<Survey> {
    const { metadata, status } = resource;
    const isLeaving = metadata.deletionTimestamp !== undefined;
    // A retained pool is released without asking Google, unless its autoscaler is still paused.
    if (isLeaving && isRetained(resource) && !status?.pausedAutoscaling) return {};
    // Read before the pool, so that a pool is never older than the operation that ended on it.
    const recorded = await this.recordedOperation(resource);
    const claimed = status?.claim && (await this.find(status.claim));
    const { pools, groups } = (await this.neighbours.within(0)).value;
    const isOwn =
      claimed && isOurs(claimed.pool, resource) && !rivalFor(claimed.ref, resource, pools);
    const own = isOwn ? claimed : undefined;
    const isPlaced = isLeaving || (own && isDeclared(own.ref, resource));
    const target = isPlaced ? undefined : await this.targetFor(resource, pools, { own, claimed });
    const operation = recorded ?? (own && (await this.runningOperation(own)));
    const ref = (own ?? target)?.ref;
    const scaler = ref && scalerOf(ref, groups);
    return { own, target, operation, scaledBy: scaler && keyOf(scaler.metadata) };
  }

  private async targetFor(
    resource: GkeNodePool,
    pools: GkeNodePool[],
    { own, claimed }: { own?: FoundPool; claimed?: FoundPool },
  ): Promise<Survey['target']> {
    const { project, location, cluster, pool } = placeOf(resource);
    const parent = await this.google.container.findCluster(project, cluster, location);
    if (parent.autopilot) {
      throw new GoogleError('Invalid', `Cluster ${cluster} is on Autopilot, which takes no pools.`);
    }
    const ref = { project, location: parent.location, cluster, pool };
    if (own && isSamePool(own.ref, ref)) return undefined;
    // Read twice, a pool of ours that is just appearing could pass for someone else's.
    const wasRead = resource.status?.claim && isSamePool(resource.status.claim, ref);
    return {
      ref,
      clusterZones: Math.max(parent.locations.length, 1),
      occupant: wasRead ? claimed : await this.find(ref),
      rival: rivalFor(ref, resource, pools),
    };
  }

  private async find(place: PoolRef): Promise<FoundPool | undefined> {
    const ref = pick(place, REF_KEYS);
    const pool = await this.google.container.getPool(ref);
    return pool && { ref, pool, sizes: await this.sizesOf(pool) };
  }

  /** A zone has two groups during a blue-green upgrade, and none while its pool comes or goes. */
  private async sizesOf({ instanceGroupUrls }: NodePool): Promise<number[]> {
    const groups = await Promise.all(
      instanceGroupUrls.map(parseGroupUrl).map(async (ref) => ({
        zone: ref.zone,
        size: (await unlessMissing(this.google.compute.getGroup(ref)))?.targetSize ?? 0,
      })),
    );
    const zones = groupBy(groups, ({ zone }) => zone).values();
    return [...zones].map((inZone) => sumOf(inZone, ({ size }) => size));
  }

  private async recordedOperation({ status = {} }: GkeNodePool): Promise<Operation | undefined> {
    const { claim, operation } = status;
    if (!claim || !operation) return undefined;
    return unlessMissing(this.google.container.getOperation(claim, operation.name));
  }

  /** Finds an operation that someone else started, or one of ours whose reply was lost. */
  private async runningOperation({ ref, pool }: FoundPool): Promise<Operation | undefined> {
    if (pool.status === 'RUNNING') return undefined;
    const target = `/clusters/${ref.cluster}/nodePools/${ref.pool}`;
    const operations = await this.google.container.listOperations(ref);
    return operations.find((each) => each.status !== 'DONE' && each.targetLink.endsWith(target));
  }
}
