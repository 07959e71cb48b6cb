import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { proposalsFor, type GroupProposal } from './approvals.js';
import { Blockers } from './blockers.js';
import { BRAKE_REASON, isBrakeOn } from './brake.js';
import { candidatesOf, type Candidate } from './candidates.js';
import { EvictionPrices } from './eviction-price.js';
import { simulateRescheduling } from './rescheduling.js';
import type { Pass, RemovalMethod, Saving } from './method.js';
import { consolidation } from './methods/consolidation.js';
import { drift } from './methods/drift.js';
import { preferences } from './methods/preferences.js';
import { repair } from './methods/repair.js';
import { resize } from './methods/resize.js';
import { unneeded } from './methods/unneeded.js';
import { PlanBuilder, type RemovalAction } from './plan-builder.js';
import { RemovalSimulator } from './removal-simulator.js';
import { grantSavings } from './savings.js';
import type { Blocker, Verdict } from './verdicts.js';
import type { Clock } from './waits.js';

/** Each method gets the machines that the earlier ones left, and the free room that they left. */
const METHODS: RemovalMethod[] = [resize, repair, drift, unneeded, consolidation, preferences];

export type RemovalRequest = World & Clock;

export interface RemovalPlan {
  /** What to grant now. */
  actions: RemovalAction[];
  /**
   * One for each serving machine. They must be stored, as the stabilization window starts when a
   * verdict first becomes `removable`.
   */
  verdicts: Verdict[];
  proposals: GroupProposal[];
  /** Why all removal has stopped. */
  brake?: string;
  /** When the plan will change even if nothing in the cluster does. */
  recheckAt?: number;
}

/**
 * Which machines to take away, and why the others stay. The same input gives the same plan. A
 * forecast that is given is left with the granted removals carried out.
 */
export function planRemovals(request: RemovalRequest, given?: ClusterForecast): RemovalPlan {
  const { fleet, now } = request;
  const serving = fleet.machines.filter(({ state }) => state === 'serving');
  const allStay = ({ code, reason }: Blocker): Verdict[] =>
    serving.map(({ key }) => ({ machine: key, removable: false, code, reason }));
  if (serving.length === 0) return { actions: [], verdicts: [], proposals: [] };
  if (isBrakeOn(request)) {
    const verdicts = allStay({ code: 'Brake', reason: BRAKE_REASON });
    return { actions: [], verdicts, proposals: [], brake: BRAKE_REASON };
  }

  const forecast = given ?? simulateRescheduling(request);
  const plan = new PlanBuilder(forecast, request);
  const blockers = new Blockers(forecast, plan.podBudgets);
  const prices = new EvictionPrices(request.cluster.pods, plan.podBudgets, request);
  const pass = { plan, blockers, prices, simulator: new RemovalSimulator(forecast) };
  const savings = runMethods(pass, candidatesOf(forecast));
  const waiting = grantSavings(pass, savings);

  const orphans = allStay({ code: 'Halted', reason: 'its NodeGroup is gone' });
  return {
    actions: plan.actions,
    verdicts: orphans.map((orphan) => plan.verdicts.get(orphan.machine) ?? orphan),
    proposals: proposalsFor(waiting, now),
    recheckAt: Number.isFinite(plan.recheckAt) ? plan.recheckAt : undefined,
  };
}

function runMethods(pass: Pass, all: Candidate[]): Saving[] {
  let candidates = all;
  const run = (method: RemovalMethod): Saving[] => {
    const unblocked = candidates.filter((candidate) => {
      const blocker = method.blocker?.(pass.blockers, candidate);
      if (blocker) pass.plan.keep(candidate, blocker);
      return !blocker;
    });
    const { remaining, savings = [] } = method.run(pass, unblocked);
    candidates = remaining;
    return savings;
  };
  for (const method of METHODS) if (!method.stabilized) run(method);
  pass.simulator.keepPreferences();
  // Savings are simulated all together and then undone, as only those that are due will be granted.
  return pass.simulator.dryRun(() => METHODS.filter(({ stabilized }) => stabilized).flatMap(run));
}
