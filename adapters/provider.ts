import type { Catalogue, ListedMachine } from '../core/fleet/provider.js';
import type { NodeGroupSpec } from '../core/resources/node-group.js';
import type { MachineRequest, VpsieNode, VpsieNodeSpec } from '../core/resources/vpsie-node.js';

/** What a provider needs on record to find the machine later, whatever becomes of the call. */
export type Evidence = Omit<MachineRequest, 'sentAt' | 'outcome'>;

export interface Preparation {
  /** Its machine could be taken for one of another size, so requests go one size at a time. */
  needsTurn: boolean;
  /** The name of a group that had to be made at the provider. */
  createdGroup?: string;
}

/** A cloud that sells machines. Every failure is a ProviderError. */
export interface Provider {
  /** What a group can buy, and where. Answers from a cache when it can. */
  catalogue(spec: NodeGroupSpec): Promise<Catalogue>;
  /** Whatever must exist before `launch`. Safe to repeat. */
  prepare(record: VpsieNode): Promise<Preparation>;
  /**
   * Buys one machine, and returns what the record should remember. Awaits `commit` just before
   * the request goes out, and sends nothing if that throws.
   */
  launch(
    record: VpsieNode,
    commit: (evidence: Evidence) => Promise<void>,
  ): Promise<Partial<VpsieNodeSpec>>;
  /** The machines being billed where the record's is, as of `notBefore` or later. */
  listMachines(record: VpsieNode, notBefore: number): Promise<ListedMachine[]>;
  /** Asks for a deletion, awaiting `commit` as `launch` does. Safe to repeat. */
  delete(record: VpsieNode, machineId: string, commit: () => Promise<void>): Promise<void>;
}
