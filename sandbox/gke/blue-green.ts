// A blue-green upgrade: each zone gets a second instance group, and one of the two is then deleted.
import { groupUrl, newGroup, wanted, type Group, type Pool } from './model.js';
import type { Operation } from './pools.js';
import type { Cloud } from './route.js';

/** It soaks, with both sets of nodes running, until `complete` or `rollBack` is called. */
export class BlueGreenUpgrade {
  readonly blue: Group[];
  readonly green: Group[];
  private readonly operation: Operation;
  private doomed: Group[];

  constructor(
    private readonly cloud: Cloud,
    private readonly pool: Pool,
  ) {
    this.doomed = this.blue = pool.groups;
    this.green = this.blue.map(({ zone }) => newGroup(pool, zone));
    // The API promises no order, so the new groups are not always the last.
    pool.groups = [...this.green, ...this.blue];
    this.operation = cloud.pools.maintain(pool, 'UPGRADE_NODES', Infinity);
    this.green.forEach((group, at) => {
      cloud.instances.resize(group, wanted(this.blue[at]!).length, 'gke');
    });
    this.enter('NODE_POOL_SOAKING');
  }

  /** Turns back to the blue groups. `complete` then deletes the green ones. */
  rollBack(): void {
    this.doomed = this.green;
    this.enter('ROLLBACK_STARTED');
  }

  /** Deletes the unused set of groups and their instances, and ends the operation. */
  complete(): void {
    const { pool, doomed } = this;
    for (const group of doomed) this.cloud.instances.resize(group, 0, 'gke');
    pool.groups = pool.groups.filter((group) => !doomed.includes(group));
    pool.updateInfo = undefined;
    this.operation.finish?.();
  }

  private enter(phase: string): void {
    const blueInstanceGroupUrls = this.blue.map(groupUrl);
    const greenInstanceGroupUrls = this.green.map(groupUrl);
    this.pool.updateInfo = {
      blueGreenInfo: { phase, blueInstanceGroupUrls, greenInstanceGroupUrls },
    };
  }
}
