// The results of an audit, which compares a provider's machines with our records.
import type { ListedMachine } from '../fleet/provider.js';
import type { ObjectRef } from '../api/names.js';
import type { Doubt } from '../api/vpsie-node.js';

/** A machine that is there, with its Node if it has one. */
export interface FoundMachine {
  machine: ListedMachine;
  /** It has no UID where the name is ours alone, so that a rebuilt machine's Node counts too. */
  node?: { name: string; uid?: string };
}

/** How sure we are that a record's machine is the one that it bought. */
export interface Certainty {
  /** Undefined if it is proven. */
  doubt?: Doubt;
  /** A machine that shows later may still be the one, so the earlier ones stay on record. */
  watched?: boolean;
}

/** Ties a record to its machine, or adds to what a record knows of it. */
export interface MachineMatch extends FoundMachine, Certainty {
  record: ObjectRef;
  /** The record's machine until now, in whose place the provider has put this one. */
  succeeds?: string;
}

/** The evidence about a record's machine has changed. */
export interface Proof extends Certainty {
  record: ObjectRef;
  /** The machine that was judged. Undefined while the record has none. */
  hostname?: string;
  /** A person has answered the question. */
  confirmed?: boolean;
}

/** A record lets go of an unproven machine, without deleting it. */
export interface Reassignment {
  record: ObjectRef;
  from: string;
  cause: 'NotOurs' | 'Vanished';
  /** The candidate that it takes instead. */
  to?: FoundMachine;
  /** It has no other candidate, but its own machine may still come. */
  waits?: boolean;
  /** Undefined if a person has named the machine. */
  doubt?: Doubt;
}

/**
 * Only a listing taken after a deadline can show that nothing came before it, so it is the audit
 * that finds a request `unresolved` (buy another), `overdue` (fail it), `stalled` (fail it, but
 * count its machine against caps) and `closed` (stop watching).
 */
export type RequestTimeout = 'unresolved' | 'overdue' | 'stalled' | 'closed';

/** The health of a Ready record's machine, when that has changed. */
export interface HealthChange {
  record: ObjectRef;
  /** It is neither listed nor alive. */
  vanished: boolean;
  /** The provider is repairing or upgrading it. */
  rebuilding?: boolean;
}

/** The provider could not make the machine, or has taken it back. */
export interface Loss {
  record: ObjectRef;
  problem: { code: string; message: string };
  /** What is left to delete. */
  hostname?: string;
}

/** A new value of `status.request.traced`. */
export interface Trace {
  record: ObjectRef;
  traced: boolean;
}

/** What must be written to the records. */
export interface StatusUpdates {
  claims: MachineMatch[];
  proofs: Proof[];
  reassignments: Reassignment[];
  traces: Trace[];
  /** New values of `status.strangers`, which holds the unmanaged machines beside a record's. */
  unmanagedUpdates: { record: ObjectRef; fingerprints: string }[];
  timeouts: { record: ObjectRef; timeout: RequestTimeout }[];
  healthChanges: HealthChange[];
  losses: Loss[];
  /** Records that may now send their request. */
  turns: ObjectRef[];
  /** Records that share a request which has left no trace, and which is safe to send again. */
  repeats: ObjectRef[][];
}

export interface AuditResult extends StatusUpdates {
  /** Hostnames that appeared beside our requests, beyond what we asked for. */
  surplus: string[];
  /** Hostnames that are billed and that no record accounts for. They are never touched. */
  unmanaged: string[];
  /** An upgrade is under way, so the machines must be listed often until it ends. */
  isUpgrading?: boolean;
}

export function mergeAudits(parts: AuditResult[]): AuditResult {
  return {
    claims: parts.flatMap(({ claims }) => claims),
    proofs: parts.flatMap(({ proofs }) => proofs),
    reassignments: parts.flatMap(({ reassignments }) => reassignments),
    traces: parts.flatMap(({ traces }) => traces),
    unmanagedUpdates: parts.flatMap(({ unmanagedUpdates }) => unmanagedUpdates),
    timeouts: parts.flatMap(({ timeouts }) => timeouts),
    healthChanges: parts.flatMap(({ healthChanges }) => healthChanges),
    losses: parts.flatMap(({ losses }) => losses),
    turns: parts.flatMap(({ turns }) => turns),
    repeats: parts.flatMap(({ repeats }) => repeats),
    surplus: parts.flatMap(({ surplus }) => surplus).sort(),
    unmanaged: parts.flatMap(({ unmanaged }) => unmanaged).sort(),
    isUpgrading: parts.some(({ isUpgrading }) => isUpgrading),
  };
}

export function hasUpdates(updates: StatusUpdates): boolean {
  return Object.values(updates).some((list: unknown[]) => list.length > 0);
}
