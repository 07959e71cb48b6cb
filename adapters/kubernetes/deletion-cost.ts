import type { ObjectMeta } from '../../core/api/object.js';
import { DELETION_COST } from '../../core/scheduling/pod.js';
import { isStatus, type Access, type KubeClient } from './client.js';
import { Resource } from './paths.js';

export const PATCH_PODS: Access = { verb: 'patch', type: Resource.pods };

/**
 * Sets the pod's deletion cost or, with no cost, removes it. The pod must be as it was at the given
 * version, so a cost that a user has set since is never overwritten.
 */
export async function patchDeletionCost(
  kube: Pick<KubeClient, 'patch'>,
  pod: Pick<ObjectMeta, 'namespace' | 'name' | 'uid' | 'resourceVersion'>,
  cost: number | undefined,
): Promise<'written' | 'conflict' | 'gone'> {
  const { namespace, name, uid, resourceVersion } = pod;
  const annotations = { [DELETION_COST]: cost === undefined ? null : String(cost) };
  const patch = { metadata: { uid, resourceVersion, annotations } };
  try {
    await kube.patch(Resource.pods, { namespace, name }, patch);
    return 'written';
  } catch (error) {
    if (isStatus(error, 409)) return 'conflict';
    if (isStatus(error, 404)) return 'gone';
    throw error;
  }
}
