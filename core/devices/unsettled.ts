// What Kubernetes leaves unsaid about claims, or is just about to say.
import { copyOf } from '../collections.js';
import type { Pod } from '../scheduling/pod.js';
import { isUntried } from '../scheduling/untried.js';
import { DeviceClaims, type DeviceObjects } from './claims.js';
import type { ResourceClaim } from './objects.js';

/**
 * The scheduler does not try a pod whose claim or template is missing, and writes nothing on it. Such a
 * pod is shown as unschedulable, so that it is told the reason.
 */
export function withMissingClaimsShown(cluster: DeviceObjects & { pods: Pod[] }): Pod[] {
  const isWaiting = (pod: Pod): boolean => pod.shape.claimsDevices && isUntried(pod);
  if (!cluster.pods.some(isWaiting)) return cluster.pods;
  const claims = new DeviceClaims(cluster);
  return cluster.pods.map((pod) =>
    isWaiting(pod) && claims.lacksClaim(pod)
      ? copyOf(pod, { unschedulableAt: pod.createdAt })
      : pod,
  );
}

/** A moment after a pod has ended, its claims lose it as a holder, and their devices with the last one. */
export function withoutEndedHolders(
  claims: ResourceClaim[],
  hasEnded: (podKey: string) => boolean,
): ResourceClaim[] {
  return claims.map((claim) => {
    if (!claim.reservedFor.some(hasEnded)) return claim;
    const reservedFor = claim.reservedFor.filter((key) => !hasEnded(key));
    const isHeld = reservedFor.length > 0 || claim.hasOtherHolder;
    return { ...claim, reservedFor, allocation: isHeld ? claim.allocation : undefined };
  });
}
