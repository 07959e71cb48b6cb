// The NodeGroup fields that steer removal, replacement and repair.
import { z } from 'zod';
import { count, duration, percentage } from './fields.js';

export const disruptionSpec = {
  scaleDownPolicy: z
    .strictObject({
      enabled: z.boolean().optional().describe('Remove nodes that are not needed. Default true.'),
      stabilizationWindowSeconds: count
        .max(3600)
        .optional()
        .describe('How long a node must stay unneeded before it goes. Default 600.'),
      cooldownSeconds: count
        .max(3600)
        .optional()
        .describe('The pause between rounds of removal. Default 600.'),
      cpuThreshold: percentage
        .optional()
        .describe('A node is underused below this share of its CPU, by requests. Default 50.'),
      memoryThreshold: percentage.optional().describe('The same for memory. Default 50.'),
    })
    .optional(),
  costOptimization: z
    .strictObject({
      enabled: z.boolean().optional().describe('Replace nodes by cheaper ones. Default true.'),
      minMonthlySavings: z
        .number()
        .optional()
        .describe('The least that a replacement must save a month. Default 10.'),
      requireApproval: z
        .boolean()
        .optional()
        .describe('Hold each replacement for an `approve` signal. Default false.'),
      strategy: z.string().optional().describe('No effect.'),
      optimizationInterval: z.string().optional().describe('No effect.'),
      maxPerformanceImpact: percentage.optional().describe('No effect.'),
    })
    .optional(),
  disruption: z
    .strictObject({
      drain: z
        .strictObject({
          timeout: duration
            .optional()
            .describe('A drain that takes longer is undone and names its blocker. Default 10m.'),
          force: z
            .boolean()
            .optional()
            .describe('At the timeout, delete the pods that are left, PDB or not. Default false.'),
        })
        .optional(),
    })
    .optional(),
};

export const disruptionStatus = {};
