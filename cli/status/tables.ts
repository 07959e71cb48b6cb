import { describeRoom } from '../../core/demand/forecast/room.js';
import { groupBy } from '../../core/collections.js';
import type { Overview } from '../../core/groups/overview.js';
import { nameFromKey } from '../../core/api/names.js';
import { PHASES } from '../../core/api/phases.js';
import { HOUR, MINUTE, SECOND } from '../../core/time.js';
import { counted, money, type Palette } from '../print.js';
import { table } from '../table.js';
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
};

/** Problems come last, so that a long list of machines does not push them off the screen. */
export function toTables(overview: Overview, now: number): string {
  const sections = [
    machines(overview, now),
    unmanagedTable(overview.unmanaged),
    groups(overview),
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

function machines(overview: Overview, now: number): string {
  const rows = overview.machines.map((machine) => ({
    GROUP: machine.nodeGroup,
    MACHINE: nameFromKey(machine.name).name,
    NODE: machine.node ?? '-',
    SIZE: machine.zone ? `${machine.offering}@${machine.zone}` : machine.offering,
    PHASE: machine.phase,
    AGE: age(now - Date.parse(machine.createdAt)),
    MONTHLY: money(machine.monthlyPrice),
    WHY: machine.code === machine.phase ? machine.reason : `${machine.code}: ${machine.reason}`,
  }));
  return table('Machines:', rows);
}

function blockers(overview: Overview): string {
  const rows = overview.groups.flatMap(({ name, state, blockers }) => [
    ...(state === 'Deleting' ? [{ GROUP: name, WHY: whyNotDeleted(name, overview) }] : []),
    ...blockers.map(({ code, reason }) => ({ GROUP: name, WHY: `${code}: ${reason}` })),
  ]);
  return table('Blockers:', rows);
}

function whyNotDeleted(group: string, { machines }: Overview): string {
  const left = machines.filter(({ nodeGroup }) => nodeGroup === group).length;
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

function summary({ groups, machines, monthlyCost, stopped, unmanaged }: Overview): string {
  const byPhase = groupBy(machines, ({ phase }) => phase);
  const phases = PHASES.filter((phase) => byPhase.has(phase))
    .map((phase) => `${byPhase.get(phase)?.length} ${phase}`)
    .join(', ');
  const fleet = `${counted(machines.length, 'machine')}${phases && ` (${phases})`}`;
  return [
    `${counted(groups.length, 'group')}, ${fleet}, ${money(monthlyCost)} a month.`,
    unmanagedSummary(unmanaged),
    groups.some(({ state }) => state === 'Unseen') &&
      'No worker has looked at an Unseen group yet. If that lasts: vpsie-autoscaler doctor',
    stopped && 'The stop switch is set. To clear it: vpsie-autoscaler resume --all',
  ]
    .filter(Boolean)
    .join('\n');
}

/** One unit, as in kubectl's AGE. */
function age(ms: number): string {
  const units = { d: 24 * HOUR, h: HOUR, m: MINUTE };
  const [unit, length] = Object.entries(units).find(([, one]) => ms >= 2 * one) ?? ['s', SECOND];
  return `${Math.max(0, Math.floor(ms / length))}${unit}`;
}
