import type { Blockers } from './blockers.js';
import type { PlanBuilder } from './plan-builder.js';
import type { RemovalSimulator } from './removal-simulator.js';

/** What the steps of one planning pass share. */
export interface Pass {
  ledger: PlanBuilder;
  rehearsal: RemovalSimulator;
  blockers: Blockers;
}
