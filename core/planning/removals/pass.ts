import type { Blockers } from './blockers.js';
import type { Ledger } from './ledger.js';
import type { Rehearsal } from './rehearsal.js';

/** What the steps of one planning pass share. */
export interface Pass {
  ledger: Ledger;
  rehearsal: Rehearsal;
  blockers: Blockers;
}
