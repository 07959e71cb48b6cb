// The NodeGroup fields for GKE.
import { z } from 'zod';
import { adoptedPools } from './adoption-fields.js';
import { optional, text } from './fields.js';
import { gkePrices } from './gke-price-fields.js';
import { GOOGLE_NAME, poolTemplate } from './gke-pool-fields.js';
import { notBoth, withRules } from './rules.js';

const PROJECT_ID = /^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$/;

export const gkeName = text(GOOGLE_NAME, 'must be lower-case letters, digits and -', 40);
const projectId = text(PROJECT_ID, 'must be a project id such as my-project', 100);

export const gkeSite = z.strictObject({
  project: projectId.describe("The project's id."),
  cluster: gkeName.describe('The cluster that the autoscaler runs in.'),
  location: gkeName.describe("The cluster's region or zone."),
});

const gke = withRules(
  z.strictObject({
    ...gkeSite.shape,
    location: gkeName
      .optional()
      .describe('Needed only if two clusters of the project share a name.'),
    nodePools: z
      .array(gkeName)
      .min(1)
      .max(32)
      .optional()
      .describe(
        "The pools to add nodes to. GKE's own autoscaling must be off in them. Unset: the group creates its own pools.",
      ),
    poolTemplate: poolTemplate
      .optional()
      .describe('The settings of the pools that the group creates. A change replaces its nodes.'),
    deleteEmptyPoolsAfter: optional.duration(
      'How long a pool that the group created may be empty before it is deleted. Default 1h.',
    ),
    adoptedPools,
    prices: gkePrices.optional().describe("Your discounts, or prices that stand in for Google's."),
  }),
  {
    field: 'nodePools',
    cel: '!has(self.nodePools) || self.nodePools.all(a, self.nodePools.exists_one(b, a == b))',
    holds: ({ nodePools = [] }) => new Set(nodePools).size === nodePools.length,
    message: 'nodePools may name a pool only once',
  },
  {
    field: 'poolTemplate',
    ...notBoth(
      'nodePools',
      'poolTemplate',
      'poolTemplate is for pools that the group creates, and cannot be set together with nodePools',
    ),
  },
);

export const gkeSpec = {
  gke: gke.optional().describe('Scale node pools of GKE. Unset: the group buys from VPSie.'),
  spotConfig: z
    .strictObject({
      enabled: optional.boolean(
        'False buys no Spot machine, and replaces those that run. Default true.',
      ),
      maxSpotPercentage: optional.percentage(
        "No purchase takes the spot share of the group's nodes above this. Default 80.",
      ),
      fallbackToOnDemand: optional.boolean(
        'Buy on demand while spot machines cannot be had. Default true.',
      ),
      interruptionGracePeriod: optional.string('No effect: the provider decides.'),
      allowedInterruptionRate: optional.percentage('No effect.'),
    })
    .optional()
    .describe(
      'Asks for Spot machines. Unset: none is bought, unless the requirements name Spot or the group names only Spot pools.',
    ),
};

export type GkeLocation = z.infer<typeof gkeSite>;
export type GkeSpec = z.infer<typeof gke>;
