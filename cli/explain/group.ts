import { groupBy, sumOf } from '../../core/collections.js';
import { describeRoom } from '../../core/demand/forecast/room.js';
import { growthBlockers } from '../../core/explain/growth-blockers.js';
import { nodeBlockers } from '../../core/explain/node-blockers.js';
import { sizeBounds, type Group } from '../../core/fleet/group.js';
import { countsAgainstCaps, type Machine } from '../../core/fleet/machine.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { scheduleNotes } from '../../core/groups/schedule-status.js';
import { troublesOf } from '../../core/groups/status.js';
import { planRemovals } from '../../core/scale-down/plan-removals.js';
import type { Blocker, Verdict } from '../../core/scale-down/verdicts.js';
import { planPurchases, type PurchasePlan } from '../../core/scale-up/plan-purchases.js';
import { counted } from '../../core/text.js';
import { sizeName } from '../plan-output.js';
import { money } from '../print.js';
import { SIZES_UNKNOWN } from '../world-source.js';
import {
  describeKeepers,
  describeProblem,
  errorOf,
  listNames,
  nameOf,
  section,
  sentence,
  whyHeldUp,
  type Keeper,
} from './lines.js';

const STATE_WORDS: Record<string, string> = {
  serving: 'serving',
  arriving: 'on the way',
  unresolved: 'requested and not shown by the provider',
  leaving: 'leaving',
};

export function explainGroup(
  group: Group,
  world: World,
  options: { ignoreWaits: boolean },
): string {
  const { key, status, halted } = group;
  const machines = world.fleet.machines.filter(
    (one) => one.group === key && countsAgainstCaps(one),
  );
  const { verdicts } = planRemovals({ ...world, ...options });
  const growth = growthBlockers(group, world).map((one) =>
    one.reason.endsWith(SIZES_UNKNOWN) ? { ...one, code: 'Unknown' } : one,
  );
  // The caps say the same more exactly, and each node's blockers say why a resize is held up.
  const troubles = troublesOf(status, { without: ['AtMaxCapacity', 'ResizeBlocked'] }).filter(
    ({ reason }) => !growth.some((one) => one.reason.includes(reason)),
  );
  const plan = planPurchases(world);
  const isFree = growth.length === 0 && !errorOf(group);
  return [
    headline(group, machines),
    ...scheduleNotes([group]),
    ...(!halted && status.forecast?.room ? [describeRoom(status.forecast.room)] : []),
    ...section('The worker reports:', troubles.map(describeProblem)),
    ...section('Pending pods that no group buys a machine for:', refusals(plan)),
    ...section('What it is about to do:', [
      ...purchases(group, plan),
      ...removals(machines, verdicts),
    ]),
    ...section('What holds back its purchases:', growth.map(describeProblem)),
    ...(isFree ? ['Nothing keeps it from buying when pods need room.'] : []),
    ...section('What keeps its nodes:', describeKeepers(keepersOf(machines, verdicts, world))),
  ].join('\n');
}

function headline({ key, spec }: Group, machines: Machine[]): string {
  const { min, max } = sizeBounds(spec);
  const states = [...groupBy(machines, ({ state }) => state)]
    .map(([state, { length }]) => `${length} ${STATE_WORDS[state]}`)
    .join(', ');
  const cost = money(sumOf(machines, ({ monthlyPrice }) => monthlyPrice));
  const size = spec.replicas === undefined ? `may have ${min} to ${max}` : `is pinned at ${min}`;
  return `NodeGroup ${key} has ${counted(machines.length, 'machine')}${states && ` (${states})`}, at ${cost} a month, and ${size}.`;
}

function refusals({ unschedulable }: PurchasePlan): string[] {
  return [...groupBy(unschedulable, ({ code, reason }) => `(${code}): ${sentence(reason)}`)].map(
    ([why, same]) => `${listNames(same.map(({ pod }) => pod.key))} ${why}`,
  );
}

function purchases({ key }: Group, plan: PurchasePlan): string[] {
  const own = plan.launch.filter(({ group }) => group === key);
  return [...groupBy(own, ({ offering, reason }) => `${sizeName(offering)}\n${reason}`)].map(
    ([, same]) => {
      const { offering, reason } = same[0]!;
      const price = money(sumOf(same, (one) => one.offering.monthlyPrice));
      return `Buy ${same.length} of size ${sizeName(offering)}, at ${price} a month: ${sentence(reason)}`;
    },
  );
}

function removals(machines: Machine[], verdicts: Verdict[]): string[] {
  const byKey = new Map(verdicts.map((verdict) => [verdict.machine, verdict]));
  const whyOf = (machine: Machine): string => {
    const { key, state, retirement, failure } = machine;
    const verdict = byKey.get(key);
    const why = retirement ?? (verdict?.removable ? verdict : undefined);
    if (why) return `(${why.code}): ${sentence(why.reason)}`;
    return state === 'leaving' ? `(${failure?.code ?? 'Deleted'}).${whyHeldUp(machine)}` : '';
  };
  return [...groupBy(machines, whyOf)].flatMap(([why, same]) =>
    why ? `Remove ${listNames(same.map(nameOf))} ${why}` : [],
  );
}

/** Every blocker of the machines that stay. A verdict adds what only a whole plan can find. */
export function keepersOf(machines: Machine[], verdicts: Verdict[], world: World): Keeper[] {
  const keys = new Set(machines.map(({ key }) => key));
  const staying = verdicts.filter(({ machine, removable }) => !removable && keys.has(machine));
  const byKey = new Map(staying.map((verdict) => [verdict.machine, verdict]));
  const blockers = nodeBlockers(world, ({ key }) => byKey.has(key));
  return machines.flatMap((machine) => {
    const verdict = byKey.get(machine.key);
    if (!verdict) return [];
    const found = blockers.get(machine.key) ?? [];
    const isListed = found.some(({ code }) => code === verdict.code);
    const first = { code: verdict.code, reason: verdict.reason } as Blocker;
    return [...(isListed ? [] : [first]), ...found].map((blocker) => ({ ...blocker, machine }));
  });
}
