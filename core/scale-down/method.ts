// The interface of a reason to remove machines. The methods are listed in plan-removals.ts.
import type { Blockers } from './blockers.js';
import type { Candidate } from './candidates.js';
import type { EvictionPrices } from './eviction-price.js';
import type { PlanBuilder, Removal } from './plan-builder.js';
import type { Scenario, RemovalSimulator } from './removal-simulator.js';
import type { Blocker } from './verdicts.js';

/** What the methods share during one planning pass. */
export interface Pass {
  plan: PlanBuilder;
  simulator: RemovalSimulator;
  blockers: Blockers;
  prices: EvictionPrices;
}

/** A removal whose purpose is to save money, with the move that carries it out. */
export type Saving = Removal & Scenario;

export interface RemovalMethod {
  /** A candidate with a blocker stays, and neither this method nor a later one sees it. */
  blocker?(blockers: Blockers, candidate: Candidate): Blocker | undefined;
  /**
   * Its removals must wait out the stabilization window, so it returns them as `savings` and does
   * not grant them. Such methods run after all the others.
   */
  stabilized?: boolean;
  /** Records a verdict for each candidate that it decides on, and passes the others on. */
  run(pass: Pass, candidates: Candidate[]): { remaining: Candidate[]; savings?: Saving[] };
}
