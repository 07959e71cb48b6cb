import type { ObjectRef } from '../../../core/api/names.js';
import { plain } from '../../display.js';
import { inBackground, remoteSteps, unlessFailed } from '../../steps.js';

/**
 * Deletes the group's empty pools beside its other work, so that a slow provider holds up no
 * command. A step is not retried, since each review names the pools that are still due.
 */
export class PoolDeleter {
  private isBusy = false;

  constructor(private readonly group: ObjectRef) {}

  start(pools: string[] = []): void {
    if (!this.isBusy && pools.length > 0) inBackground(this.deleteInTurn(pools));
  }

  private async deleteInTurn(pools: string[]): Promise<void> {
    this.isBusy = true;
    for (const pool of pools) {
      const { deletePool } = remoteSteps({
        retry: { maximumAttempts: 1 },
        summary: plain(`Delete the empty node pool ${pool}`),
      });
      await unlessFailed(deletePool(this.group, pool));
    }
    this.isBusy = false;
  }
}
