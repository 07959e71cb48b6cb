import { Finalizer } from '../../../core/api/names.js';
import { messageOf } from '../../../core/errors.js';
import { isManaged } from '../../../core/fleet/group.js';
import { ProviderError } from '../../../core/fleet/provider.js';
import type { ResolvedGroup } from '../../../core/groups/resolve.js';
import { adoptedPoolsOf, describeAutoscaling } from '../../../core/migration/adopted-pools.js';
import type { Dependencies } from '../dependencies.js';

/**
 * A group that is being deleted is the only place where its adopted pools' settings are kept, and
 * the pods that it drains need an autoscaler. False while the group must wait to restore them.
 */
export async function restoreAdoptedPools(
  { providerFor, stopSwitch, events }: Dependencies,
  { resource, source, problem }: ResolvedGroup,
): Promise<boolean> {
  const { metadata, spec } = resource;
  // Orphaned machines stay ours, for a later group of the same name.
  const staysOurs = metadata.finalizers?.includes(Finalizer.orphan) || !isManaged(metadata);
  let isDone = true;
  for (const { name: pool, autoscaling } of adoptedPoolsOf(spec)) {
    if (!autoscaling) continue;
    if (await stopSwitch.isSet()) return false;
    const warn = (cause: string): void => {
      const message = `The autoscaling of the pool ${pool} (${describeAutoscaling(autoscaling)}) is not restored. ${cause}`;
      events.keepUp(resource, { reason: 'AutoscalingNotRestored', message, warning: true });
    };
    const pools = providerFor(spec).existingPools;
    if (staysOurs) warn('Its machines are not deleted with the group.');
    else if (!source || !pools) warn(problem?.message ?? '');
    else {
      const address = { location: source.location, pool };
      await pools.setAutoscaling(address, autoscaling, { wait: false }).catch((error: unknown) => {
        if (error instanceof ProviderError && error.kind === 'Transient') isDone = false;
        else warn(messageOf(error));
      });
    }
  }
  return isDone;
}
