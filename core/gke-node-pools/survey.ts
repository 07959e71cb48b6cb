import type { GroupRef, NodePool, Operation, PoolRef } from '../../providers/gke/core/api.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { keyOf } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { Cluster, Node } from '../scheduling/cluster.js';
import { identityLabels, poolNameOf } from './desired.js';

export interface FoundPool {
  ref: PoolRef;
  pool: NodePool;
  /** The target size in each zone. */
  sizes: number[];
}

/** An instance of a pool that is not being deleted, with its Node if it has registered here. */
export interface Member {
  name: string;
  group: GroupRef;
  node?: Node;
  /** Its group cannot make the VM, so no Node will come of it. */
  isFailing?: boolean;
}

export interface Membership {
  members: Member[];
  /** The pool has running VMs, and they serve a cluster that we cannot see. */
  isElsewhere: boolean;
}

/** What Google and the cluster say of one GcpGkeNodePool. */
export interface Survey {
  /** The pool that is ours, if it exists. */
  own?: FoundPool;
  /** Where the spec wants a pool, if that is not where ours is. */
  target?: {
    ref: PoolRef;
    clusterZones: number;
    /** A pool that is not ours is there. */
    occupant?: FoundPool;
    /** Another GcpGkeNodePool has claimed the name. */
    rival?: string;
  };
  /** The one on record, or else one that is running on our pool. */
  operation?: Operation;
  /** The NodeGroup that scales the pool. */
  scaledBy?: string;
  /** Read only when a change would disturb pods, or a drain is on record. */
  membership?: Membership;
  /** Read only when such a change has yet to begin. */
  cluster?: Cluster;
}

export const REF_KEYS = ['project', 'location', 'cluster', 'pool'] as const;

/** The pool with the autoscaling that it has when no drain of ours has turned that off. */
export function withoutPause(found: FoundPool, { status }: GkeNodePool): FoundPool {
  const autoscaling = status?.pausedAutoscaling;
  if (!autoscaling || found.pool.autoscaling.enabled) return found;
  return { ...found, pool: { ...found.pool, autoscaling } };
}

export function isSamePool(a: PoolRef, b: PoolRef): boolean {
  return REF_KEYS.every((key) => a[key] === b[key]);
}

/** The spec still means this pool, so its cluster need not be looked up again. */
export function isDeclared(ref: PoolRef, resource: GkeNodePool): boolean {
  const { location = ref.location, ...place } = placeOf(resource);
  return isSamePool(ref, { ...place, location });
}

/** A claim alone proves little: someone may have used the name after our request was refused. */
export function isOurs(pool: NodePool, resource: GkeNodePool): boolean {
  if (resource.status?.claim?.established) return true;
  const actual = pool.config.resourceLabels;
  return Object.entries(identityLabels(resource)).every(([key, value]) => actual[key] === value);
}

/** Of two that claimed one pool at the same moment, the one that made it keeps it, or else the older. */
export function rivalFor(
  ref: PoolRef,
  resource: GkeNodePool,
  all: GkeNodePool[],
): string | undefined {
  const claims = ({ status }: GkeNodePool): boolean =>
    status?.claim !== undefined && isSamePool(status.claim, ref);
  const rank = ({ metadata, status }: GkeNodePool): string =>
    `${Number(!status?.claim?.established)} ${metadata.creationTimestamp} ${metadata.uid}`;
  const rival = all.find(
    (other) =>
      other.metadata.uid !== resource.metadata.uid &&
      claims(other) &&
      (!claims(resource) || rank(other) < rank(resource)),
  );
  return rival && keyOf(rival.metadata);
}

/** A pool whose cluster may not have been looked up. */
type PoolPlace = Omit<PoolRef, 'location'> & { location?: string };

export function placeOf(resource: GkeNodePool): PoolPlace {
  const { clusterProjectId: project, clusterName: cluster, clusterLocation } = resource.spec;
  return { project, location: clusterLocation, cluster, pool: poolNameOf(resource) };
}

export function scalerOf<Group extends Pick<NodeGroup, 'spec'>>(
  ref: PoolPlace,
  groups: Group[],
): Group | undefined {
  return groups.find(
    ({ spec: { gke } }) =>
      gke?.project === ref.project &&
      gke.cluster === ref.cluster &&
      (!gke.location || !ref.location || gke.location === ref.location) &&
      (gke.nodePools?.includes(ref.pool) ||
        gke.adoptedPools?.some(({ name }) => name === ref.pool)),
  );
}
