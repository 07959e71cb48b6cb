// The NodeGroup fields that steer removal, replacement and repair.
import { z } from 'zod';
import { budget } from './budget-fields.js';
import { count, countOrPercent, optional, timestamp } from './fields.js';
import { storedRequirement } from './requirement-fields.js';
import { withRules } from './rules.js';

const isZero = (amount: number | string | undefined): boolean =>
  amount !== undefined && parseInt(String(amount)) === 0;
const celIsZero = (field: string): string =>
  `has(self.${field}) && string(self.${field}).matches('^0+%?$')`;

const drain = z.strictObject({
  timeout: optional.duration(
    'A drain that is blocked for this long is undone and names its blocker. Default 10m.',
  ),
  force: optional.boolean(
    'At the timeout, delete the pods that are left, PDB or not. Default false.',
  ),
  deleteEmptyDirData: optional.boolean(
    'Evict pods that have an emptyDir volume, whose data is then lost. ' +
      'Default false: such a pod keeps its node.',
  ),
  waitForJobs: optional.boolean(
    "Let Jobs' pods finish on the cordoned node, within the timeout. Default false.",
  ),
  surgeSingleReplica: optional.boolean(
    "Have a one-replica Deployment's new pod Ready before the old goes. Default false.",
  ),
});

const rollout = withRules(
  z.strictObject({
    maxSurge: countOrPercent
      .optional()
      .describe('Nodes replaced at once, new machine first. Rounded up. Default 10%.'),
    maxUnavailable: countOrPercent
      .optional()
      .describe(
        'Nodes drained at once with no new machine first, if their pods fit elsewhere. ' +
          'Rounded down. Default 0, or 1 while there is no room to surge.',
      ),
  }),
  {
    field: 'maxUnavailable',
    cel: `!(${celIsZero('maxSurge')} && ${celIsZero('maxUnavailable')})`,
    holds: ({ maxSurge, maxUnavailable }) => !(isZero(maxSurge) && isZero(maxUnavailable)),
    message: 'maxSurge and maxUnavailable must not both be 0',
  },
);

const repair = z.strictObject({
  enabled: optional.boolean('Replace broken nodes. Default true.'),
  notReadyAfter: optional.duration('How long a node may be NotReady. Default 5m.'),
});

export const disruptionSpec = {
  optimizeFor: z
    .enum(['Cost', 'Balanced', 'Latency'])
    .optional()
    .describe(
      'Cost removes nodes sooner and evicts more. Latency evicts less, ' +
        'and holds more room for the pods that it expects. Cost holds none. Default Balanced.',
    ),
  preferencePolicy: z
    .enum(['Respect', 'Ignore'])
    .optional()
    .describe(
      "Respect buys for pods' soft spread, preferred affinity and avoidance of PreferNoSchedule " +
        'taints, and consolidation never undoes them. Ignore takes the saving. Default Respect.',
    ),
  scaleDownPolicy: z
    .strictObject({
      enabled: optional.boolean('Remove nodes that are not needed. Default true.'),
      stabilizationWindowSeconds: count
        .max(3600)
        .optional()
        .describe(
          'How long a node must stay unneeded before it goes. Default 600, or as optimizeFor says.',
        ),
      cooldownSeconds: count
        .max(3600)
        .optional()
        .describe(
          'The pause between rounds of removal. Default: 600 for drains, and none for empty nodes.',
        ),
      cpuThreshold: optional.percentage(
        'A node is underused below this share of its CPU, by requests. Default 50.',
      ),
      memoryThreshold: optional.percentage('The same for memory. Default 50.'),
    })
    .optional(),
  costOptimization: z
    .strictObject({
      enabled: optional.boolean('Replace nodes by cheaper ones. Default true.'),
      minMonthlySavings: z
        .number()
        .optional()
        .describe('The least that a replacement must save a month. Default 10.'),
      requireApproval: optional.boolean(
        'Hold each replacement for an `approve` signal. Default false.',
      ),
      strategy: optional.string('No effect.'),
      optimizationInterval: optional.string('No effect.'),
      maxPerformanceImpact: optional.percentage('No effect.'),
    })
    .optional(),
  disruption: z
    .strictObject({
      budgets: z
        .array(budget)
        .max(16)
        .optional()
        .describe(
          'How many nodes may be removed at once; the strictest wins. ' +
            'Default: 10% for drains, and no limit for empty nodes.',
        ),
      minNodeAge: optional.duration('A younger node is not consolidated. Default 10m.'),
      maxNodeAge: optional.duration('An older node is replaced. Default: no limit.'),
      billingPeriod: optional.duration(
        'Keep an unneeded machine until shortly before its paid period ends.',
      ),
      drain: drain.optional(),
      rollout: rollout.optional(),
      repair: repair.optional(),
    })
    .optional(),
};

const sizeChoice = z.object({
  kubeSizeID: z.int32().optional(),
  offeringIDs: optional.strings(),
  preferredInstanceType: optional.string(),
  allowMixedInstances: optional.boolean(),
  requirements: z.array(storedRequirement).optional(),
  poolTemplate: optional.string('The pool template, as JSON.'),
});

const rolloutStatus = z.object({
  phase: z.enum(['Complete', 'Progressing', 'RolledBack']),
  revision: z.string().describe("A fingerprint of the spec's sizes."),
  updatedNodes: count.describe('Serving machines that need no replacing.'),
  outdatedNodes: count.describe('Machines that are still to be removed.'),
  startedAt: optional.timestamp(),
  requestedAt: optional.timestamp('Machines older than this `roll` are replaced.'),
  lastGood: sizeChoice.optional().describe('The sizes on which the group last settled.'),
  previous: sizeChoice.optional().describe('The sizes in use before lastGood.'),
  rollback: z
    .object({ to: sizeChoice, at: timestamp, reason: z.string() })
    .optional()
    .describe("Overrides the spec's sizes until they change, or until the next `roll`."),
});

const proposal = z.object({
  id: z.string(),
  summary: z.string(),
  remove: z.array(z.string()).describe('The VPSieNodes that would go, as namespace/name.'),
  launch: z.array(z.string()).describe('The sizes that would be bought.'),
  monthlySaving: z.number(),
  proposedAt: timestamp,
  approvedAt: optional.timestamp('Set by the `approve` signal.'),
});

export const disruptionStatus = {
  rollout: rolloutStatus.describe('The progress of rolling replacement.'),
  proposal: proposal.describe('A consolidation that waits for approval.'),
};

export type RolloutStatus = z.infer<typeof rolloutStatus>;
export type Proposal = z.infer<typeof proposal>;
