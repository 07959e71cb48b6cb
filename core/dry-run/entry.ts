// A dry run may write nothing to the cluster, so its record is in its log, one entry to a line.
import { z } from 'zod';
import { priceSource } from '../api/price-fields.js';
import { isSameJson } from '../json.js';

const byOffering = z.record(z.string(), z.number());

/** The lower bound, in 1973, refuses a time that a log pipeline has rewritten as seconds. */
const epochMilliseconds = z.number().min(1e11).max(8.64e15);

const side = z.object({
  nodes: z.number(),
  monthlyCost: z.number(),
  /** Since the worker started, so that the total outlasts the lines that a log drops. */
  cost: z.number(),
  add: byOffering,
  remove: byOffering,
});

export const entry = z.object({
  startedAt: epochMilliseconds,
  at: epochMilliseconds,
  pendingPods: z.number(),
  /** The nodes that neither side's cost includes. */
  unpriced: z.array(z.string()),
  prices: z.array(priceSource).optional(),
  /** The cluster as it is, with what has come and gone since the last look. */
  actual: side,
  /** The cluster with our plan carried out. */
  planned: side,
});

export type Side = z.infer<typeof side>;
export type Entry = z.infer<typeof entry>;

/** Whether it says more than that time has passed. */
export function isNews(next: Entry, last: Entry | undefined): boolean {
  const state = ({ actual, planned, unpriced }: Entry): unknown[] => [
    [actual.nodes, actual.monthlyCost, unpriced],
    [planned.nodes, planned.monthlyCost, planned.add, planned.remove],
  ];
  const hasHappened = Object.keys({ ...next.actual.add, ...next.actual.remove }).length > 0;
  return !last || hasHappened || !isSameJson(state(next), state(last));
}
