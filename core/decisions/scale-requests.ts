// A decision is split into one request for each group, which that group's workflow carries out.
import type { ObjectRef } from '../api/names.js';
import type { Retirement } from '../api/vpsie-node.js';
import type { GrantedMachine, Owner } from '../groups/grants.js';

/** Ties a decision to the run that made it, for a short time. */
export interface Validity {
  workflowId?: string;
  runId?: string;
  until: number;
}

export interface RetiringMachine {
  record: ObjectRef;
  group: string;
  offering: string;
  nodeName?: string;
  retirement: Retirement;
  /** How many pods the decision expected to move off it. */
  podCount: number;
}

export interface Scaling {
  create: GrantedMachine[];
  retire: RetiringMachine[];
}

/** A removal goes, with its replacements, to the group of its first machine, to be written as one. */
export interface ScaleRequest extends Scaling {
  id: string;
  group: string;
  /** The groups of the new machines, by key. */
  owners: Record<string, Owner>;
  validity: Validity;
}

export interface ScaleResult {
  id: string;
  /** For each group that was to buy, why it could not, or no message if it has. */
  purchases: { group: string; refusal?: string }[];
  /** Some of the request was not written, so the decision must be made again. */
  isIncomplete: boolean;
  /** Why not, if the cause is not that of one group. */
  problem?: string;
}

const BATCH_SIZE = 32;

export const EXPIRED = 'the decision was over 30 s old before it could be written';

/** The part of a scaling that changes this group. */
export function shareOf({ create, retire }: Scaling, key: string): Scaling {
  return {
    create: create.filter(({ group }) => group === key),
    retire: retire.filter(({ group }) => group === key),
  };
}

export function groupsIn({ create, retire }: Scaling): string[] {
  return [...new Set([...create, ...retire].map(({ group }) => group))];
}

/** A request with removals stays whole, since they stand or fall with their replacements. */
export function inBatches(request: ScaleRequest): ScaleRequest[] {
  if (request.retire.length > 0) return [request];
  const count = Math.ceil(request.create.length / BATCH_SIZE);
  return Array.from({ length: count }, (_, index) => ({
    ...request,
    create: request.create.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE),
  }));
}
