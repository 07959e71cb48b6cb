// What a group will do once it is resized, by the worker's own planner.
import { sumOf } from '../../core/collections.js';
import { preview } from '../../core/decisions/preview.js';
import { growthBlockers } from '../../core/explain/growth-blockers.js';
import { sizeBounds } from '../../core/fleet/group.js';
import { countsTowardSize, type Machine } from '../../core/fleet/machine.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { asMachine, grantOf } from '../../core/groups/grants.js';
import type { Launch } from '../../core/scale-up/launches.js';
import { isMovable } from '../../core/scheduling/pod.js';
import { counted } from '../../core/text.js';
import { keepersOf } from '../explain/group.js';
import { describeKeepers, nameOf, section, sentence } from '../explain/lines.js';
import { sizeName } from '../plan-output.js';
import { money } from '../print.js';
import { table } from '../table.js';

/** @param world The group has its new spec in it. */
export function describeResize(key: string, world: World): string {
  const { cluster, fleet } = world;
  const group = fleet.groups.find((one) => one.key === key);
  if (!group) return '';
  const members = fleet.machines.filter((one) => one.group === key && countsTowardSize(one));
  const keys = new Set(members.map((one) => one.key));
  const plan = preview(world);

  // Only a shrink is carried out at once. Every other removal waits, and may not come at all.
  const ours = plan.removals.actions.filter(({ machines }) =>
    machines.some((one) => keys.has(one.key)),
  );
  const shrinks = ours.filter(({ code }) => code === 'Resized');
  const going = shrinks.flatMap(({ machines }) => machines);
  const later = ours.flatMap(({ code, machines }) => (code === 'Resized' ? [] : machines));
  const launches = [
    ...plan.launch.filter((launch) => launch.group === key && !launch.replaces),
    ...shrinks.flatMap(({ launch }) => launch),
  ];
  const podsOn = (name?: string): number =>
    cluster.pods.filter((pod) => name && pod.nodeName === name && isMovable(pod)).length;

  const bought = launches.filter((launch) => launch.group === key).length;
  const size = members.length + bought - going.length;
  const { min, max } = sizeBounds(group.spec);
  const serving = members.filter(({ state }) => state === 'serving').length;
  const isStuck = serving - going.length > max;
  const change =
    sumOf(launches, ({ offering }) => offering.monthlyPrice) -
    sumOf(going, ({ monthlyPrice }) => monthlyPrice);
  const effect = `${change < 0 ? 'saves' : 'adds'} ${money(Math.abs(change))} a month`;
  // The pin itself is no obstacle to reaching it.
  const obstacles = growthBlockers(group, {
    ...world,
    fleet: { ...fleet, machines: [...fleet.machines, ...launches.map(asPlanned)] },
  }).filter(({ code }) => code !== 'Pinned');
  return [
    table(
      `It buys ${counted(launches.length, 'machine')}:`,
      launches.map(({ group: buyer, offering, reason }) => ({
        GROUP: buyer,
        SIZE: sizeName(offering),
        ZONE: offering.zone ?? '-',
        MONTHLY: money(offering.monthlyPrice),
        WHY: reason,
      })),
    ),
    table(
      `It drains and removes ${counted(going.length, 'node')}:`,
      going.map((machine) => ({
        NODE: nameOf(machine),
        SIZE: machine.offering,
        MONTHLY: money(machine.monthlyPrice),
        PODS: podsOn(machine.nodeName),
      })),
    ),
    ...section(
      `It stays at ${size}, above ${max}, until these change:`,
      isStuck ? describeKeepers(keepersOf(members, plan.removals.verdicts, world)) : [],
    ),
    size < min && `It stays at ${size}, below ${min}, for now.`,
    ...(size < min ? obstacles.map(({ code, reason }) => `  ${code}: ${sentence(reason)}`) : []),
    !isStuck && size > max && 'The machines that are on their way are removed once they are Ready.',
    launches.length + going.length > 0
      ? `The group goes from ${counted(members.length, 'machine')} to ${size}, which ${effect}.`
      : 'No machine is bought or removed now.',
    later.length > 0 &&
      `If the load stays as it is, ${counted(later.length, 'node')} will be removed or replaced later. For which: vpsie-autoscaler plan`,
  ]
    .filter(Boolean)
    .join('\n');
}

function asPlanned(launch: Launch, index: number): Machine {
  return asMachine(grantOf(launch, 'preview', index), 0);
}
