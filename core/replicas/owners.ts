import type { OwnerReference } from '../api/object.js';

export interface OwnedTarget {
  apiVersion: string;
  namespace: string;
  name: string;
}

/** Their pods are no replicas of anything. */
const UNSCALED_KINDS = ['Job', 'DaemonSet', 'Node'];

/**
 * Whether what this owner owns is the target's. Undefined if that depends on the owner's own owners.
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
