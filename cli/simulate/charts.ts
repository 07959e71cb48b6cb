// The runs' timelines as the columns that the page plots.
import { groupBy, sortBy, sumOf, tally } from '../../core/collections.js';
import type { Sample } from '../../simulator/meter.js';
import type { Run } from './output.js';

/** More colours or thinner bars than these could not be told apart. */
const MOST_SIZES = 8;
const MOST_BARS = 72;

/** Each value holds from its time to the next, and the last time is the end of the run. */
interface Charts {
  times: number[];
  bill: number[];
  floor: number[];
  /** A column for each of the sizes. */
  machines: number[][];
  waitingPods: number[];
  /** The middle of each bar, and its height. */
  barTimes: number[];
  evictions: number[];
}

export function chartsOf(runs: Run[]): { sizes: string[]; barSeconds: number; charts: Charts[] } {
  const { totals, timeline } = runs[0]!;
  const sampleSeconds = timeline[1]?.t ?? Math.max(totals.seconds, 1);
  const barSeconds =
    sampleSeconds * Math.max(Math.ceil(totals.seconds / sampleSeconds / MOST_BARS), 1);
  const sizes = sizesOf(runs);
  return {
    sizes: sizes.map((ids) => (ids.length === 1 ? ids[0]! : `${ids.length} others`)),
    barSeconds,
    charts: runs.map((run) => ({ ...linesOf(run, sizes), ...barsOf(run, barSeconds) })),
  };
}

/** The offerings that any run used, the most used first. The least used share the last entry. */
function sizesOf(runs: Run[]): string[][] {
  const use = new Map<string, number>();
  for (const { machines } of runs.flatMap(({ timeline }) => timeline)) {
    for (const [size, count] of Object.entries(machines)) tally(use, size, count);
  }
  const ids = sortBy(use.keys(), [(size) => -use.get(size)!]);
  const rest = ids.splice(MOST_SIZES - 1);
  return [...ids.map((id) => [id]), rest].filter(({ length }) => length > 0);
}

function linesOf(
  { timeline, totals }: Run,
  sizes: string[][],
): Omit<Charts, 'barTimes' | 'evictions'> {
  // An eviction in the run's last instant has a sample of its own, with no prices.
  const samples = timeline.filter(({ t }) => t < totals.seconds);
  const last = samples.at(-1);
  if (last) samples.push({ ...last, t: totals.seconds });
  const countOf = ({ machines }: Sample, ids: string[]): number =>
    sumOf(ids, (id) => machines[id] ?? 0);
  return {
    times: samples.map(({ t }) => t),
    bill: samples.map(({ bill }) => bill),
    floor: samples.map(({ floor }) => floor),
    machines: sizes.map((ids) => samples.map((sample) => countOf(sample, ids))),
    waitingPods: samples.map(({ waitingPods }) => waitingPods),
  };
}

function barsOf(
  { timeline, totals }: Run,
  barSeconds: number,
): Pick<Charts, 'barTimes' | 'evictions'> {
  const lastBar = Math.max(Math.ceil(totals.seconds / barSeconds) - 1, 0);
  const bars = [...groupBy(timeline, ({ t }) => Math.min(Math.floor(t / barSeconds), lastBar))];
  return {
    barTimes: bars.map(([index]) => Math.min((index + 0.5) * barSeconds, totals.seconds)),
    evictions: bars.map(([, samples]) => sumOf(samples, ({ evictions }) => evictions)),
  };
}
