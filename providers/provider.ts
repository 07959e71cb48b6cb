import type { Catalogue, ListedMachine } from '../core/fleet/provider.js';
import { providerOf, type ProviderName, type ProviderLocation } from '../core/fleet/location.js';
import type { AuditResult } from '../core/inventory/findings.js';
import type { Timings } from '../core/lifecycle/timings.js';
import type { NodeGroupSpec } from '../core/api/node-group.js';
import type { MachineRequest, VpsieNode, VpsieNodeSpec } from '../core/api/vpsie-node.js';
import type { Node } from '../core/scheduling/node.js';

/** What a provider needs on record to find the machine later, whatever becomes of the call. */
export type Evidence = Omit<MachineRequest, 'sentAt' | 'outcome'>;

/** The part of a NodeGroup's spec that says where it buys. */
export type LocationSpec = Pick<NodeGroupSpec, 'resourceIdentifier' | 'datacenterID' | 'gke'>;

export interface Preparation {
  /** Its machine could be taken for one of another size, so requests go one size at a time. */
  needsTurn: boolean;
  /** The name of a group that had to be made at the provider. */
  createdGroup?: string;
}

/** Our side of an audit, for one site. */
export interface AuditInput {
  records(): VpsieNode[];
  nodes(): Node[];
  /** The ids of the offerings that the site's groups may buy. */
  offerings(): Promise<string[]>;
  /** Brings `records` up to date. One older than a listing would make a stranger of our machine. */
  catchUp(): Promise<void>;
  timings: Timings;
}

/** A cloud that sells machines. Every failure is a ProviderError. */
export interface Provider {
  /**
   * Deleting a machine does not free its volumes there, so a machine must stay, even a dead one,
   * until its Node has no VolumeAttachment.
   */
  readonly needsVolumesDetached?: boolean;
  /** What a group can buy, and where. Answers from a cache when it can. */
  catalogue(spec: LocationSpec): Promise<Catalogue>;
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
  /** Sends the request that the records share once more. Only where that cannot buy twice. */
  repeat?(records: VpsieNode[]): Promise<void>;
  /** Lists the site's machines, and compares them with the books. It writes nothing. */
  audit(site: ProviderLocation, books: AuditInput): Promise<AuditResult>;
  /** How many milliseconds may pass between audits, with the books as they stand. */
  auditPeriod(books: AuditInput): number;
  /** The machines being billed where the record's is, by a listing that begins after this call. */
  listMachines(record: VpsieNode): Promise<ListedMachine[]>;
  /** The same for the records whose machines one listing shows. */
  listingOf(record: VpsieNode): string | undefined;
  /** The key to delete the record's machine by, if the record has it. */
  machineId(record: VpsieNode): string | undefined;
  /** Asks for a deletion, awaiting `commit` as `launch` does. Safe to repeat. */
  delete(record: VpsieNode, machineId: string, commit: () => Promise<void>): Promise<void>;
}

/** The provider of a NodeGroup's spec, a VPSieNode's or a site. */
export type ProviderFor = (spec: { gke?: unknown }) => Provider;

export function chooseFrom(providers: Record<ProviderName, Provider>): ProviderFor {
  return (spec) => providers[providerOf(spec)];
}
