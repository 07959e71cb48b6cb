// A group's count of pods in each step of time. It is written only when the count changes.
import type { History, Series } from '../../api/forecast-fields.js';
import { evenSample, sortBy, sumOf } from '../../collections.js';
import type { Pod } from '../../scheduling/pod.js';
import { MIB } from '../../scheduling/quantity.js';
import { SECOND, toTimestamp } from '../../time.js';

/** With steps of ten minutes this is 15 days, which shows a day of the week twice before. */
const MOST_STEPS = 2160;
const SAMPLE_SIZE = 8;
/** The shapes are those of the newest pods, so that they follow what is growing. */
const NEWEST_SHARE = 1 / 3;

/** The counts up to and including the step that began at `stepStart`. */
export function countsUntil(
  { podCounts, changedAt, stepSeconds }: Series,
  stepStart: number,
): number[] {
  const counts = podCounts.split(' ', MOST_STEPS).flatMap((run) => {
    if (!run.includes('x')) return Number(run) || 0;
    const [count, steps = 1] = run.split('x').map(Number);
    return repeated(count || 0, steps);
  });
  const flatSteps = (stepStart - Date.parse(changedAt)) / (stepSeconds * SECOND);
  return [...counts, ...repeated(counts.at(-1) ?? 0, flatSteps)].slice(-MOST_STEPS);
}

/** The most pods that the history has counted, and the mean requests of one. */
export function peakOf(
  history: History | undefined,
  now: number,
): (History['shapes'][number] & { pods: number }) | undefined {
  if (!history || history.shapes.length === 0) return undefined;
  const { shapes } = history;
  return {
    pods: Math.max(...countsUntil(history, stepStartAt(history, now))),
    millicores: sumOf(shapes, ({ millicores }) => millicores) / shapes.length,
    memoryMiB: sumOf(shapes, ({ memoryMiB }) => memoryMiB) / shapes.length,
  };
}

export function lastCount({ podCounts }: Series): number {
  return parseInt(podCounts.slice(podCounts.lastIndexOf(' ') + 1));
}

/** Steps are counted from the group's first pod, so that groups are not all written at one moment. */
export function stepStartAt({ changedAt, stepSeconds }: Series, now: number): number {
  const start = Date.parse(changedAt);
  return Math.max(start, now - ((now - start) % (stepSeconds * SECOND)));
}

/** The history with these pods as the count of the present step, unless that has one already. */
export function recorded(
  old: History | undefined,
  pods: Pod[],
  { now, stepMs }: { now: number; stepMs: number },
): History {
  const series = withCount(old, pods.length, { now, stepMs, mostSteps: MOST_STEPS });
  if (old && series === old) return old;
  // A group's first pods are growth too, so its history begins with a step that had none.
  const podCounts = old ? series.podCounts : `0 ${series.podCounts}`;
  return { ...series, podCounts, shapes: pods.length > 0 ? sampleOf(pods) : (old?.shapes ?? []) };
}

/** Returns `old` itself if the count is the same, or if the present step has one already. */
export function withCount(
  old: Series | undefined,
  count: number,
  { now, stepMs, mostSteps }: { now: number; stepMs: number; mostSteps: number },
): Series {
  const known = old?.stepSeconds === stepMs / SECOND ? old : undefined;
  const stepStart = known ? stepStartAt(known, now) : now;
  const isKnown =
    known && (lastCount(known) === count || Date.parse(known.changedAt) === stepStart);
  if (isKnown) return known;
  const earlier = known ? countsUntil(known, stepStart).slice(-mostSteps, -1) : [];
  return {
    stepSeconds: stepMs / SECOND,
    changedAt: toTimestamp(stepStart),
    podCounts: toRuns([...earlier, count]),
  };
}

function repeated(count: number, steps: number): number[] {
  return Array<number>(Math.min(Math.max(Math.floor(steps) || 0, 0), MOST_STEPS)).fill(count);
}

function toRuns(counts: number[]): string {
  const runs: { count: number; steps: number }[] = [];
  for (const count of counts) {
    const last = runs.at(-1);
    if (last?.count === count) last.steps++;
    else runs.push({ count, steps: 1 });
  }
  return runs.map(({ count, steps }) => (steps > 1 ? `${count}x${steps}` : count)).join(' ');
}

function sampleOf(pods: Pod[]): History['shapes'] {
  const newest = sortBy(pods, ['createdAt', 'key']).slice(-Math.ceil(pods.length * NEWEST_SHARE));
  const shapes = newest.map(({ shape: { requests } }) => ({
    millicores: Math.ceil(requests.cpu ?? 0),
    memoryMiB: Math.ceil((requests.memory ?? 0) / MIB),
  }));
  return evenSample(sortBy(shapes, ['millicores', 'memoryMiB']), SAMPLE_SIZE);
}
