// The name of a pool that we create, and the proof that we created it.
//
// The proof is in the pool's VM metadata, which GKE accepts only when a pool is created. It names
// the installation, the group and the pool itself. So it cannot be added to a person's pool later,
// and it is false on a copy, whether that is under another name or in another cluster.
import { digest } from '../../../../core/digest.js';
import type { NodePool } from '../api.js';
import type { Shape } from './shapes.js';

export interface Owner {
  /** The UID of the kube-system namespace, which tells one Kubernetes cluster from another. */
  installation: string;
  /** The NodeGroup, as `namespace/name`. Its UID would not survive a restore from a backup. */
  group: string;
}

const OWNER = 'vpsie-autoscaler-owner';
const SETTINGS = 'vpsie-autoscaler-settings';
const LONGEST_NAME = 40;
const SUFFIX_LENGTH = 6;

/** @param settings The digest of what the pool is made from. */
export function marksOf(owner: Owner, pool: string, settings: string): Record<string, string> {
  return { [OWNER]: `${owner.installation}/${owner.group}/${pool}`, [SETTINGS]: settings };
}

/** The group that this installation created the pool for. Undefined for every other pool. */
export function creatorOf(pool: NodePool, installation: string | undefined): string | undefined {
  const [by, namespace, group, name, ...rest] = pool.config.metadata[OWNER]?.split('/') ?? [];
  const isOurs = Boolean(by) && by === installation && name === pool.name && rest.length === 0;
  return isOurs ? `${namespace}/${group}` : undefined;
}

/** As `creatorOf`, but a pool in which someone has turned GKE's autoscaling on is ours no longer. */
export function ownerOf(pool: NodePool, installation: string | undefined): string | undefined {
  return pool.autoscaling.enabled ? undefined : creatorOf(pool, installation);
}

export function settingsMarkOf(pool: NodePool): string | undefined {
  return pool.config.metadata[SETTINGS];
}

/**
 * The same input gives the same name, so GKE itself refuses to create a pool twice.
 *
 * @param serial Gives another name, for when one is taken.
 */
export function poolNameOf(owner: Owner, shape: Shape, settings: string, serial: number): string {
  const { type, spot, gpus } = shape;
  const gpu = gpus && `${gpus.type.split('-').at(-1)}x${gpus.count}`;
  const words = [type.name, gpu, spot && 'spot'].filter(Boolean).join('-');
  const suffix = digest([owner.installation, owner.group, settings, serial].join());
  const start = words.slice(0, LONGEST_NAME - SUFFIX_LENGTH - 1).replace(/-$/, '');
  return `${start}-${suffix.slice(0, SUFFIX_LENGTH)}`;
}
