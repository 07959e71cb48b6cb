// Whether we made a pool or adopted it, which decides what the fields that its spec leaves out mean.
import { parseGroupUrl, type InstanceGroup, type NodePool } from '../../providers/gke/core/api.js';
import { gkeNodePoolStatus, type GkeNodePool } from '../api/gke-node-pool.js';
import { API_GROUP, keyOf } from '../api/names.js';
import { hasOurScopes } from './desired.js';

/** Most backups keep a resource's annotations, and leave out its status. */
const STATUS_BACKUP = `${API_GROUP}/pool-claim`;

const backup = gkeNodePoolStatus.pick({
  claim: true,
  applied: true,
  initialNodeCount: true,
  instanceGroupUrls: true,
  pausedAutoscaling: true,
  draining: true,
});

/**
 * A claim that records no origin counts as an adoption whenever it may have been one, since an
 * adopted pool is changed less and is not deleted unasked.
 */
export function isAdopted(resource: GkeNodePool, pool?: NodePool): boolean {
  const { spec, status } = resource;
  const claim = status?.claim;
  if (claim?.origin) return claim.origin === 'Adopted';
  if (!claim?.established || claim.madeFrom) return false;
  if (spec.adoptExisting) return true;
  return isOriginInDoubt(resource) && pool !== undefined && !hasOurScopes(pool);
}

/** The claim records no origin, and an edit may have taken `adoptExisting` away. */
export function isOriginInDoubt({ metadata, spec, status }: GkeNodePool): boolean {
  const claim = status?.claim;
  if (!claim?.established || claim.origin || claim.madeFrom || spec.adoptExisting) return false;
  // A deletion also counts as a generation.
  return (metadata.generation ?? 1) > (metadata.deletionTimestamp ? 2 : 1);
}

/** We cannot have made a pool with an instance group that is older than the resource. */
export function withOriginByAge(resource: GkeNodePool, groups: InstanceGroup[]): GkeNodePool {
  const { metadata, status } = resource;
  const since = Date.parse(metadata.creationTimestamp);
  const isOlder = groups.some(
    ({ creationTimestamp = '' }) => Date.parse(creationTimestamp) < since,
  );
  if (!isOlder || !status?.claim) return resource;
  return { ...resource, status: { ...status, claim: { ...status.claim, origin: 'Adopted' } } };
}

/** Deleting the resource leaves the pool as it is. */
export function isRetained(resource: GkeNodePool, pool?: NodePool): boolean {
  const policy = resource.spec.deletionPolicy;
  return policy ? policy === 'Retain' : isAdopted(resource, pool);
}

/** Undefined until there is a pool to remember. */
export function withStatusBackup(resource: GkeNodePool): GkeNodePool | undefined {
  const { metadata, status } = resource;
  if (!status?.claim || !status.instanceGroupUrls?.length) return undefined;
  const text = JSON.stringify({ of: keyOf(metadata), ...backup.parse(status) });
  const annotations = { ...metadata.annotations, [STATUS_BACKUP]: text };
  return { ...resource, metadata: { ...metadata, annotations } };
}

/** The resource with the status that it had before a restore. A copy under another name has none. */
export function fromStatusBackup(resource: GkeNodePool): GkeNodePool | undefined {
  const { metadata, status } = resource;
  const text = metadata.annotations?.[STATUS_BACKUP];
  if (status?.claim || text === undefined) return undefined;
  try {
    const saved = JSON.parse(text) as { of?: string };
    if (saved.of !== keyOf(metadata)) return undefined;
    return { ...resource, status: { ...status, ...backup.parse(saved) } };
  } catch {
    return undefined;
  }
}

/** Instance groups have random names, which tell a pool from a later one of the same name. */
export function sharesGroup({ status }: GkeNodePool, pool: NodePool): boolean {
  const names = pool.instanceGroupUrls.map((url) => `/${parseGroupUrl(url).name}`);
  return (status?.instanceGroupUrls ?? []).some((url) => names.some((name) => url.endsWith(name)));
}
