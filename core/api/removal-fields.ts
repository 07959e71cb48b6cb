// The fields of a VPSieNode's status that record why it stays, why it goes, and how its drain went.
import { z } from 'zod';
import { optional, timestamp } from './fields.js';
import { RETIREMENT_CODES } from './phases.js';

const verdict = z.object({
  removable: z.boolean(),
  code: z.string(),
  reason: z.string(),
  since: timestamp,
  removal: z.enum(RETIREMENT_CODES).optional().describe('The removal that it waits for.'),
});

const retirement = z.object({
  code: z.enum(RETIREMENT_CODES),
  reason: z.string(),
  requestedBy: z.string(),
  requestedAt: timestamp,
  monthlySaving: z.number().optional(),
  payback: z.string().optional().describe('The sum that made its evictions worth while.'),
  replacements: optional.strings(
    'The VPSieNodes, as namespace/name, that must be usable before the drain starts.',
  ),
});

const drainFailure = z.object({
  code: z.string(),
  reason: z.string(),
  pod: optional.string('The pod that blocked the drain, as namespace/name.'),
  refused: optional.boolean("An admission webhook or policy refused that pod's eviction."),
  workload: optional.string('A fingerprint that the pod shares with its replicas.'),
  replicasLeft: optional.count(
    'How many of those the node still ran, if the drain had evicted others.',
  ),
  fingerprint: optional.string('Changes when the cause does.'),
});

const taintDrain = z.object({
  state: z.enum(['Waiting', 'Blocked', 'Evicting']),
  reason: z.string(),
  since: timestamp,
  slippedPods: optional.strings(
    "The UIDs of the pods that landed before the group's taints were on the new node.",
  ),
});

export const removalStatus = {
  verdict: verdict.describe('Why the node stays, or since when it has not been needed.'),
  retirement: retirement.describe('The decision to remove the machine.'),
  evictedPods: z.array(z.string()).describe('What the drain has evicted so far.'),
  drainFailedAt: timestamp.describe('When a drain was last undone, or refused.'),
  drainFailure: drainFailure.describe(
    'Why the drain failed. No drain starts until this cause has changed.',
  ),
  taintDrain: taintDrain.describe("Set while the node runs pods that its group's taints rule out."),
};

export type Retirement = z.infer<typeof retirement>;
export type DrainFailure = z.infer<typeof drainFailure>;
export type TaintDrain = z.infer<typeof taintDrain>;
export type RemovalStatus = Partial<z.infer<z.ZodObject<typeof removalStatus>>>;
