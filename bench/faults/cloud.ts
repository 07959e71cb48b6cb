// What a fault run needs of a simulated cloud, whichever it is.
import type { Random } from '../planning/random.js';
import type { Answer, Call } from './proxy.js';
import type { CallFault, Injector } from './injector.js';

/** A machine in the simulator's own records. */
export interface BilledMachine {
  nodeName: string;
  /** Its GKE node pool. */
  pool?: string;
  /** Bought through the API, and so by a worker, or put in the place of such a machine. */
  ours: boolean;
  /** The first machine in whose place GKE has put this one. */
  succeeds?: string;
  /** Who has asked for its deletion, if anyone has. */
  deletedBy?: 'us' | 'someone else';
  billed: boolean;
}

export type CloudFault = (random: Random, injector: Injector) => void | Promise<void>;

/** Judges the pools that the group creates, by the simulator's own books. */
export interface PoolChecks {
  /** What must never happen. */
  violations(): string[];
  /** What must not be so once a stage has settled. */
  problems(hasGroup: boolean): string[];
}

export interface FaultyCloud {
  /** Set if the group creates its own pools. */
  pools?: PoolChecks;
  /** Where the proxy relays to. */
  server: string;
  /** Points the workers' credentials at the proxy, and returns any flags that this takes. */
  connect(proxyUrl: string): Promise<string[]>;
  /** The NodeGroup's sizes before and after the rollout. */
  sizes: [object, object];
  /** `cloud buy`, `cloud delete`, `cloud list`, `cloud create pool`, `cloud delete pool` or `cloud other`. */
  name(call: Call): string;
  /** How many machines a call asked for that the cloud cannot tell from a repeat. */
  blindPurchases(call: Call, answer: Answer | undefined): number;
  machines(): BilledMachine[];
  /** Adds a machine of one of the two sizes as a person would, and returns its node's name. */
  someoneAdds(size: 0 | 1, random?: Random): string;
  /** The person drains and deletes the last machine that they added, unless it is their first. */
  someoneRemoves: () => Promise<void>;
  /** The cloud replaces every machine, whoever's it is. */
  upgrade?: () => Promise<void>;
  faults: Record<string, CloudFault>;
  /** Every credential that it has ever accepted. */
  secrets(): string[];
}

interface Listing {
  data?: { nodes?: unknown[] };
  managedInstances?: unknown[];
}

/** One listing, soon, leaves out about half of its machines and does not say so. */
export function partialList(machinesIn: (reply: Listing) => unknown[] | undefined): CloudFault {
  return (random, injector) => {
    const fault: CallFault = async (pass) => {
      const answer = await pass();
      if (!answer) return undefined;
      const reply = JSON.parse(answer.body) as Listing;
      const machines = machinesIn(reply) ?? [];
      machines.push(...machines.splice(0).filter(() => random.between(0, 1)));
      return { ...answer, body: JSON.stringify(reply) };
    };
    injector.once('cloud list', fault, random.between(0, 4));
  };
}
