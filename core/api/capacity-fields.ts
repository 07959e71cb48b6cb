// The NodeGroup fields that steer purchases.
import { z } from 'zod';
import { groupDevices, learnedDevices } from './device-fields.js';
import { count, labelAliases, optional, quantity, stringMap, taints, timestamp } from './fields.js';

export const capacitySpec = {
  priority: z
    .int32()
    .optional()
    .describe('Groups with a higher priority are filled first, whatever the price. Default 0.'),
  limits: z
    .strictObject({
      cpu: quantity.optional().describe('Total cores of the machines.'),
      memory: quantity.optional().describe('Total memory of the machines.'),
      'nvidia.com/gpu': optional.count('Total GPUs of the machines, as their nodes offer them.'),
      monthlyCost: z.number().min(0).optional().describe('Total monthly price of the machines.'),
    })
    .optional()
    .describe('Hard caps beside maxNodes. Machines that are being provisioned count.'),
  headroom: z
    .strictObject({
      pods: z
        .array(
          z.strictObject({
            count: count.max(10_000),
            requests: z.record(z.string(), quantity).describe('The requests of one such pod.'),
          }),
        )
        .max(16)
        .optional()
        .describe('Keep room for this many more pods of each shape.'),
      percent: count
        .max(1000)
        .optional()
        .describe("Keep this share of the CPU and memory that the group's pods request free too."),
    })
    .optional()
    .describe('Spare room, kept without placeholder pods.'),
  devices: groupDevices.optional(),
  labelAliases: labelAliases
    .optional()
    .describe(
      'Each key is put on every node, with the value of the label that it names. ' +
        "For pods that select on another autoscaler's labels.",
    ),
  startupTaints: taints
    .optional()
    .describe('Taints that a new node carries until something else, such as a CNI, lifts them.'),
};

export const capacityStatus = {
  learned: z
    .array(
      z.object({
        offering: z.string(),
        template: optional.string(),
        allocatable: stringMap,
        labels: stringMap.optional(),
        attachLimits: z.record(z.string(), count).optional(),
        devices: learnedDevices.optional(),
        bootSeconds: count.optional().describe('The usual time from a purchase to Ready.'),
      }),
    )
    .optional()
    .describe(
      'What joined nodes of each size really offered, less static pods. It replaces the estimate.',
    ),
  unhelpful: z
    .array(z.object({ offering: z.string(), shape: z.string(), until: timestamp }))
    .optional()
    .describe('Sizes that were bought for a kind of pod which then would not run on them.'),
};
