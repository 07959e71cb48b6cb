// How a NodeGroup, its status and a file of offerings describe the devices of a size.
import { z } from 'zod';
import { optional, quantity } from './fields.js';
import { withRules } from './rules.js';

/** The most sets that describe one size. */
export const MOST_DEVICE_SETS = 32;
/** The most devices in one set. */
export const MOST_DEVICES = 1024;

const attribute = z.strictObject({
  int: z.int().optional(),
  bool: optional.boolean(),
  string: z.string().max(64).optional(),
  version: z.string().max(64).optional(),
});

const oneValue = withRules(attribute, {
  cel: '[has(self.int), has(self.bool), has(self.string), has(self.version)].exists_one(x, x)',
  holds: (value) => Object.values(value).filter((one) => one !== undefined).length === 1,
  message: 'an attribute must have exactly one of int, bool, string and version',
});

const attributes = (
  value: typeof attribute,
): z.ZodOptional<z.ZodRecord<z.ZodString, typeof attribute>> =>
  z
    .record(z.string(), value)
    .meta({ maxProperties: 32 })
    .optional()
    .describe('What they all have, written as in a ResourceSlice.');

const declared = z.strictObject({
  driver: z.string().min(1).max(63).describe('The driver that publishes them.'),
  count: z.int32().min(1).max(MOST_DEVICES).optional().describe('How many a node has. Default 1.'),
  attributes: attributes(oneValue),
  capacity: z
    .record(z.string(), z.strictObject({ value: quantity }))
    .meta({ maxProperties: 32 })
    .optional()
    .describe('The capacity of each, written as in a ResourceSlice.'),
});

const learned = z.object({
  ...declared.shape,
  attributes: attributes(attribute),
  varying: z
    .record(z.string(), z.array(attribute))
    .optional()
    .describe('The attributes that differ between them, with a value for each device.'),
  unmodelled: optional.string('A feature of theirs that plans do not model.'),
});

export const offeringDevices = z.array(declared).max(MOST_DEVICE_SETS);

export const groupDevices = z
  .array(
    declared.extend({
      offerings: z
        .array(z.string().max(128))
        .max(500)
        .optional()
        .describe('The sizes or GKE pools that have them, by id or name. Default: all.'),
    }),
  )
  .max(MOST_DEVICE_SETS)
  .describe(
    'The devices that new nodes will publish in ResourceSlices. What a node has shown replaces them.',
  );

export const learnedDevices = z.array(learned).describe('The devices in its ResourceSlices.');

export type Attribute = z.infer<typeof attribute>;
/** Devices of one kind on one node. */
export type DeviceSet = z.infer<typeof learned>;
