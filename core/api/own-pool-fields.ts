// What a NodeGroup's status says of the pools that the group creates.
import { z } from 'zod';
import { optional, timestamp } from './fields.js';

const ownPool = z.object({
  name: z.string(),
  requestedAt: optional.timestamp('Written before it is asked for, and kept until it is listed.'),
  emptySince: optional.timestamp('Since when it has had no machine.'),
  occupiedAt: optional.timestamp('When it was last found to hold a machine that is not ours.'),
  retiredAt: optional.timestamp('When it was chosen for deletion. Nothing is bought in it after.'),
  retryAt: optional.timestamp('When a refused deletion is tried again.'),
  deletedAt: optional.timestamp('When it was seen to be gone. Its name is not used for an hour.'),
});

const skippedOffering = z.object({
  machineType: optional.string('Unset: every type.'),
  accelerator: optional.string('Unset: with or without any.'),
  zone: optional.string('Unset: every zone.'),
  reason: z.string(),
  message: z.string(),
  revision: z.string().describe('It holds only for these requirements and this template.'),
  until: timestamp,
});

export const ownPoolStatus = {
  ownPools: z.array(ownPool).describe('The pools that the group has created.'),
  skippedOfferings: z
    .array(skippedOffering)
    .describe('What the provider would not create a pool for. It is not tried again for a while.'),
};

export type OwnPoolEntry = z.infer<typeof ownPool>;
export type SkippedOffering = z.infer<typeof skippedOffering>;
