// What no plan can beat, for pods that ask only for CPU and memory on an empty cluster.
import { sumOf } from '../../core/collections.js';
import { simulateWorkloads, type World } from '../../core/forecast/cluster-forecast.js';
import { byPodClass } from '../../core/forecast/placement.js';
import { Packing, type Item } from '../../core/scale-up/packing/problem.js';
import { Relaxation } from '../../core/scale-up/packing/relaxation.js';
import { MIB } from '../../core/scheduling/quantity.js';

/**
 * Give each pod a value. If no machine can hold more than r times its price in value, every plan
 * costs at least the total value over r. The planner suggests the values; r comes from an exact
 * table that shares none of its code, so the bound holds even if the planner is wrong.
 */
export function lowerBound(world: World): number {
  const { simulation, purchaseOptions, pending } = simulateWorkloads(world);
  const inUnits = ([cpu = 0, memory = 0]: number[]): number[] => [cpu, Math.floor(memory / MIB)];
  const allowed = new Uint8Array(purchaseOptions.all.length).fill(1);
  const items = byPodClass(simulation, pending).map(([{ needs }, { length }], index) => {
    return { index, count: length, needs: inUnits(needs), allowed, rank: 0, limits: [] };
  });
  const bins = purchaseOptions.all.map(({ offering, emptyNode }, index) => {
    return { index, price: offering.monthlyPrice, capacity: inUnits(emptyNode.free), capUsage: [] };
  });
  const problem = { items, bins, caps: [], rules: 0 };
  const relaxation = new Relaxation(problem, Packing.empty(problem), { left: 2e7 });
  const values = relaxation.solve([]).values.map((value) => Math.max(0, value));
  const largest = [0, 1].map((slot) => Math.max(...bins.map(({ capacity }) => capacity[slot]!)));
  const mostIn = knapsackTable(items, values, largest);
  const ratio = Math.max(...bins.map(({ capacity, price }) => mostIn(capacity) / price));
  return sumOf(items, ({ index, count }) => values[index]! * count) / ratio;
}

/** The most value that fits in any capacity up to the largest, by dynamic programming. */
function knapsackTable(
  items: Item[],
  values: Float64Array,
  largest: number[],
): (capacity: number[]) => number {
  const steps = [0, 1].map((slot) => items.map(({ needs }) => needs[slot]!).reduce(divisor) || 1);
  const cells = (amounts: number[]): [number, number] => [
    Math.floor(amounts[0]! / steps[0]!),
    Math.floor(amounts[1]! / steps[1]!),
  ];
  const [rows, columns] = cells(largest);
  const table = new Float64Array((rows + 1) * (columns + 1));
  for (const { index, needs, count } of items) {
    // Batches of 1, 2, 4, ... can make up any count.
    for (let left = count, batch = 1; left > 0; left -= batch, batch = Math.min(2 * batch, left)) {
      const [down, across] = cells(needs.map((need) => need * batch));
      const back = down * (columns + 1) + across;
      const gain = values[index]! * batch;
      for (let row = rows; row >= down; row--) {
        const start = row * (columns + 1);
        for (let cell = start + columns; cell >= start + across; cell--) {
          if (table[cell - back]! + gain > table[cell]!) table[cell] = table[cell - back]! + gain;
        }
      }
    }
  }
  return (capacity) => table[cells(capacity)[0] * (columns + 1) + cells(capacity)[1]] ?? 0;
}

function divisor(first: number, second: number): number {
  return second === 0 ? first : divisor(second, first % second);
}
