// Buys for a packing case in the simulator, changes its replicas, and leaves it alone for a week.
import type { NodeGroupSpec } from '../../core/api/node-group.js';
import { sumOf } from '../../core/collections.js';
import { DAY } from '../../core/load/load.js';
import { HOUR, SECOND } from '../../core/time.js';
import type { SimulationEvent } from '../../simulator/events.js';
import { simulate } from '../../simulator/simulate.js';
import { scenarioOf, withGroupSpec } from '../changing-load/scenario.js';
import type { PlanningCase } from '../planning/cases.js';

/** These three are in seconds, as a load and the events have them. */
const CHANGE_AT = HOUR / SECOND;
const END = CHANGE_AT + (7 * DAY) / SECOND;
const LAST_DAY = END - DAY / SECOND;

interface Settled {
  monthlyCost: number;
  /** The machines that were bought for the first pods. */
  nodes: number;
  /** The machines that were launched after those. */
  replacements: number;
  removed: number;
  evictions: number;
  /** The pods that took the place of evicted ones, and had to wait for a node. */
  stranded: number;
  /** Whether nothing happened on the last day. */
  isAtRest: boolean;
}

/** The case with that share of each workload's replicas gone. */
export function shrunkBy(each: PlanningCase, share: number): PlanningCase {
  const manifests = each.manifests.map((manifest) => {
    const { spec } = manifest as { spec?: { replicas?: number } };
    if (spec?.replicas === undefined) return manifest;
    const replicas = spec.replicas - Math.round(spec.replicas * share);
    return { ...manifest, spec: { ...spec, replicas } };
  });
  return { ...each, manifests };
}

export function settle(
  before: PlanningCase,
  after: PlanningCase,
  spec: Partial<NodeGroupSpec> = {},
): Settled {
  const load = scenarioOf(after).workloads.flatMap(({ key, replicas }) =>
    [CHANGE_AT, END].map((t) => ({ t, workload: key, replicas })),
  );
  const events: SimulationEvent[] = [];
  const { totals, notes } = simulate(withGroupSpec(scenarioOf(before), spec), load, {
    bootMs: 90 * SECOND,
    seed: 1,
    onEvent: (event) => events.push(event),
  });
  if (notes.length > 0) throw new Error(`${before.name}: ${notes.join(' ')}`);

  const prices = new Map(before.sizes.map(({ id, monthlyPrice }) => [id, monthlyPrice]));
  const launches = events.filter((event) => event.type === 'launched');
  const deleted = new Set(
    events.flatMap((event) => (event.type === 'deleted' ? event.machine : [])),
  );
  const kept = launches.filter(({ machine }) => !deleted.has(machine));
  const placedAt = events.filter(({ type }) => type === 'bound')[firstPods(events) - 1]?.t ?? END;
  const nodes = launches.filter(({ t }) => t <= placedAt).length;
  return {
    monthlyCost: sumOf(kept, ({ offering }) => prices.get(offering)!),
    nodes,
    replacements: launches.length - nodes,
    removed: deleted.size,
    evictions: totals.evictions,
    stranded: countStranded(events),
    isAtRest: events.every(({ t }) => t < LAST_DAY),
  };
}

function firstPods(events: SimulationEvent[]): number {
  return events.filter(({ t, type }) => type === 'created' && t === 0).length;
}

/** The replicas never rise, so a pod that is created after the start replaces an evicted one. */
function countStranded(events: SimulationEvent[]): number {
  const waiting = new Map<string, number>();
  for (const event of events) {
    if (event.type === 'created' && event.t > 0) waiting.set(event.pod, event.t);
    if (event.type === 'bound' && waiting.get(event.pod) === event.t) waiting.delete(event.pod);
  }
  return waiting.size;
}
