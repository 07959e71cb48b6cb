// Planning for requests takes time, which pending pods must not be kept waiting for.
import { sortBy, sumOf } from '../collections.js';
import { SECOND } from '../time.js';
import type { Request } from './request.js';
import { MOST_PODS } from './resource.js';

/** The work that a request takes, however few pods it has, counted in pods. */
const WORK_OF_A_REQUEST = 20;
/** One plan does this much for new requests, and as much again for those that were refused before. */
const MOST_WORK = MOST_PODS + WORK_OF_A_REQUEST;
const TURN = 15 * SECOND;

/**
 * The waiting requests that this plan looks at, oldest first. If too many have been refused, they
 * take turns, so that requests which can never fit keep no other from being looked at.
 */
export function dueForPlanning(waiting: Request[], now: number): Request[] {
  const inOrder = sortBy(waiting, ['createdAt', 'key']);
  const [fresh = []] = inBatches(inOrder.filter(({ wasRefused }) => !wasRefused));
  const batches = inBatches(inOrder.filter(({ wasRefused }) => wasRefused));
  const due = new Set([...fresh, ...(batches[Math.floor(now / TURN) % batches.length] ?? [])]);
  return inOrder.filter((request) => due.has(request));
}

function inBatches(requests: Request[]): Request[][] {
  const workOf = ({ podSets }: Request): number =>
    WORK_OF_A_REQUEST + sumOf(podSets, ({ count }) => count);
  const batches: Request[][] = [];
  let work = Infinity;
  for (const request of requests) {
    if (work + workOf(request) > MOST_WORK) {
      batches.push([]);
      work = 0;
    }
    batches.at(-1)!.push(request);
    work += workOf(request);
  }
  return batches;
}
