// What `hand-back` does with a group's machines and pools, so that every pod keeps an autoscaler.
import type { AutoscalingSettings } from '../api/adoption-fields.js';
import { Annotation } from '../api/names.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import type { ExistingPool } from '../fleet/existing-pool.js';
import type { Group } from '../fleet/group.js';
import { phaseOf } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { givenBack } from '../inventory/unproven-mark.js';
import { withWhatItHad, type MarkedNode } from '../lifecycle/node-marks.js';
import type { Pod } from '../scheduling/pod.js';
import { adoptedPoolsOf } from './adopted-pools.js';
import { strandedPods } from './stranded-pods.js';

export interface PoolReturn {
  pool: ExistingPool;
  /** What the provider's autoscaler will have there. Unset: it stays off. */
  autoscaling?: AutoscalingSettings;
}

/**
 * An adopted pool gets the settings that it had. One that we made goes to the provider's autoscaler
 * too, which can then remove its nodes, so that no pod has to move.
 */
export function poolReturns(group: Group, pools: ExistingPool[]): PoolReturn[] {
  return pools.flatMap((pool) => {
    const adopted = adoptedPoolsOf(group.spec).find(({ name }) => name === pool.name);
    if (adopted) return { pool, autoscaling: pool.autoscaling ?? adopted.autoscaling };
    if (!pool.isOwn || pool.nodes.length === 0) return [];
    const totalMaxNodeCount = Math.max(group.spec.maxNodes, pool.nodes.length);
    return { pool, autoscaling: pool.autoscaling ?? { totalMaxNodeCount } };
  });
}

/** The pods that only this group could add a node for. */
export function strandedByHandBack(
  group: Group,
  pools: ExistingPool[],
  world: World,
  idlePods: Pod[] = [],
): Pod[] {
  const returned = poolReturns(group, pools).flatMap(({ pool, autoscaling }) =>
    autoscaling ? pool : [],
  );
  const groups = world.fleet.groups.filter(({ key }) => key !== group.key);
  const after = { groups, pools: [...returned, ...pools.filter((pool) => pool.autoscaling)] };
  return strandedPods(world, idlePods, { groups: [group], pools: [] }, after);
}

/** Whether its machine is being bought or removed, which only a worker can see through. */
export function isUnderWay(record: VpsieNode): boolean {
  const { metadata, spec, status } = record;
  if (isHandedBack(record) || status?.deletedAt) return false;
  if (phaseOf(record) === 'Failed') return Boolean(status?.hostname) && !status?.unproven;
  // A record that `adopt` has just written names a machine that runs already.
  if (!status?.phase && spec.nodeName) return false;
  return phaseOf(record) !== 'Ready' || metadata.deletionTimestamp !== undefined;
}

/** Deleting such a record keeps its machine, and takes the group's labels and taints off its Node. */
export function markedForHandBack(record: VpsieNode): VpsieNode {
  const annotations = { ...record.metadata.annotations, [Annotation.handedBack]: 'true' };
  return {
    ...record,
    metadata: { ...record.metadata, annotations },
    spec: { ...record.spec, deletionPolicy: 'Retain' },
  };
}

export function isHandedBack({ metadata }: VpsieNode): boolean {
  return metadata.annotations?.[Annotation.handedBack] === 'true';
}

/** The Node with the labels and taints that it had before it was in a group. */
export function handedBack(node: MarkedNode, recordKey: string): MarkedNode {
  return withWhatItHad(givenBack(node, recordKey), node);
}
