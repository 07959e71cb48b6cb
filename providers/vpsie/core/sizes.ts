// VPSie does not say which add a worker came from, so a worker is told by its size alone.
import type { Node } from '../../../core/scheduling/node.js';

export interface Size {
  cpu: number;
  memoryMB: number;
}

/** Shared-CPU plans balloon memory, so a guest may see well below what was sold. */
const LEAST_VISIBLE_MEMORY = 0.7;
/** Rounding between MB and MiB can make a guest seem a little larger than it was sold. */
const MOST_VISIBLE_MEMORY = 1.05;

export function sizeKey({ cpu, memoryMB }: Size): string {
  return `${cpu}/${memoryMB}`;
}

export function capacityOf({ capacity }: Node): Size {
  return {
    cpu: Math.round((capacity.cpu ?? 0) / 1000),
    memoryMB: (capacity.memory ?? 0) / 2 ** 20,
  };
}

/** Whether nodes of these two sizes could be taken for each other. */
export function lookAlike(a: Size, b: Size): boolean {
  const ratio = Math.min(a.memoryMB, b.memoryMB) / Math.max(a.memoryMB, b.memoryMB);
  return a.cpu === b.cpu && ratio > LEAST_VISIBLE_MEMORY;
}

/** The size that a node of this capacity was most likely sold as: the smallest that holds it. */
export function soldSize<S extends Size>(capacity: Size, onSale: S[]): S | undefined {
  return onSale
    .filter((size) => size.cpu === capacity.cpu)
    .filter((size) => capacity.memoryMB <= size.memoryMB * MOST_VISIBLE_MEMORY)
    .sort((a, b) => a.memoryMB - b.memoryMB)[0];
}
