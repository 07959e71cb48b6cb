import type { Fleet } from '../fleet/fleet.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import type { RemovalAction } from '../scale-down/plan-builder.js';
import type { RemovalPlan } from '../scale-down/plan-removals.js';
import type { Launch } from '../scale-up/launches.js';
import type { PurchasePlan } from '../scale-up/plan-purchases.js';
import { creationsIn, effectsOfKind, type Effect } from './effects.js';
import type { Fault } from './isolation.js';
import { NO_MEMORY } from './memory.js';
import { decideScaleDown } from './scale-down.js';
import { decideScaleUp } from './scale-up.js';

export interface Preview extends Pick<
  PurchasePlan,
  'unschedulable' | 'waiting' | 'capped' | 'requests'
> {
  /** The machines for pending pods come first, and then the replacements. */
  launch: Launch[];
  removals: RemovalPlan;
  /** What either decision had to leave out. */
  faults: Fault[];
}

/**
 * What the worker would decide, for `plan` and `--dry-run`. They store nothing, so no waiting period
 * would ever end for them, and all are ignored.
 */
export function preview(world: World): Preview {
  const input = { ...world, memory: NO_MEMORY, planId: 'preview', ignoreWaits: true };
  const scaleUp = decideScaleUp(input);
  // Purchases and replacements share the caps, so the second decision must know of the first.
  const unwritten = creationsIn(scaleUp.effects).map(({ machine }) => machine);
  const fleet = afterRetirements(world.fleet, scaleUp.effects);
  const scaleDown = decideScaleDown({ ...input, fleet, memory: { ...NO_MEMORY, unwritten } });
  return {
    ...scaleUp.plan,
    launch: creationsIn([...scaleUp.effects, ...scaleDown.effects]).map(({ launch }) => launch),
    faults: [...scaleUp.plan.faults, ...scaleDown.plan.faults],
    removals: withUpsizing(scaleDown.plan, scaleUp.plan.upsizing?.action),
  };
}

function afterRetirements(fleet: Fleet, effects: Effect[]): Fleet {
  const removals = effectsOfKind(effects, 'RetireMachines');
  const machines = fleet.machines.map((machine): Machine => {
    const removal = removals.find((each) => each.machines.some(({ key }) => key === machine.key));
    return removal ? { ...machine, state: 'leaving', retirement: removal.retirement } : machine;
  });
  return { ...fleet, machines };
}

function withUpsizing(plan: RemovalPlan, action: RemovalAction | undefined): RemovalPlan {
  if (!action) return plan;
  const { code, reason, machines } = action;
  const verdicts = machines.map(({ key }) => ({ machine: key, removable: true, code, reason }));
  return { ...plan, actions: [action, ...plan.actions], verdicts: [...verdicts, ...plan.verdicts] };
}
