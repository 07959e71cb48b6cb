// What comparing a provider's machines with our records can bring to light.
import type { ListedMachine } from '../fleet/provider.js';
import type { Problem } from '../lifecycle/transitions.js';
import type { ObjectRef } from '../api/names.js';
import type { Doubt } from '../api/vpsie-node.js';

/** A machine that is there, with its Node if it has one. */
export interface Found {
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
export interface MachineMatch extends Found, Certainty {
  record: ObjectRef;
  /** The record's machine until now, in whose place the provider has put this one. */
  succeeds?: string;
}

/** The evidence about a record's machine has changed. */
export interface Proof extends Certainty {
  record: ObjectRef;
  /** The machine that was judged. Undefined while the record has none. */
  hostname?: string;
  /** It is a person who has settled it. */
  confirmed?: boolean;
}

/** A record lets go of an unproven machine, without deleting it. */
export interface Reassignment {
  record: ObjectRef;
  from: string;
  cause: 'NotOurs' | 'Vanished';
  /** The candidate that it takes instead, or `wait` if its own may yet come. */
  to?: Found | 'wait';
  /** Undefined if a person has named the machine. */
  doubt?: Doubt;
}

/**
 * Only a listing taken after a deadline can say that nothing came before it, so it is the ledger
 * that finds a request `unresolved` (buy another), `overdue` (fail it), `stalled` (fail it, but
 * count its machine against caps) and `closed` (stop watching).
 */
export type RequestTimeout = 'unresolved' | 'overdue' | 'stalled' | 'closed';

/** How the machine of a Ready record stands, when that has changed. */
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
  problem: Problem;
  /** What is left to delete. */
  hostname?: string;
}

/** A new value of `status.request.firstListed`. */
export interface FirstListing {
  record: ObjectRef;
  firstListed: string;
}

/** What must be written down. */
export interface StatusUpdates {
  claims: MachineMatch[];
  proofs: Proof[];
  moves: Reassignment[];
  firstListings: FirstListing[];
  /** New values of `status.strangers`. */
  neighbours: { record: ObjectRef; strangers: string }[];
  lapses: { record: ObjectRef; lapse: RequestTimeout }[];
  sightings: HealthChange[];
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
  strangers: string[];
  /** An upgrade is under way, and its end will be news. */
  isUpgrading?: boolean;
}

export function mergeAudits(parts: AuditResult[]): AuditResult {
  return {
    claims: parts.flatMap(({ claims }) => claims),
    proofs: parts.flatMap(({ proofs }) => proofs),
    moves: parts.flatMap(({ moves }) => moves),
    firstListings: parts.flatMap(({ firstListings }) => firstListings),
    neighbours: parts.flatMap(({ neighbours }) => neighbours),
    lapses: parts.flatMap(({ lapses }) => lapses),
    sightings: parts.flatMap(({ sightings }) => sightings),
    losses: parts.flatMap(({ losses }) => losses),
    turns: parts.flatMap(({ turns }) => turns),
    repeats: parts.flatMap(({ repeats }) => repeats),
    surplus: parts.flatMap(({ surplus }) => surplus).sort(),
    strangers: parts.flatMap(({ strangers }) => strangers).sort(),
    isUpgrading: parts.some(({ isUpgrading }) => isUpgrading),
  };
}
