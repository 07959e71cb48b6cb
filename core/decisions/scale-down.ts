import { refOf } from '../api/names.js';
import { pick } from '../collections.js';
import { isSameJson } from '../json.js';
import type { Fleet } from '../fleet/fleet.js';
import { nextScheduleChange } from '../groups/schedules.js';
import { withBookingsNamed } from '../provisioning-requests/verdicts.js';
import {
  planRemovals,
  type RemovalPlan,
  type RemovalRequest,
} from '../scale-down/plan-removals.js';
import { planSteering, type Steering } from '../scale-down/steering.js';
import { blockedReasonOf } from '../scale-down/verdicts.js';
import { SECOND } from '../time.js';
import type { Decision, Effect } from './effects.js';
import { isolatingFaults, type Fault } from './isolation.js';
import { lookAhead } from './look-ahead.js';
import { retireMachines } from './machine-effects.js';
import { withMemory } from './memory.js';
import type { DecisionInput } from './scale-up.js';

interface ScaleDownDecision extends Decision<RemovalPlan & { faults: Fault[] }> {
  /** The next decision waits this many milliseconds, whatever changes meanwhile. */
  pause: number;
}

interface ScaleDownInput extends DecisionInput, RemovalRequest {
  /** False where the worker may not annotate pods. Nodes are tainted all the same. */
  maySteerPods?: boolean;
  /** Where patches of pods were refused a short while ago. */
  unsteeredNamespaces?: string[];
}

/** The API server is shared, so one decision annotates this many pods, and the next follows later. */
const MOST_POD_WRITES = 200;
const PAUSE_BETWEEN_POD_WRITES = 10 * SECOND;
/** This is about ten times as long as a pod adds to a decision. */
const PAUSE_PER_POD = SECOND / 2000;
const LONGEST_PAUSE = 30 * SECOND;

/** Which machines to remove now, and why the others stay. The same input gives the same decision. */
export function decideScaleDown(input: ScaleDownInput): ScaleDownDecision {
  const { world } = withMemory(input, input.memory);
  // The stored room may be out of date, and both decisions must hold the same.
  const { fleet } = lookAhead(world).world;
  const planned = isolatingFaults(planRemovals)({ ...world, fleet });
  const plan = { ...planned, verdicts: withBookingsNamed(planned.verdicts, world) };
  const unneeded = plan.verdicts.filter(({ removable }) => removable).length;
  const steering = planSteering(world, plan.verdicts);
  const { maySteerPods = true, unsteeredNamespaces = [] } = input;
  const costs = steering.costs.filter(
    ({ pod }) => maySteerPods && !unsteeredNamespaces.includes(pod.namespace),
  );
  const steerAt = costs.length > MOST_POD_WRITES ? world.now + PAUSE_BETWEEN_POD_WRITES : Infinity;
  const scheduleAt = nextScheduleChange(world.fleet.groups);
  return {
    effects: [
      ...plan.actions.map((action, at) => retireMachines(action, `${world.planId}-${at}`, world)),
      ...changedVerdicts(plan, world.fleet),
      ...changedProposals(plan, world.fleet),
      ...steeringEffects({ ...steering, costs: costs.slice(0, MOST_POD_WRITES) }),
      ...warnings(plan, world.fleet),
    ],
    plan,
    summary: plan.brake ?? `Nodes serving: ${plan.verdicts.length}. Not needed: ${unneeded}.`,
    recheckAt: Math.min(plan.recheckAt ?? Infinity, steerAt, steering.recheckAt, scheduleAt),
    pause: pauseFor(world.cluster.pods.length),
  };
}

function changedVerdicts({ verdicts }: RemovalPlan, { machines }: Fleet): Effect[] {
  const stored = new Map(machines.map(({ key, verdict }) => [key, verdict]));
  return verdicts.flatMap((verdict): Effect[] => {
    const old = stored.get(verdict.machine);
    const hasSameCause = old?.code === verdict.code && old.removal === verdict.removal;
    if (hasSameCause && old.removable === verdict.removable && old.reason === verdict.reason)
      return [];
    const isNewBlocker = !hasSameCause && blockedReasonOf(verdict.code) !== undefined;
    return [{ kind: 'SetVerdict', verdict, isNewBlocker }];
  });
}

function changedProposals({ proposals }: RemovalPlan, { groups }: Fleet): Effect[] {
  return groups.flatMap(({ key, status }): Effect[] => {
    const proposal = proposals.find(({ group }) => group === key)?.proposal;
    if (isSameJson(proposal, status.proposal)) return [];
    return [{ kind: 'SetProposal', group: key, proposal }];
  });
}

function steeringEffects({ taints, costs }: Steering): Effect[] {
  return [
    ...taints.map(({ node, isOn }): Effect => ({
      kind: 'SetScaleInTaint',
      node: pick(node, ['name', 'uid']),
      isOn,
    })),
    ...costs.map(({ pod, cost }): Effect => ({
      kind: 'SetDeletionCost',
      pod: refOf({ metadata: pod }),
      cost,
    })),
  ];
}

function warnings({ faults, brake }: ScaleDownDecision['plan'], { groups }: Fleet): Effect[] {
  return groups.flatMap(({ key }) => {
    const messages = {
      ScaleDownFailed: faults.find(({ group }) => group === key)?.message,
      SafetyCheckFailed: brake,
    };
    return Object.entries(messages).flatMap(([reason, message]): Effect[] =>
      message ? [{ kind: 'WarnGroup', group: key, reason, message }] : [],
    );
  });
}

/** A large cluster changes so often that, with no pause, a decision would always be running. */
function pauseFor(podCount: number): number {
  const pause = podCount * PAUSE_PER_POD;
  return pause < SECOND ? 0 : Math.min(pause, LONGEST_PAUSE);
}
