import { describeRoom } from '../../core/demand/forecast/room.js';
import { groupBy } from '../../core/collections.js';
import { describePrices } from '../../core/fleet/price-sources.js';
import type { Overview } from '../../core/groups/overview.js';
import { NO_WORKER } from '../../core/groups/worker-state.js';
import { PHASES } from '../../core/api/phases.js';
import { counted } from '../../core/text.js';
import { money, type Palette } from '../print.js';
import { table } from '../table.js';
import { failuresTable, machinesTable, shownPhase } from './machines.js';
import { unmanagedSummary, unmanagedTable } from './unmanaged-table.js';

export const PALETTE: Palette = {
  Ready: 'green',
  Scaling: 'yellow',
  Paused: 'yellow',
  Unseen: 'yellow',
  Terminating: 'yellow',
  Deleting: 'yellow',
  Stopped: 'red',
  Error: 'red',
  Failed: 'red',
  NotReady: 'red',
};

/** Problems come last, so that a long list of machines does not push them off the screen. */
export function toTables(overview: Overview, now: number): string {
  const sections = [
    machinesTable(overview, now),
    unmanagedTable(overview.unmanaged),
    failuresTable(overview, now),
    groups(overview),
    describePrices(overview.prices),
    schedules(overview),
    forecasts(overview),
    blockers(overview),
    pendingPods(overview),
    questions(overview),
    summary(overview),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function groups(overview: Overview): string {
  const rows = overview.groups.map((group) => ({
    GROUP: group.name,
    STATE: group.state,
    READY: `${group.readyNodes}/${group.desiredNodes}`,
    BOUNDS: `${group.minNodes}..${group.maxNodes}`,
    PINNED: group.replicas ?? '-',
    MONTHLY: money(group.monthlyCost),
  }));
  return table('Groups:', rows);
}

function schedules(overview: Overview): string {
  const rows = overview.groups.flatMap(({ name, schedules = [] }) =>
    schedules.map(({ schedule, message }) => ({ GROUP: name, SCHEDULE: schedule, NOW: message })),
  );
  return table('Schedules:', rows);
}

function forecasts(overview: Overview): string {
  const rows = overview.groups.flatMap(({ name, forecastRoom }) =>
    forecastRoom ? { GROUP: name, NOW: describeRoom(forecastRoom) } : [],
  );
  return table('Forecasts:', rows);
}

function blockers(overview: Overview): string {
  const rows = overview.groups.flatMap(({ name, state, blockers }) => [
    ...(state === 'Deleting' ? [{ GROUP: name, WHY: whyNotDeleted(name, overview) }] : []),
    ...blockers.map(({ code, reason }) => ({ GROUP: name, WHY: `${code}: ${reason}` })),
  ]);
  return table('Blockers:', rows);
}

function whyNotDeleted(group: string, { machines }: Overview): string {
  const left = machines.filter(({ nodeGroup, gone }) => nodeGroup === group && !gone).length;
  return left > 0
    ? `Deleting: It waits for ${counted(left, 'machine')} to go. For why, see Machines above`
    : 'Deleting: It waits for its finalizers. If that lasts: vpsie-autoscaler doctor';
}

function pendingPods({ pendingPods: all }: Overview): string {
  const rows = [...groupBy(all, ({ reason }) => reason)].map(([reason, [first, ...others]]) => ({
    POD: `${first?.pod}${others.length > 0 ? ` and ${others.length} more` : ''}`,
    WHY: reason ?? `Waiting. For more: vpsie-autoscaler explain pod/${first?.pod}`,
  }));
  return table(`${counted(all.length, 'pending pod')}:`, rows);
}

/** Each command has a line to itself, so that it can be copied whole. */
function questions({ questions: all }: Overview): string {
  const lines = all.flatMap(({ machine, question, answers }) => [
    `  ${machine}: ${question}`,
    ...answers.flatMap(({ meaning, command }) => [`    # ${meaning}`, `    ${command}`]),
  ]);
  return all.length > 0 ? [`${counted(all.length, 'question')}:`, ...lines].join('\n') : '';
}

function summary({
  groups,
  monthlyCost,
  stopped,
  worker,
  unmanaged,
  ...overview
}: Overview): string {
  const machines = overview.machines.filter(({ gone }) => !gone);
  const byPhase = groupBy(machines, shownPhase);
  const phases = [...PHASES, 'NotReady']
    .filter((phase) => byPhase.has(phase))
    .map((phase) => `${byPhase.get(phase)?.length} ${phase}`)
    .join(', ');
  const fleet = `${counted(machines.length, 'machine')}${phases && ` (${phases})`}`;
  return [
    `${counted(groups.length, 'group')}, ${fleet}, ${money(monthlyCost)} a month.`,
    unmanagedSummary(unmanaged),
    worker !== 'Down' &&
      groups.some(({ state }) => state === 'Unseen') &&
      'No worker has looked at an Unseen group yet. If that lasts: vpsie-autoscaler doctor',
    worker === 'Down' && NO_WORKER,
    stopped && 'The stop switch is set. To clear it: vpsie-autoscaler resume --all',
  ]
    .filter(Boolean)
    .join('\n');
}
