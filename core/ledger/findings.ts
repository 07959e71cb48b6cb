// What comparing a provider's machines with our records can bring to light.
import type { ListedMachine } from '../fleet/provider.js';
import type { Problem } from '../lifecycle/transitions.js';
import type { ObjectRef } from '../resources/names.js';

/** Ties a record to its machine, or adds to what a record knows of it. */
export interface Claim {
  record: ObjectRef;
  machine: ListedMachine;
  /** It has no UID where the name is ours alone, so that a rebuilt machine's Node counts too. */
  node?: { name: string; uid?: string };
  unproven?: boolean;
  /** The record's machine until now, in whose place the provider has put this one. */
  succeeds?: string;
}

/**
 * Only a listing taken after a deadline can say that nothing came before it, so it is the ledger
 * that finds a request `unresolved` (buy another), `overdue` (fail it), `stalled` (fail it, but
 * count its machine against caps) and `closed` (stop watching).
 */
export type Lapse = 'unresolved' | 'overdue' | 'stalled' | 'closed';

/** How the machine of a Ready record stands, when that has changed. */
export interface Sighting {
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

/** What must be written down. */
export interface Entries {
  claims: Claim[];
  lapses: { record: ObjectRef; lapse: Lapse }[];
  sightings: Sighting[];
  losses: Loss[];
  /** Records that may now send their request. */
  turns: ObjectRef[];
  /** Records that share a request which has left no trace, and which is safe to send again. */
  repeats: ObjectRef[][];
}

export interface Findings extends Entries {
  /** Hostnames that appeared beside our requests, beyond what we asked for. */
  surplus: string[];
  /** Hostnames that are billed and that no record accounts for. They are never touched. */
  strangers: string[];
}

export function mergeFindings(parts: Findings[]): Findings {
  return {
    claims: parts.flatMap(({ claims }) => claims),
    lapses: parts.flatMap(({ lapses }) => lapses),
    sightings: parts.flatMap(({ sightings }) => sightings),
    losses: parts.flatMap(({ losses }) => losses),
    turns: parts.flatMap(({ turns }) => turns),
    repeats: parts.flatMap(({ repeats }) => repeats),
    surplus: parts.flatMap(({ surplus }) => surplus).sort(),
    strangers: parts.flatMap(({ strangers }) => strangers).sort(),
  };
}
