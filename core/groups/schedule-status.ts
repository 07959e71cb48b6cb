// What a group's schedules are doing, for people.
import { findCondition, type ConditionUpdate } from '../api/conditions.js';
import type { Schedule, ScheduleStatus } from '../api/schedule-fields.js';
import type { Group, ScheduleWindow } from '../fleet/group.js';
import { toTimestamp } from '../time.js';
import type { GroupOnSchedule } from './schedules.js';

export function scheduleStatusOf(group: GroupOnSchedule): ScheduleStatus[] | undefined {
  return group.scheduled?.windows.map((window) => ({
    schedule: window.entry.schedule,
    open: window.open,
    changesAt: window.staysOpen ? undefined : toTimestamp(window.changesAt),
    message: `${describeTimes(window)}, with ${describeFields(window.entry)}${remarkOn(window, group)}`,
  }));
}

export function describeSchedules(group: Group): string[] {
  const all = scheduleStatusOf(group) ?? [];
  return all.map(({ schedule, message }) => `Schedule "${schedule}": ${message}.`);
}

/** For the commands that show no conditions, and may be about several groups. */
export function scheduleNotes(groups: Group[]): string[] {
  return groups.flatMap((group) => {
    const lines = [...describeSchedules(group), ...describeProblems(group)];
    return lines.map((line) => `${group.key}: ${line}`);
  });
}

/** Only a group that has had schedules gets this condition. */
export function scheduleConditions(group: Group): ConditionUpdate[] {
  const type = 'SchedulesValid';
  const message = describeProblems(group).join(' ');
  if (message) return [{ type, holds: false, reason: 'InvalidSchedule', message }];
  const isShown = group.scheduled ?? findCondition(group.status.conditions, type);
  return isShown ? [{ type, holds: true, reason: 'Valid' }] : [];
}

function describeProblems({ scheduled }: Group): string[] {
  return (scheduled?.problems ?? []).map((problem) => `${problem}. That schedule is ignored.`);
}

function describeTimes({ entry, open, changesAt, staysOpen }: ScheduleWindow): string {
  if (staysOpen) return 'Open';
  const { timeZone = 'UTC', duration } = entry;
  // Swedish is the locale that writes a date as ISO 8601 does.
  const format = { timeZone, dateStyle: 'short', timeStyle: 'short' } as const;
  const time = `${new Date(changesAt).toLocaleString('sv', format)} ${timeZone}`;
  return open ? `Open until ${time}` : `Opens at ${time} for ${duration}`;
}

function describeFields({ minNodes, maxNodes, headroom }: Schedule): string {
  return [
    minNodes !== undefined && `minNodes ${minNodes}`,
    maxNodes !== undefined && `maxNodes ${maxNodes}`,
    headroom && 'its own headroom',
  ]
    .filter(Boolean)
    .join(' and ');
}

function remarkOn({ entry, open, changesAt }: ScheduleWindow, group: GroupOnSchedule): string {
  const { spec, scheduled } = group;
  const asksForMachines = open || entry.minNodes !== undefined || entry.headroom !== undefined;
  if (changesAt === scheduled?.readyBy && asksForMachines)
    return '. Machines are started early, to be Ready by then';
  const isCapped = open && (entry.minNodes ?? 0) > spec.maxNodes;
  return isCapped ? `. Another schedule's maxNodes holds the group to ${spec.maxNodes}` : '';
}
