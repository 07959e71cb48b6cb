import { isSameJson } from '../json.js';
import { isOursToUpdate } from '../fleet/group.js';
import type { World } from '../forecast/cluster-forecast.js';
import { newSlowestBoot } from '../groups/boot-time.js';
import { nextScheduleChange } from '../groups/schedules.js';
import { openRequests } from '../provisioning-requests/request.js';
import { planUpsizing, type Upsizing } from '../scale-down/upsizing.js';
import type { Launch } from '../scale-up/launches.js';
import { paced } from '../scale-up/pace.js';
import { planPurchases, type PurchasePlan } from '../scale-up/plan-purchases.js';
import { needsNode } from '../scheduling/pod.js';
import { SECOND } from '../time.js';
import { blockedCondition } from './blocked-groups.js';
import type { Decision, Effect, UpdateGroup } from './effects.js';
import { isolatingFaults, type Fault } from './isolation.js';
import { lookAhead } from './look-ahead.js';
import { createMachines, retireMachines } from './machine-effects.js';
import { withMemory, type Memory } from './memory.js';
import { groupStatusAfter } from './status-changes.js';

export interface DecisionInput extends World {
  memory: Memory;
  /** The names of new machines are made from it, so no two decisions may share one. */
  planId: string;
  /** Decide as if every waiting period had passed, and every approval and budget allowed it. */
  ignoreWaits?: boolean;
}

interface ScaleUpPlan extends PurchasePlan {
  faults: Fault[];
  upsizing?: Upsizing;
}

/** No watch says when a provider is back or a refused write would work, so we look again this often. */
export const RETRY_PERIOD = 15 * SECOND;

/** Which machines to buy now. The same input gives the same decision. */
export function decideScaleUp(input: DecisionInput): Decision<ScaleUpPlan> {
  const { world, refusals } = withMemory(input, input.memory);
  const ahead = lookAhead(world);
  const planned = isolatingFaults(planWithUpsizing)(
    input.ignoreWaits ? withoutPauses(ahead.world) : ahead.world,
  );
  const demandChangesAt = Math.min(ahead.recheckAt, nextScheduleChange(world.fleet.groups));
  const plan = { ...planned, recheckAt: Math.min(planned.recheckAt ?? Infinity, demandChangesAt) };
  const due = input.ignoreWaits
    ? { launch: plan.launch, recheckAt: Infinity }
    : paced(plan.launch, world);

  const updates = world.fleet.groups.filter(isOursToUpdate).flatMap((group): UpdateGroup[] => {
    const learned = plan.learned.get(group.key);
    const { forecast } = ahead.world.fleet.groups.find(({ key }) => key === group.key)!.status;
    const slowestBoot = newSlowestBoot(group, world.fleet.machines);
    const update: UpdateGroup = {
      kind: 'UpdateGroup',
      group: group.key,
      status: { ...learned, ...(slowestBoot && { slowestBoot }), forecast },
      condition: blockedCondition(group, { ...plan, refusals }),
    };
    const after = groupStatusAfter(group.status, update, world.now);
    return isSameJson(after, group.status) ? [] : [update];
  });

  const isUnsettled = plan.launch.length > 0 || plan.waiting.length > 0 || refusals.length > 0;
  const retryAt = isUnsettled ? world.now + RETRY_PERIOD : Infinity;
  return {
    effects: [...machineEffects(due.launch, plan, input), ...updates],
    plan,
    summary: summarize(plan, world),
    recheckAt: Math.min(plan.recheckAt, due.recheckAt, retryAt),
  };
}

function planWithUpsizing(world: World): Omit<ScaleUpPlan, 'faults'> {
  const plan = planPurchases(world);
  const upsizing = planUpsizing(world, plan);
  return upsizing ? { ...plan, upsizing } : plan;
}

function machineEffects(due: Launch[], { upsizing }: ScaleUpPlan, input: DecisionInput): Effect[] {
  const { planId } = input;
  if (!upsizing || !due.includes(upsizing.instead)) return createMachines(due, planId);
  const others = due.filter((launch) => launch !== upsizing.instead);
  return [...createMachines(others, planId), retireMachines(upsizing.action, `${planId}-0`, input)];
}

/** Without the cooldown, and without the waits of the requests that have given machines back. */
function withoutPauses(world: World): World {
  const { pace, provisioning } = world.fleet;
  if (!provisioning) return world;
  const requests = provisioning.requests.map((request) => {
    return { ...request, retries: { ...request.retries, at: 0 } };
  });
  const changes = {
    pace: { ...pace, scaleUpCooldownMs: 0 },
    provisioning: { ...provisioning, requests },
  };
  return { ...world, fleet: { ...world.fleet, ...changes } };
}

function summarize(plan: PurchasePlan, { cluster, fleet }: World): string {
  const pending = cluster.pods.filter(needsNode).length;
  const [stuck] = plan.unschedulable;
  const requests = openRequests(fleet).length;
  return [
    `Pending pods: ${pending}.`,
    requests > 0 && `ProvisioningRequests that are waiting or booked: ${requests}.`,
    plan.launch.length > 0 &&
      `Machines being bought: ${plan.launch.length}, for ${plan.monthlyCost.toFixed(2)} a month.`,
    stuck && `No machine helps ${plan.unschedulable.length}; ${stuck.pod.key}: ${stuck.reason}`,
  ]
    .filter(Boolean)
    .join(' ');
}
