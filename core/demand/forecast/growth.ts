// How many pods a group will gain in the step that has just begun, from its counts in the earlier ones.
import type { Room } from '../../api/forecast-fields.js';
import { maxBy, sumOf } from '../../collections.js';
import type { ForecastSettings } from './settings.js';

export type Growth = Omit<Room, 'monthlyCost'>;

/** Each method sees only the steps before `at`. `gains[n]` is how many pods step `n` added. */
type Method = (gains: number[], at: number, settings: ForecastSettings) => number;

/** Each pod of the room is planned for in every decision. */
export const MOST_ROOM = 1000;
const TREND_STEPS = 3;
const BURST_STEPS = 36;
export const SCORED_STEPS = 144;
/** A method is not judged by fewer forecasts than this. */
const FEWEST_SCORED = 4;
/** These ask for growth on several days or in several steps in a row, so they are used until they score badly. */
const BELIEVED_AT_FIRST: Room['method'][] = ['Pattern', 'Trend'];

const METHODS: Record<Room['method'], Method> = {
  /** The next step counts too, so that machines are Ready when it begins. */
  Pattern: (gains, at, settings) =>
    usualAt(at, settings, (then) => Math.max(gains[then]!, gains[then + 1]!)),

  /** Growth in each of the last steps is expected to go on. A burst in one of them is left out. */
  Trend(gains, at) {
    const latest = lastOf(gains, at, TREND_STEPS);
    return latest.includes(0) ? 0 : quantile(latest, 0.5);
  },

  /** Growth that comes often, though at no set time. */
  Bursts: (gains, at, { burstQuantile }) => quantile(lastOf(gains, at, BURST_STEPS), burstQuantile),

  /** Pods that have just come are followed by as many more. It is used with short steps. */
  Rise: (gains, at) => gains[at - 1] ?? 0,
};

/** What this time of day has brought on most days. It takes two days, so one spike is no pattern. */
function usualAt(
  at: number,
  { stepsADay }: ForecastSettings,
  gainAt: (then: number) => number,
): number {
  const daysAgo = (days: number): number[] => {
    const then = at - Math.round(days * stepsADay);
    return then < 0 ? [] : [gainAt(then)];
  };
  const days = [1, 2, 3, 4, 5, 6, 7].flatMap(daysAgo);
  const daily = days.length < 2 ? 0 : quantile(days, 0.5);
  const weeks = [7, 14].flatMap(daysAgo);
  if (weeks.length < 2) return daily;
  return Math.min(Math.max(daily, Math.min(...weeks)), Math.max(...weeks));
}

/**
 * The most pods that the pattern expects the group to have by the end of the next step. It starts
 * from the step before this one, since pods that come late in a step may be counted in either.
 */
export function patternPeak(counts: number[], settings: ForecastSettings): number {
  const gains = gainsOf(counts);
  const around = (then: number): number =>
    sumOf(gains.slice(Math.max(then - 1, 0), then + 2), Number);
  return (counts.at(-2) ?? 0) + usualAt(counts.length - 1, settings, around);
}

export interface Expectation {
  /** The room to hold now, if any. */
  growth?: Growth;
  /** The share of the group's pods that such room has come to over the scored steps. */
  heldShare: number;
}

/** The last count is that of the step that has just begun. */
export function expectedGrowth(counts: number[], settings: ForecastSettings): Expectation {
  const gains = gainsOf(counts);
  const steps = [...counts.keys()].slice(-SCORED_STEPS);
  const trusted = settings.methods.flatMap((method) => {
    const forecasts = steps.map((at) => METHODS[method](gains, at, settings));
    const used = usedShare(forecasts, outcomesOf(method, gains.slice(steps[0])));
    const score = used ?? (BELIEVED_AT_FIRST.includes(method) ? 1 : 0);
    return score < settings.leastUsed ? [] : { method, forecasts, used };
  });
  const best = maxBy(trusted, ({ forecasts }) => forecasts.at(-1)!);
  if (!best) return { heldShare: 0 };
  const asked = sumOf([...steps.keys()], (at) =>
    Math.max(...trusted.map(({ forecasts }) => forecasts[at]!)),
  );
  if (asked === 0) return { heldShare: 0 };
  // The limit is for a whole day, so a history that is shorter counts as a day at its mean.
  const total = (sumOf(steps, (at) => counts[at]!) / steps.length) * SCORED_STEPS;
  const affordable = (total * settings.mostShare) / asked;
  const gain = best.forecasts.at(-1)!;
  // Only the limit is rounded down, since a slow climb would otherwise get no room at all.
  const wanted = Math.round(gain * settings.shareOfStep);
  const pods = Math.min(wanted, Math.floor(gain * affordable), MOST_ROOM);
  const share = Math.min(settings.shareOfStep, affordable);
  const usedPercent = best.used === undefined ? undefined : Math.round(best.used * 100);
  return {
    growth: pods > 0 ? { pods, method: best.method, usedPercent } : undefined,
    heldShare: total > 0 ? (asked * share) / total : 0,
  };
}

/** In how many steps a forecast could next change, if the count stays as it is. */
export function stepsUntilChange(counts: number[], settings: ForecastSettings): number {
  if (gainsOf(counts.slice(-BURST_STEPS - 1)).some(Boolean)) return 1;
  const ahead = Math.min(Math.ceil(7 * settings.stepsADay), counts.length);
  const gains = [...gainsOf(counts), ...Array<number>(ahead).fill(0)];
  for (let steps = 0; steps < ahead; steps++) {
    if (METHODS.Pattern(gains, counts.length - 1 + steps, settings) > 0) return Math.max(steps, 1);
  }
  return Infinity;
}

/** A load that has grown only once lately gives no reason to count its pods more often. */
export function growsOften(counts: number[]): boolean {
  return gainsOf(counts.slice(-BURST_STEPS - 1)).filter(Boolean).length >= TREND_STEPS;
}

function gainsOf(counts: number[]): number[] {
  return counts.slice(1).map((count, at) => Math.max(count - counts[at]!, 0));
}

/** Steps from before the history count as having added nothing. */
function lastOf(gains: number[], at: number, steps: number): number[] {
  const known = gains.slice(Math.max(at - steps, 0), at);
  return known.concat(Array<number>(steps - known.length).fill(0));
}

function quantile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.floor(share * (values.length - 1))]!;
}

/** The growth that each step's forecast is judged by. A pattern's is for that step or the next. */
function outcomesOf(method: Room['method'], gains: number[]): number[] {
  if (method !== 'Pattern') return gains;
  return gains.slice(1).map((next, at) => Math.max(gains[at]!, next));
}

/** The latest forecasts have no outcome yet, and are left out. */
function usedShare(all: number[], outcomes: number[]): number | undefined {
  const forecasts = all.slice(0, outcomes.length);
  if (forecasts.filter(Boolean).length < FEWEST_SCORED) return undefined;
  const taken = sumOf([...forecasts.keys()], (at) => Math.min(forecasts[at]!, outcomes[at]!));
  return taken / sumOf(forecasts, Number);
}
