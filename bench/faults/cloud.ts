// What a fault run needs of a simulated cloud, whichever it is.
import type { Random } from '../planning/random.js';
import type { Answer, Call } from './tap.js';
import type { Tripwires } from './tripwires.js';

/** A machine in the simulator's own books. */
export interface BookedMachine {
  nodeName: string;
  /** Bought through the API, and so by a worker. */
  ours: boolean;
  /** Who has asked for its deletion, if anyone has. */
  deletedBy?: 'us' | 'someone else';
  billed: boolean;
  /** It takes longer than the provisioning deadline, past which it counts against no cap. */
  overdue: boolean;
}

export interface FaultyCloud {
  /** Where the tap relays to. */
  server: string;
  /** Points the workers' credentials at the tap, and returns any flags that this takes. */
  connect(tapUrl: string): Promise<string[]>;
  /** The NodeGroup's sizes before and after the rollout. */
  sizes: [object, object];
  /** `cloud buy`, `cloud delete`, `cloud list` or `cloud other`. */
  name(call: Call): string;
  /** How many machines a call asked for that the cloud cannot tell from a repeat. */
  blindPurchases(call: Call, answer: Answer | undefined): number;
  books(): BookedMachine[];
  /** Adds a machine as a person would, and returns its node's name. */
  someoneAdds(): string;
  /** What only this cloud can do wrong. */
  faults: Record<string, (random: Random, tripwires: Tripwires) => void | Promise<void>>;
  /** Every credential that it has ever accepted. */
  secrets(): string[];
}
