import type { Blockers } from './blockers.js';
import type { Ledger } from './plan-builder.js';
import type { Rehearsal } from './removal-simulator.js';

/** What the steps of one planning pass share. */
export interface Pass {
  ledger: Ledger;
  rehearsal: Rehearsal;
  blockers: Blockers;
}
