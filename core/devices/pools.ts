// Which of the published devices the scheduler would allocate.
import { ensure, groupBy, memoized, sortBy } from '../collections.js';
import type { Device, ResourceSlice } from './objects.js';

export interface Pool {
  driver: string;
  /** Those of its highest generation. */
  slices: ResourceSlice[];
  /** All its slices are there, and no two devices share a name. Any other pool is not used. */
  isComplete: boolean;
}

interface Pools {
  /** The pools whose devices are in one node, by its name. */
  byNode: Map<string | undefined, Pool[]>;
  /** The pools whose devices are reached over the network. */
  network: Pool[];
}

export const poolsOf = memoized((all: ResourceSlice[]): Pools => {
  const byName = groupBy(sortBy(all, ['pool', 'name']), ({ pool }) => pool);
  const pools = [...byName.values()].map(toPool);
  const byNode = new Map<string | undefined, Pool[]>();
  for (const pool of pools) {
    for (const [name, slices] of groupBy(pool.slices, ({ nodeName }) => nodeName)) {
      ensure(byNode, name, () => []).push({ ...pool, slices });
    }
  }
  return { byNode, network: byNode.get(undefined) ?? [] };
});

/** The node's pools, less those of a driver that has yet to complete one. */
export function publishedOn(all: ResourceSlice[], nodeName: string): Pool[] {
  const pools = poolsOf(all).byNode.get(nodeName) ?? [];
  const unfinished = pools.filter(({ isComplete }) => !isComplete).map(({ driver }) => driver);
  return pools.filter(({ driver }) => !unfinished.includes(driver));
}

export function devicesOf(pools: Pool[]): Device[] {
  return pools.flatMap(({ slices }) => slices.flatMap(({ devices }) => devices));
}

function toPool(all: ResourceSlice[]): Pool {
  const highest = Math.max(...all.map(({ generation }) => generation));
  const slices = all.filter(({ generation }) => generation === highest);
  const ids = slices.flatMap(({ devices }) => devices.map(({ id }) => id));
  const { driver, sliceCount } = slices[0]!;
  const isComplete = slices.length === sliceCount && new Set(ids).size === ids.length;
  return { driver, slices, isComplete };
}
