// A blue-green upgrade: each zone gets a second instance group, and one of the two is then deleted.
import { randomBytes } from 'node:crypto';
import { toTimestamp } from '../../core/time.js';
import { groupUrl, wanted, type Group, type Pool } from './model.js';
import type { Cloud } from './route.js';

/** It soaks, with both sets of nodes running, until `complete` or `rollBack` is called. */
export class BlueGreenUpgrade {
  readonly blue: Group[];
  readonly green: Group[];
  private readonly finishOperation: () => void;
  private doomed: Group[];

  constructor(
    private readonly cloud: Cloud,
    private readonly pool: Pool,
  ) {
    this.doomed = this.blue = pool.groups;
    this.green = this.blue.map(twinOf);
    // The API promises no order, so the new groups are not always the last.
    pool.groups = [...this.green, ...this.blue];
    cloud.pools.maintain(pool, 'UPGRADE_NODES', Infinity);
    const operation = cloud.pools.operations.at(-1);
    this.finishOperation = () => operation?.finish?.();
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
    this.finishOperation();
  }

  private enter(phase: string): void {
    const blueInstanceGroupUrls = this.blue.map(groupUrl);
    const greenInstanceGroupUrls = this.green.map(groupUrl);
    this.pool.updateInfo = {
      blueGreenInfo: { phase, blueInstanceGroupUrls, greenInstanceGroupUrls },
    };
  }
}

function twinOf(group: Group): Group {
  const baseInstanceName = group.baseInstanceName.replace(/[^-]+$/, randomBytes(4).toString('hex'));
  const creationTimestamp = toTimestamp(Date.now());
  const name = `${baseInstanceName}-grp`;
  return { ...group, baseInstanceName, name, creationTimestamp, instances: [], errors: [] };
}
