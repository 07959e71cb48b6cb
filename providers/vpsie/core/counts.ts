// What VPSie's count of each group adds to its list of workers, which shows no sizes and may lag.
import { ensure, sumOf } from '../../../core/collections.js';
import { wasOursBefore } from '../../../core/inventory/claims.js';
import type { OpenAdd } from './adds.js';
import { lookAlike, sizeKey, type Size } from './sizes.js';
import type { ClusterListing, Worker } from './workers.js';

export class Counts {
  private readonly balances = new Map<string, number | undefined>();

  /**
   * @param sizes By the id that VPSie's groups give.
   * @param present The workers that VPSie must be counting.
   */
  constructor(
    private readonly groupSizes: ClusterListing['groupSizes'],
    private readonly sizes: Map<string, Size>,
    private readonly present: Worker[],
  ) {}

  /** How many workers of about this size VPSie counts and does not show. */
  unlisted(size: Size): number {
    const inAll = sumOf(Object.values(this.groupSizes), (count) => count) - this.present.length;
    return inAll > 0 ? Math.max(0, Math.min(inAll, this.balance(size) ?? 0)) : 0;
  }

  /**
   * A Node that shows little of its memory passes for a smaller size. The counts reveal this:
   * its apparent size has a Node too many, and the size that we asked for has one too few.
   */
  correctSizes(unclaimed: Worker[], adds: OpenAdd[]): void {
    for (const worker of unclaimed) {
      const { size: apparent, hostname } = worker;
      if (!apparent || wasOursBefore(worker.node) || !this.present.includes(worker)) continue;
      const possible = adds.filter((add) => add.couldHaveMade(hostname));
      if (possible.length === 0 || (this.balance(apparent) ?? -1) >= 0) continue;
      const owner = possible.find(
        ({ size }) =>
          size.cpu === apparent.cpu &&
          size.memoryMB > apparent.memoryMB &&
          (this.balance(size) ?? 0) > 0,
      );
      if (!owner) continue;
      worker.size = owner.size;
      this.balances.clear();
    }
  }

  /** Whether this worker, which passes for another size, may be of this one for all that we know. */
  mayBeMisread({ size: apparent }: Worker, size: Size): boolean {
    const balance = this.balance(size);
    if (!apparent || lookAlike(apparent, size)) return false;
    if (balance !== undefined) return balance > 0;
    return apparent.cpu === size.cpu && apparent.memoryMB < size.memoryMB;
  }

  /** The count of the sizes that look like this one, less their Nodes. Undefined with no group. */
  private balance(size: Size): number | undefined {
    return ensure(this.balances, sizeKey(size), () => {
      const isAlike = (other: Size | undefined): boolean => !!other && lookAlike(size, other);
      const groups = Object.entries(this.groupSizes).filter(([id]) => isAlike(this.sizes.get(id)));
      if (groups.length === 0) return undefined;
      const shown = this.present.filter((worker) => isAlike(worker.size)).length;
      return sumOf(groups, ([, count]) => count) - shown;
    });
  }
}
