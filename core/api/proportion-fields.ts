// A StateMonitor's rules. The names are cluster-proportional-autoscaler's, so its JSON can be pasted.
import { z } from 'zod';
import { count, optional, requirement, stringMap } from './fields.js';
import { withRules, type Rule } from './rules.js';

const ratio = z.number().min(0);
const steps = z.array(z.array(count).length(2)).max(256);

const max = optional.count('The most replicas, over any other rule. 0 is no limit.');
const includeUnschedulableNodes = optional.boolean(
  'Count cordoned nodes too, and those that are no longer Ready. Unset: true.',
);

const minUpToMax: Rule<{ min?: number; max?: number }> = {
  field: 'max',
  cel: '!has(self.min) || !has(self.max) || self.max == 0 || self.min <= self.max',
  holds: ({ min = 0, max }) => !max || min <= max,
  message: 'max must be at least min',
};

export const linear = withRules(
  z.strictObject({
    nodesPerReplica: ratio.optional().describe('Fractions are allowed. 0 is the same as unset.'),
    coresPerReplica: ratio.optional().describe('The same for cores. The larger count wins.'),
    min: optional.count('The fewest replicas. Unset or 0: 1.'),
    max,
    preventSinglePointFailure: optional.boolean('At least 2 replicas once there are 2 nodes.'),
    includeUnschedulableNodes,
  }),
  {
    cel:
      '(has(self.nodesPerReplica) && self.nodesPerReplica > 0.0) || ' +
      '(has(self.coresPerReplica) && self.coresPerReplica > 0.0)',
    holds: (rule) => Boolean(rule.nodesPerReplica || rule.coresPerReplica),
    message: 'set nodesPerReplica, coresPerReplica or both above 0',
  },
  minUpToMax,
);

export const ladder = withRules(
  z.strictObject({
    nodesToReplicas: steps.optional().describe('Pairs of [threshold, replicas], in any order.'),
    coresToReplicas: steps.optional().describe('The same for cores. The larger count wins.'),
    min: optional.count('The fewest replicas. Unset: 0.'),
    max,
    includeUnschedulableNodes,
  }),
  minUpToMax,
);

const expression = withRules(requirement.extend({ key: z.string().min(1) }), {
  field: 'values',
  cel: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
  holds: ({ operator, values }) => operator.endsWith('In') === Boolean(values?.length),
  message: 'In and NotIn need values, and Exists and DoesNotExist take none',
});

export const nodeSelector = z.strictObject({
  matchLabels: stringMap.optional(),
  matchExpressions: z.array(expression).max(64).optional(),
});

export type Linear = z.output<typeof linear>;
export type Ladder = z.output<typeof ladder>;
