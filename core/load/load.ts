// A load, whatever it was read from, and its limits.
import { sortBy, sumOf } from '../collections.js';
import { UserError } from '../errors.js';
import type { Document } from '../manifests/document.js';
import type { Workload } from '../manifests/scenario.js';
import { HOUR } from '../time.js';

export const DAY = 24 * HOUR;
export const MAX_DAYS = 366;
export const MAX_ROWS = 1_000_000;
const MAX_PODS = 200_000;

/** From `t` on, in seconds from the start, the workload with this key has this many replicas. */
export interface Step {
  t: number;
  workload: string;
  replicas: number;
}

export type KnownWorkload = Pick<Workload, 'key' | 'kind' | 'replicas'>;

export interface Load {
  /** When it began, if it has dates. */
  start?: number;
  /** The workloads that it adds to the manifests. */
  documents: Document[];
  /** Matches its names with the workloads. The notes say what was assumed or left out. */
  stepsFor(workloads: KnownWorkload[]): { steps: Step[]; notes: string[] };
}

/** The order of the source's rows must not change a run. */
export function inOrder<T extends Step>(steps: T[]): T[] {
  return sortBy(steps, ['t', 'workload']);
}

/** The steps must be in order. `placeOf` says where one came from. */
export function refuseTooManyPods<T extends Step>(
  steps: T[],
  workloads: KnownWorkload[],
  placeOf: (step: T) => string,
): void {
  const current = new Map(workloads.map(({ key, replicas }) => [key, replicas]));
  let total = sumOf(workloads, ({ replicas }) => replicas);
  let lastRise: T | undefined;
  steps.forEach((step, index) => {
    const change = step.replicas - (current.get(step.workload) ?? 0);
    current.set(step.workload, step.replicas);
    total += change;
    if (change > 0) lastRise = step;
    // The steps of one moment take effect together.
    if (total <= MAX_PODS || steps[index + 1]?.t === step.t) return;
    throw new UserError(
      `${placeOf(lastRise ?? step)}: this makes ${withCommas(total)} pods at once, and the limit is ${withCommas(MAX_PODS)}`,
    );
  });
}

export function withCommas(count: number): string {
  return count.toLocaleString('en');
}

/** `a, b, c and 4 more` */
export function someOf(names: string[]): string {
  const shown = names.slice(0, 3).join(', ');
  return names.length > 3 ? `${shown} and ${withCommas(names.length - 3)} more` : shown;
}
