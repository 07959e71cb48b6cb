import type { OwnerReference } from '../api/object.js';

export interface OwnedTarget {
  apiVersion: string;
  namespace: string;
  name: string;
}

/** The pods of these kinds are never replicas of a scalable workload. */
const UNSCALED_KINDS = ['Job', 'DaemonSet', 'Node'];

/**
 * Whether this owner's pods belong to the target. Undefined if that depends on who owns the owner.
 * Names are compared, since some operators only name a StatefulSet after their resource.
 */
export function judgeOwner(
  { kind, name }: OwnerReference,
  target: OwnedTarget,
): boolean | undefined {
  // A Deployment's ReplicaSets are called `<name>-<hash>`.
  const parent = kind === 'ReplicaSet' ? name.replace(/-[^-]*$/, '') : name;
  if (name === target.name || parent === target.name) return true;
  const isBuiltIn = ['v1', 'apps/v1'].includes(target.apiVersion);
  return isBuiltIn || UNSCALED_KINDS.includes(kind) ? false : undefined;
}
