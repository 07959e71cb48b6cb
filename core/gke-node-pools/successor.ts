// An adopted pool has settings that its spec does not name. They are kept in the status, so that a
// pool that is made in its place has them too.
import type { PoolRef } from '../../providers/gke/core/api.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { declaredEntries, desiredPool, identityLabels, type DesiredPool } from './desired.js';
import { keysOf, without, withoutGkeEntries } from './entries.js';
import type { FoundPool } from './survey.js';
import { overlay } from './wanted.js';

/** GKE fills these in. The version is left out too, as GKE stops offering old ones. */
const REPORTED = [
  'selfLink',
  'version',
  'instanceGroupUrls',
  'status',
  'statusMessage',
  'conditions',
  'podIpv4CidrSize',
  'updateInfo',
  'etag',
  'kubeletCertInfo',
];
/** `bootDisk` repeats the disk's type and size, which the spec may be changing. */
const REPORTED_CONFIG = ['effectiveCgroupMode', 'bootDisk'];
const CLUSTER_BOUND = ['locations', 'networkConfig'];

interface Saved {
  cluster: string;
  pool: DesiredPool;
}

const clusterOf = ({ project, location, cluster }: PoolRef): string =>
  [project, location, cluster].join('/');

export function settingsToKeep({ ref, pool, sizes }: FoundPool, isScaled: boolean): string {
  const { autoscaling } = pool;
  const size = autoscaling.enabled ? (autoscaling.minNodeCount ?? 0) : Math.max(0, ...sizes);
  const config = without(withoutGkeEntries(pool.config), (key) => REPORTED_CONFIG.includes(key));
  const kept = without(pool, (key) => REPORTED.includes(key));
  // A NodeGroup buys its own nodes, and would not manage any that the new pool came with.
  const settings = { ...kept, config, initialNodeCount: isScaled ? 0 : size };
  return JSON.stringify({ cluster: clusterOf(ref), pool: settings } satisfies Saved);
}

export function savedSettings({ status }: GkeNodePool): Saved | undefined {
  return status?.adoptedSettings ? (JSON.parse(status.adoptedSettings) as Saved) : undefined;
}

/** The request that creates the resource's pool. */
export function poolToCreate(
  resource: GkeNodePool,
  ref: PoolRef,
  clusterZones: number,
): DesiredPool {
  const { spec } = resource;
  const saved = savedSettings(resource);
  if (!saved) return desiredPool(resource, clusterZones);
  const { cluster, pool } = saved;
  const before = without(pool, (key) => cluster !== clusterOf(ref) && CLUSTER_BOUND.includes(key));
  const ours = resource.status?.applied ?? keysOf(declaredEntries(resource, { adopted: true }));
  const wanted = overlay(resource, before, { adopted: true, ours });
  const declared = desiredPool(resource, wanted.locations?.length ?? clusterZones);
  const hasSize = spec.nodeCount !== undefined || spec.autoscaling !== undefined;
  const resourceLabels = { ...wanted.config.resourceLabels, ...identityLabels(resource) };
  return {
    ...wanted,
    initialNodeCount: hasSize ? declared.initialNodeCount : before.initialNodeCount,
    config: { ...wanted.config, resourceLabels },
  };
}
