// What a GcpGkeNodePool asks for, given the pool as it is. `plan` prints it; the workflow does it.
import type { PoolRef } from '../../providers/gke/core/api.js';
import { isInBlueGreen } from '../../providers/gke/core/blue-green.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { describeDifferences, fixedDifferences, fixedDigest } from './changes.js';
import { updatesFor, type Update } from './changes.js';
import { desiredPool } from './desired.js';
import { isRetained } from './origin.js';
import { REF_KEYS, withoutPause, type FoundPool, type Survey } from './survey.js';
import type { Difference } from './traits.js';
import { wantedPool } from './wanted.js';

export interface Obstacle {
  reason: string;
  message: string;
}

export type Intent =
  | { action: 'create'; ref: PoolRef; clusterZones: number }
  | { action: 'adopt'; found: FoundPool }
  /** With no updates, there is nothing that may be done. */
  | { action: 'keep'; updates: Update[]; unmet?: Difference[]; obstacle?: Obstacle }
  /** Drain and delete; the creation follows from the pool's absence. The updates are for while it waits. */
  | { action: 'replace'; differences: Difference[]; updates: Update[] }
  | { action: 'rebuild' }
  | { action: 'delete' }
  /** The resource may go. */
  | { action: 'release' };

const REF_FIELDS = {
  project: 'clusterProjectId',
  location: 'clusterLocation',
  cluster: 'clusterName',
  pool: 'nodePoolName',
} as const;

export function intentOf(resource: GkeNodePool, survey: Survey): Intent {
  const { metadata, status } = resource;
  const { target } = survey;
  const own = survey.own && withoutPause(survey.own, resource);
  if (metadata.deletionTimestamp) {
    return { action: own && !isRetained(resource, own.pool) ? 'delete' : 'release' };
  }
  // This comes before any replacement, which must not delete a pool that it cannot make again.
  const obstacle = target && obstacleAt(target, resource);
  if (obstacle) return { action: 'keep', updates: [], obstacle };
  if (own) {
    const isHalfMade = own.pool.status === 'ERROR' && !status?.claim?.established;
    return isHalfMade ? { action: 'rebuild' } : intentFor(own, resource, survey);
  }
  if (!target) throw new Error('A survey that finds no pool must say where one is wanted');
  return target.occupant
    ? { action: 'adopt', found: target.occupant }
    : { action: 'create', ref: target.ref, clusterZones: target.clusterZones };
}

function obstacleAt(
  { ref, occupant, rival }: NonNullable<Survey['target']>,
  { spec }: GkeNodePool,
): Obstacle | undefined {
  const pool = `Node pool ${ref.pool} of cluster ${ref.cluster}`;
  if (rival) return { reason: 'Conflict', message: `${pool} belongs to GcpGkeNodePool ${rival}.` };
  if (!occupant || spec.adoptExisting) return undefined;
  const message = `${pool} exists already. Set spec.adoptExisting to take it over.`;
  return { reason: 'AlreadyExists', message };
}

function intentFor(own: FoundPool, resource: GkeNodePool, { target, scaledBy }: Survey): Intent {
  const wanted = wantedPool(resource, own.pool);
  const unmet = [
    ...(target ? moves(own.ref, target.ref) : []),
    ...fixedDifferences(own.pool, wanted),
  ];
  // During a blue-green upgrade every node is there twice.
  const isDoubled = own.pool.updateInfo?.blueGreenInfo !== undefined && isInBlueGreen(own.pool);
  const count = isDoubled ? undefined : countToKeep(resource, scaledBy !== undefined);
  const zones = { byZone: own.sizes, groupUrls: own.pool.instanceGroupUrls };
  const size = count === undefined ? undefined : { ...zones, wanted: count };
  const updates = target ? [] : updatesFor(own.pool, wanted, size);
  // The same request would make the same pool, to be drained and deleted in its turn.
  const isFutile =
    !target && resource.status?.claim?.madeFrom === fixedDigest(desiredPool(resource));
  if (!isFutile || unmet.length === 0) return settle(resource, { unmet, updates });
  const message = `GKE made the pool otherwise than we asked, so a replacement would not change ${describeDifferences(unmet)}. Make the spec say what the pool has.`;
  return { action: 'keep', updates, unmet, obstacle: { reason: 'NoEffect', message } };
}

/** Chooses between updates and a replacement. `unmet` is what only a replacement can do. */
export function settle(
  { spec }: Pick<GkeNodePool, 'spec'>,
  { unmet, updates }: { unmet: Difference[]; updates: Update[] },
): Extract<Intent, { action: 'keep' | 'replace' }> {
  if (unmet.length === 0) return { action: 'keep', updates };
  // A new machine type may well be meant for the new GPUs, so nodes are not rolled meanwhile.
  const harmless = updates.filter(({ disruption }) => disruption?.kind !== 'roll');
  if (spec.allowReplacement) {
    // A pod that is moved within the pool would only have to move again.
    const inPlace = harmless.filter(({ disruption }) => !disruption);
    return { action: 'replace', differences: unmet, updates: inPlace };
  }
  const message = `GKE cannot change ${describeDifferences(unmet)} in place. Set spec.allowReplacement to drain, delete and create the pool, or undo the change.`;
  const obstacle = { reason: 'ReplacementRequired', message };
  return { action: 'keep', updates: harmless, unmet, obstacle };
}

export function moves(from: Partial<PoolRef>, to: Partial<PoolRef>): Difference[] {
  return REF_KEYS.flatMap((key) =>
    from[key] && to[key] && from[key] !== to[key]
      ? { field: REF_FIELDS[key], from: from[key], to: to[key] }
      : [],
  );
}

/** Undefined where an autoscaler chooses the size, or chose it last. */
export function countToKeep(
  { spec, status }: Pick<GkeNodePool, 'spec' | 'status'>,
  isScaled: boolean,
): number | undefined {
  return isScaled || status?.initialNodeCount === spec.nodeCount ? undefined : spec.nodeCount;
}
