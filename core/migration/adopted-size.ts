import { allowedOfferings, type Group } from '../fleet/group.js';
import type { Offering } from '../fleet/offering.js';
import type { Node } from '../scheduling/node.js';
import { capacityOf, lookAlike, soldSize } from '../../providers/vpsie/core/sizes.js';

type Size = Pick<Offering, 'cpu' | 'memoryMB' | 'monthlyPrice'> & { id?: string };

/**
 * VPSie does not list a worker's size, so its Node must tell; among sizes that look alike, the
 * group's own comes first. A size that is no longer on sale has no id and no price.
 */
export function sizeOfWorker(group: Group | undefined, node: Node | undefined): Size {
  const allowed = group ? allowedOfferings(group) : [];
  const capacity = node && capacityOf(node);
  const sold = (sizes: Offering[]): Offering | undefined =>
    capacity
      ? soldSize(
          capacity,
          sizes.filter((size) => lookAlike(size, capacity)),
        )
      : sizes[0];
  const offering = sold(allowed) ?? (capacity && sold(group?.catalogue ?? []));
  if (!offering) return { cpu: 0, memoryMB: 0, ...capacity, monthlyPrice: 0 };
  const { id, cpu, memoryMB, monthlyPrice } = offering;
  return { id, cpu, memoryMB, monthlyPrice };
}
