// The machines that exist, and apart from them the failures that have left only a record.
import { nameFromKey } from '../../core/api/names.js';
import { groupBy, maxBy } from '../../core/collections.js';
import type { Overview } from '../../core/groups/overview.js';
import { counted } from '../../core/text.js';
import { HOUR, MINUTE, SECOND } from '../../core/time.js';
import { money } from '../print.js';
import { table } from '../table.js';

type Machine = Overview['machines'][number];

/** A reason that this many machines share is written once, under the table. */
const SHARED_BY = 3;
const MOST_SIZES = 3;

export function machinesTable(overview: Overview, now: number): string {
  const machines = overview.machines.filter(({ gone }) => !gone);
  const shared = sharedReasons(machines);
  const rows = machines.map((machine) => ({
    GROUP: machine.nodeGroup,
    MACHINE: nameFromKey(machine.name).name,
    NODE: machine.node ?? '-',
    SIZE: sizeOf(machine),
    PHASE: shownPhase(machine),
    AGE: age(now - Date.parse(machine.createdAt)),
    MONTHLY: money(machine.monthlyPrice),
    WHY:
      shared.get(machine.code)?.[0]?.reason === machine.reason
        ? machine.code
        : why(machine, overview),
  }));
  const legend = [...shared].map(
    ([code, same]) => `  ${code}: ${same[0]?.reason} (${counted(same.length, 'machine')})`,
  );
  return [table('Machines:', rows), ...legend].join('\n');
}

/** For each code, the machines that share its commonest reason, if they are many. */
function sharedReasons(machines: Machine[]): Map<string, Machine[]> {
  const commonest = [...groupBy(machines, ({ code }) => code)].map(
    ([code, same]): [string, Machine[]] => [
      code,
      maxBy(groupBy(same, ({ reason }) => reason).values(), ({ length }) => length) ?? [],
    ],
  );
  return new Map(commonest.filter(([, { length }]) => length >= SHARED_BY));
}

export function failuresTable(overview: Overview, now: number): string {
  const failed = overview.machines.filter(({ gone, phase }) => gone && phase === 'Failed');
  const failedAt = (machine: Machine): number => Date.parse(machine.failedAt ?? machine.createdAt);
  const alike = groupBy(failed, ({ nodeGroup, code }) => `${nodeGroup} ${code}`);
  const rows = [...alike.values()].map((same) => {
    const latest = maxBy(same, failedAt)!;
    const sizes = [...new Set(same.map(({ offering }) => offering))];
    return {
      GROUP: latest.nodeGroup,
      COUNT: same.length,
      SIZES: sizes.slice(0, MOST_SIZES).join(',') + (sizes.length > MOST_SIZES ? ',…' : ''),
      LATEST: nameFromKey(latest.name).name,
      AGE: age(now - failedAt(latest)),
      WHY: why(latest, overview),
    };
  });
  return table('Recent failures, for which no machine is billed:', rows);
}

function sizeOf({ offering, zone }: Machine): string {
  return zone ? `${offering}@${zone}` : offering;
}

/** Nobody should read "Ready" beside a node that kubectl shows as NotReady. */
export function shownPhase({ phase, ready }: Machine): string {
  return phase === 'Ready' && !ready ? 'NotReady' : phase;
}

/** A machine's error may be its group's blocker too, and is then written only there. */
function why({ code, phase, reason }: Machine, { groups }: Overview): string {
  const isBlocker = groups.some(({ blockers }) =>
    blockers.some((one) => one.reason.endsWith(`: ${reason}`)),
  );
  if (isBlocker) return `${code}: see Blockers`;
  return code === phase ? reason : `${code}: ${reason}`;
}

/** One unit, as in kubectl's AGE. */
function age(ms: number): string {
  const units = { d: 24 * HOUR, h: HOUR, m: MINUTE };
  const [unit, length] = Object.entries(units).find(([, one]) => ms >= 2 * one) ?? ['s', SECOND];
  return `${Math.max(0, Math.floor(ms / length))}${unit}`;
}
