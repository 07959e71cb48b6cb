// A selector may match other workloads' pods, so each pod's owners are followed up to the target.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { POD_OWNER_TYPES } from '../../adapters/kubernetes/paths.js';
import { ensure } from '../../core/collections.js';
import { judgeOwner, type OwnedTarget } from '../../core/replicas/owners.js';
import type { KubeObject, OwnerReference } from '../../core/api/object.js';

/** Bounds the search, because owner references can form a loop. */
const LONGEST_CHAIN = 8;

/** The pods that belong to the target, directly or through other objects. */
export async function ownPods<Pod extends KubeObject>(
  kube: Pick<KubeClient, 'get' | 'typeOf'>,
  target: OwnedTarget,
  pods: Pod[],
): Promise<Pod[]> {
  const verdicts = new Map<string, Promise<boolean>>();

  async function belongs({ metadata }: KubeObject, depth: number): Promise<boolean> {
    const owners = depth < LONGEST_CHAIN ? (metadata.ownerReferences ?? []) : [];
    for (const owner of owners) {
      const key = [depth, owner.apiVersion, owner.kind, owner.name].join();
      const verdict =
        judgeOwner(owner, target) ?? ensure(verdicts, key, () => follow(owner, depth));
      if (await verdict) return true;
    }
    return false;
  }

  async function follow(
    { apiVersion, kind, name }: OwnerReference,
    depth: number,
  ): Promise<boolean> {
    try {
      const type =
        POD_OWNER_TYPES.find((each) => each.apiVersion === apiVersion && each.kind === kind) ??
        (await kube.typeOf(apiVersion, kind));
      const owner =
        type && (await kube.get<KubeObject>(type, { namespace: target.namespace, name }));
      return owner !== undefined && (await belongs(owner, depth + 1));
    } catch (error) {
      // If we may not read the owner, the pod counts because the selector matches, as for an HPA.
      if (isStatus(error, 403)) return true;
      throw error;
    }
  }

  const isOwn = await Promise.all(pods.map((pod) => belongs(pod, 0)));
  return pods.filter((_, index) => isOwn[index]);
}
