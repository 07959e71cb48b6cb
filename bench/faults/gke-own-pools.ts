// A run on GKE in which the group names no pools, and so creates and deletes its own.
import { Label } from '../../core/api/names.js';
import { groupBy } from '../../core/collections.js';
import { SECOND } from '../../core/time.js';
import type { Pool } from '../../sandbox/gke/model.js';
import type { GkeSimulator } from '../../sandbox/gke/simulator.js';
import type { FaultyCloud, PoolChecks } from './cloud.js';

interface OwnPools extends Pick<FaultyCloud, 'sizes' | 'faults'> {
  pools: PoolChecks;
  /** A pool of ours of that type that has a machine, where a person might add one more. */
  busyPoolOf(type: string): string | undefined;
}

const OPERATION = 1.5 * SECOND;

export function withOwnPools(
  gke: GkeSimulator,
  types: readonly [string, string],
  zones: string[],
): OwnPools {
  const { project, clusterName: cluster, switches, books } = gke;
  switches.operationMs = OPERATION;
  // The group may buy in this zone too, and must learn that it cannot.
  const [unsold = ''] = gke.zones.filter((zone) => !zones.includes(zone));
  switches.unsold = types.map((name) => ({ name, zone: unsold }));
  addLookAlikes(gke, types[0], zones);
  const theirs = new Set(gke.cluster.pools);
  const ours = (): Pool[] => gke.cluster.pools.filter((pool) => !theirs.has(pool));
  const hasMachine = ({ groups }: Pool): boolean => groups.some((one) => one.instances.length > 0);
  const heldStranger = ({ settings }: Pool): boolean =>
    books.creates.some(({ pool, by }) => pool === settings.name && by === 'someone else');
  const specFor = (type: string, diskSizeGb: number): object => ({
    gke: { project, cluster, poolTemplate: { diskSizeGb }, deleteEmptyPoolsAfter: '3s' },
    requirements: [{ key: Label.instanceType, operator: 'In', values: [type] }],
  });
  return {
    sizes: [specFor(types[0], 50), specFor(types[1], 60)],
    busyPoolOf: (type) =>
      ours().find((pool) => pool.settings.config.machineType === type && hasMachine(pool))?.settings
        .name,
    faults: {
      'a busy cluster'() {
        for (const route of ['createPool', 'deletePool'] as const)
          gke.failNext(route, 'busy', { times: 2 });
      },
    },
    pools: {
      violations: () =>
        gke.cloud.pools.deletions.flatMap(({ pool, instances }) => {
          const { name } = pool.settings;
          if (theirs.has(pool)) return `the pool ${name} is someone else's, and was deleted`;
          return instances.length > 0
            ? `the pool ${name} was deleted with ${instances.join(', ')}`
            : [];
        }),
      problems(hasGroup) {
        // A group that goes leaves behind a pool in which a person has a machine.
        const kept = ours().filter((pool) => hasGroup || !heldStranger(pool));
        const alike = groupBy(
          kept.filter((pool) => !heldStranger(pool)),
          ({ settings }) => settings.config.machineType,
        );
        return [
          ...kept.flatMap((pool) =>
            hasMachine(pool) ? [] : `an empty pool is kept: ${pool.settings.name}`,
          ),
          ...[...alike].flatMap(([type, { length }]) =>
            length > 1 ? `${length} pools of ${type}` : [],
          ),
        ];
      },
    },
  };
}

/** Empty pools that only their marks tell from ours: a person's, and another installation's. */
function addLookAlikes(gke: GkeSimulator, machineType: string, locations: string[]): void {
  const resourceLabels = { 'created-by': 'vpsie-autoscaler' };
  const [persons, foreign] = [`${machineType}-0a1b2c`, `${machineType}-3d4e5f`];
  const metadata = { 'vpsie-autoscaler-owner': `another-cluster/default/web/${foreign}` };
  gke.addPool({ name: persons, locations, config: { machineType, resourceLabels } });
  gke.addPool({ name: foreign, locations, config: { machineType, resourceLabels, metadata } });
}
