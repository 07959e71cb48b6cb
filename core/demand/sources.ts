import { sortBy } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { sizeBounds, type Group } from '../fleet/group.js';
import { isSameJson } from '../json.js';
import type { Booking } from '../provisioning-requests/bookings.js';
import { isExpendable, type Pod } from '../scheduling/pod.js';
import type { Demand } from './demand.js';
import { forecastPods, headroomPods } from './headroom.js';

interface DemandInput {
  fleet: Fleet;
  /** The pods that the scheduler found no node for, oldest first. */
  pending: Pod[];
  /** The pods that must move off leaving machines, oldest first. */
  displaced: Pod[];
  /** Those of `pending` that have come for a ProvisioningRequest's room, and get no other machine. */
  consumers?: ReadonlySet<Pod>;
  /** The requests that hold room. They are known from the `booked` stage on. */
  bookings?: Booking[];
  /** The pods on the group's present and planned nodes. None are placed in the `required` stage. */
  podsIn: (group: Group) => Pod[];
}

interface DemandSource {
  /**
   * `booked` demand keeps the room that it was promised, and `required` demand gets room next.
   * `spare` demand is worked out afterwards, once the required pods have their nodes, and takes only
   * the room that they leave in its group.
   */
  stage: 'booked' | 'required' | 'spare';
  read(input: DemandInput): Demand[];
}

/** To add a reason to have machines, add its source here. Among like pods, earlier sources win. */
export const DEMAND_SOURCES: readonly DemandSource[] = [
  // A ProvisioningRequest keeps room for its pods, from the plan that finds it until its booking ends.
  {
    stage: 'booked',
    read: ({ bookings = [] }) =>
      bookings.map(({ request, placeholders }) => ({
        name: `the room of ProvisioningRequest ${request.key}`,
        pods: placeholders,
        placeholders: true,
        isAtomic: true,
      })),
  },

  // The pods of a machine that is being removed need room elsewhere.
  {
    stage: 'required',
    read({ fleet: { machines }, displaced }) {
      const arriving = new Set(
        machines.filter(({ state }) => state === 'arriving').map(({ key }) => key),
      );
      const replacedNodes = new Set(
        machines
          .filter(({ retirement }) => retirement?.replacements?.some((key) => arriving.has(key)))
          .map(({ nodeName }) => nodeName),
      );
      const alreadyGranted = new Set(
        displaced.filter(({ nodeName }) => replacedNodes.has(nodeName)),
      );
      return [{ name: 'pods of leaving machines', pods: displaced, alreadyGranted }];
    },
  },

  // Unschedulable pods need room, unless they are expendable.
  {
    stage: 'required',
    read: ({ pending, consumers }) => [
      {
        name: 'pending pods',
        pods: pending.filter((pod) => !isExpendable(pod) && !consumers?.has(pod)),
      },
    ],
  },

  // Each group keeps its minNodes, or its pinned replicas. Under a cap, higher priorities win.
  {
    stage: 'required',
    read: ({ fleet }) =>
      sortBy(fleet.groups, [({ spec }) => -(spec.priority ?? 0), 'key']).map((group) => ({
        name: group.spec.replicas === undefined ? nameOf('minNodes', group) : 'replicas',
        group,
        pods: [],
        minMachines: sizeBounds(group.spec).min,
      })),
  },

  // A group with `headroom` keeps free room for pods that do not exist yet.
  {
    stage: 'spare',
    read: ({ fleet, podsIn }) =>
      fleet.groups
        .filter(({ spec }) => spec.headroom)
        .map((group) => ({
          name: nameOf('headroom', group),
          group,
          pods: headroomPods(group, podsIn(group)),
          placeholders: true,
        })),
  },

  // A group keeps room for the pods that its recent demand says are about to come.
  {
    stage: 'spare',
    read: ({ fleet }) =>
      fleet.groups
        .filter(({ status }) => status.forecast?.room)
        .map((group) => ({
          name: 'forecast room',
          group,
          pods: forecastPods(group),
          placeholders: true,
          isOptional: true,
        })),
  },
];

/** Says when a value comes from a schedule, since a person would not find it in the spec's own field. */
function nameOf(field: 'minNodes' | 'headroom', { spec, scheduled }: Group): string {
  return !scheduled || isSameJson(spec[field], scheduled.own[field]) ? field : `scheduled ${field}`;
}

export function readDemands(stage: DemandSource['stage'], input: DemandInput): Demand[] {
  return DEMAND_SOURCES.filter((source) => source.stage === stage).flatMap((source) =>
    source.read(input),
  );
}
