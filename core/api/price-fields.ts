// Where a price came from. Offerings carry this, and statuses and commands show it.
import { z } from 'zod';

export const priceSource = z.object({
  kind: z
    .string()
    .describe("Live for the provider's API, BuiltIn for our table, or Stated for the user's own."),
  description: z.string().describe('The source, in words.'),
  asOf: z.string().optional().describe('The day on which the prices were read from the provider.'),
});

export type PriceSource = z.infer<typeof priceSource>;
