// What a user can say of prices on GKE.
import { z } from 'zod';
import { text } from './fields.js';

const price = z.number().positive();

const familyRates = z.strictObject({
  cpu: price.describe('One vCPU for an hour.'),
  memory: price.describe('One GiB for an hour.'),
  spotCpu: price.optional().describe('One Spot vCPU for an hour.'),
  spotMemory: price.optional().describe('One Spot GiB for an hour.'),
});

const discount = z.strictObject({
  percent: z.number().min(0).max(99).describe('How much less than the list price you pay.'),
  families: z
    .array(text(/^[a-z][a-z0-9]*$/, 'must be a machine family such as n2', 16))
    .min(1)
    .max(64)
    .optional()
    .describe('The machine families that it covers. Unset: all.'),
  capacityType: z
    .enum(['on-demand', 'spot'])
    .optional()
    .describe('The capacity type that it covers. Unset: both.'),
});

export const gkePrices = z.strictObject({
  discounts: z
    .array(discount)
    .max(32)
    .optional()
    .describe(
      "Taken off the list price of a node's machine, GPUs and local SSDs. The first that covers the node applies.",
    ),
  families: z
    .record(z.string(), familyRates)
    .meta({ maxProperties: 64 })
    .optional()
    .describe('Rates by machine family, such as n2.'),
  nodePools: z
    .record(z.string(), price)
    .meta({ maxProperties: 32 })
    .optional()
    .describe('The monthly price of one node, by pool. It wins over any rate.'),
});

export type GkePrices = z.infer<typeof gkePrices>;
