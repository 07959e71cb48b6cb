// Keeps each group's `status.forecast` current. The planners read the room to hold from there.
import type { Forecast, History, Room } from '../../api/forecast-fields.js';
import { ensure, evenSample, groupBy, maxBy, memoized, sumOf } from '../../collections.js';
import { isOursToUpdate, type Group } from '../../fleet/group.js';
import { countsTowardSize, type Machine } from '../../fleet/machine.js';
import { toCents } from '../../fleet/offering.js';
import type { World } from '../../forecast/cluster-forecast.js';
import type { Pod } from '../../scheduling/pod.js';
import { givingWay } from './give-way.js';
import { podsByGroup } from './group-pods.js';
import {
  expectedGrowth,
  growsOften,
  patternPeak,
  stepsUntilChange,
  type Growth,
} from './growth.js';
import { countsUntil, lastCount, recorded, stepStartAt } from './history.js';
import { followRise, NO_RISE, type Rise } from './rise.js';
import { forecastSettings, type ForecastSettings } from './settings.js';

const CAUSES: Record<Room['method'], string> = {
  Pattern: 'pods came at this time on earlier days',
  Trend: 'the group keeps growing',
  Bursts: 'bursts have been frequent',
  Rise: 'its pods are on the rise',
};

interface Updated {
  forecast?: Forecast;
  /** When a step begins that could change the forecast. */
  recheckAt: number;
}

interface Outlook {
  growth?: Growth;
  patternPeak: number;
  stepsUntilChange: number;
  growsOften: boolean;
}

export interface Forecasted {
  world: World;
  recheckAt: number;
}

/**
 * The world with each group's forecast as it is to be now.
 *
 * @param stuck The workloads whose pending pods no machine could take.
 */
export function withForecasts(world: World, stuck: ReadonlySet<string> = new Set()): Forecasted {
  const { fleet, now } = world;
  const members = groupBy(fleet.machines.filter(countsTowardSize), ({ group }) => group);
  const podsIn = podsByGroup(world, stuck);
  const capped = givingWay(world);
  let recheckAt = Infinity;
  const groups = fleet.groups.map((group) => {
    if (!isOursToUpdate(group)) return group;
    const { key, status } = group;
    const updated = updateForecast(group, podsIn.get(key) ?? [], members.get(key) ?? [], now);
    const forecast = capped.groups.includes(group)
      ? withoutRoom(updated.forecast)
      : updated.forecast;
    recheckAt = Math.min(
      recheckAt,
      updated.recheckAt,
      forecast?.room ? capped.recheckAt : Infinity,
    );
    return { ...group, status: { ...status, forecast } };
  });
  return { world: { ...world, fleet: { ...fleet, groups } }, recheckAt };
}

/** What `status` and `explain` say of the room. */
export function describeRoom({ pods, method, monthlyCost, usedPercent }: Room): string {
  const room = `Room for ${pods} more pod${pods > 1 ? 's' : ''} is held, as ${CAUSES[method]}`;
  const score =
    usedPercent === undefined ? '' : ` Pods have lately used ${usedPercent}% of such room.`;
  return `${room}. While it is held, it costs ${monthlyCost.toFixed(2)} a month.${score}`;
}

function updateForecast(group: Group, pods: Pod[], machines: Machine[], now: number): Updated {
  const settings = forecastSettings(group, machines);
  const old = group.status.forecast;
  if (!settings || (!old && pods.length === 0)) return { recheckAt: Infinity };
  const { stepMs } = settings.history;
  const history = recorded(old?.history, pods, { now, stepMs });
  const stepStart = stepStartAt(history, now);
  const rise =
    settings.recent && outlookOf(history, stepStart, settings.history).growsOften
      ? followRise(old?.recent, pods.length, settings.recent, now)
      : NO_RISE;
  const outlook = outlookOf(history, stepStart, leftAfter(rise, settings.history));
  const counts = { history, ...(rise.recent && { recent: rise.recent }) };
  const growth = maxBy([stillToCome(outlook, pods.length), rise.growth], (one) => one?.pods ?? 0);
  const steps = lastCount(history) === pods.length ? outlook.stepsUntilChange : 1;
  const recheckAt = Math.min(stepStart + steps * stepMs, rise.recheckAt);
  // Only a pattern can say that pods will come to a group that has none.
  const isExpected = growth && !group.halted && (pods.length > 0 || growth.method === 'Pattern');
  if (!isExpected) return { forecast: counts, recheckAt };
  // The cost moves with every machine, which alone is not worth a write.
  const isSame =
    old?.history === history && old.room?.pods === growth.pods && old.room.method === growth.method;
  const room = isSame
    ? old.room
    : { ...growth, monthlyCost: costOf(growth, history, machines, group) };
  return { forecast: { ...counts, room }, recheckAt };
}

/** A pattern's pods come once, so no more room is bought for those that have come already. */
function stillToCome({ growth, patternPeak: peak }: Outlook, podCount: number): Growth | undefined {
  if (growth?.method !== 'Pattern') return growth;
  const pods = Math.min(growth.pods, peak - podCount);
  return pods > 0 ? { ...growth, pods } : undefined;
}

/** Room for a rise is the likeliest to be used, so it has the first call on the limit. */
function leftAfter({ heldShare }: Rise, settings: ForecastSettings): ForecastSettings {
  // Whole percentages keep the room from changing with every count.
  const taken = Math.round(heldShare * 100) / 100;
  return { ...settings, mostShare: Math.max(settings.mostShare - taken, 0) };
}

function withoutRoom(forecast: Forecast | undefined): Forecast | undefined {
  return forecast?.room ? { ...forecast, room: undefined } : forecast;
}

/** A simulation decides many times in one step. */
const outlooks = memoized<History, Map<string, Outlook>>(() => new Map());

function outlookOf(history: History, stepStart: number, settings: ForecastSettings): Outlook {
  return ensure(outlooks(history), JSON.stringify([stepStart, settings]), () => {
    const counts = countsUntil(history, stepStart);
    return {
      growth: expectedGrowth(counts, settings).growth,
      patternPeak: patternPeak(counts, settings),
      stepsUntilChange: stepsUntilChange(counts, settings),
      growsOften: growsOften(counts),
    };
  });
}

/** The room's share of the price of the group's machines, or of its sizes while it has none. */
function costOf({ pods }: Growth, history: History, machines: Machine[], group: Group): number {
  const sizes: Pick<Machine, 'cpu' | 'memoryMB' | 'monthlyPrice'>[] =
    machines.length > 0 ? machines : group.catalogue.filter(({ onlyIfNeeded }) => !onlyIfNeeded);
  const shapes = evenSample(history.shapes, pods);
  const share = Math.max(
    sumOf(shapes, ({ millicores }) => millicores / 1000) / sumOf(sizes, ({ cpu }) => cpu),
    sumOf(shapes, ({ memoryMiB }) => memoryMiB) / sumOf(sizes, ({ memoryMB }) => memoryMB),
  );
  const cost = share * sumOf(sizes, ({ monthlyPrice }) => monthlyPrice);
  return Number.isFinite(cost) ? toCents(cost) : 0;
}
