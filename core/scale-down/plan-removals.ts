import type { Proposal } from '../api/disruption-fields.js';
import type { World } from '../forecast/cluster-forecast.js';
import { Blockers } from './blockers.js';
import { BRAKE_REASON, isBrakeOn } from './brake.js';
import { candidatesOf, type Candidate } from './candidates.js';
import { simulateRescheduling } from './landing.js';
import { PlanBuilder, type RemovalAction } from './plan-builder.js';
import { RemovalSimulator } from './removal-simulator.js';
import { repair } from './repair.js';
import { replaceOutdated } from './replace.js';
import { resize } from './resize.js';
import { scaleDown } from './unneeded.js';
import type { Blocker, Verdict } from './verdicts.js';

export interface RemovalRequest extends World {
  /** When the worker started. What fell due before then is worked off slowly. */
  startedAt?: number;
  /** Grant all that would go once windows, ages, approvals and budgets allowed. */
  ignoreWaits?: boolean;
}

export interface RemovalPlan {
  /** What to grant now. */
  actions: RemovalAction[];
  /** One for each serving machine. `removable` must be stored: its age is the node's window. */
  verdicts: Verdict[];
  proposals: { group: string; proposal: Proposal }[];
  /** Why all removal has stopped. */
  brake?: string;
  /** When time alone will change the plan. */
  recheckAt?: number;
}

/** Which machines to take away, and why the others stay. The same input gives the same plan. */
export function planRemovals(request: RemovalRequest): RemovalPlan {
  const { fleet, now, startedAt, ignoreWaits = false } = request;
  const serving = fleet.machines.filter(({ state }) => state === 'serving');
  const allStay = ({ code, reason }: Blocker): Verdict[] =>
    serving.map(({ key }) => ({ machine: key, removable: false, code, reason }));
  if (serving.length === 0) return { actions: [], verdicts: [], proposals: [] };
  if (isBrakeOn(request)) {
    const verdicts = allStay({ code: 'Brake', reason: BRAKE_REASON });
    return { actions: [], verdicts, proposals: [], brake: BRAKE_REASON };
  }

  const outlook = simulateRescheduling(request);
  const ledger = new PlanBuilder(outlook, { now, startedAt, ignoreWaits });
  const blockers = new Blockers(outlook, ledger.podBudgets);
  const pass = { ledger, blockers, rehearsal: new RemovalSimulator(outlook) };
  const unless = (blockerOf: (one: Candidate) => Blocker | undefined) => (one: Candidate) => {
    const blocker = blockerOf(one);
    if (blocker) ledger.keep(one, blocker);
    return !blocker;
  };
  const stays = (candidate: Candidate): boolean => !ledger.isGranted(candidate);

  const all = candidatesOf(outlook);
  const resized = resize(pass, all);
  const candidates = all
    .filter((one) => !resized.has(one))
    .filter(unless((one) => blockers.absolute(one)));
  const broken = candidates.filter((one) => !one.node?.ready);
  repair(pass, broken);
  const sound = candidates.filter((one) => one.node?.ready);
  const movable = sound.filter(unless((one) => blockers.voluntary(one)));
  const outdated = replaceOutdated(pass, movable);
  const proposals = scaleDown(pass, movable.filter(stays), outdated);

  const orphans = allStay({ code: 'Halted', reason: 'its NodeGroup is gone' });
  return {
    actions: ledger.actions,
    verdicts: orphans.map((orphan) => ledger.verdicts.get(orphan.machine) ?? orphan),
    proposals,
    recheckAt: Number.isFinite(ledger.recheckAt) ? ledger.recheckAt : undefined,
  };
}
