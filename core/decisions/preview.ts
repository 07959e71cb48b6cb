import type { World } from '../forecast/cluster-forecast.js';
import type { RemovalPlan } from '../scale-down/plan-removals.js';
import type { Launch } from '../scale-up/launches.js';
import type { PurchasePlan } from '../scale-up/plan-purchases.js';
import { creationsIn } from './effects.js';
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
  const scaleDown = decideScaleDown({ ...input, memory: { ...NO_MEMORY, unwritten } });
  return {
    ...scaleUp.plan,
    launch: creationsIn([...scaleUp.effects, ...scaleDown.effects]).map(({ launch }) => launch),
    faults: [...scaleUp.plan.faults, ...scaleDown.plan.faults],
    removals: scaleDown.plan,
  };
}
