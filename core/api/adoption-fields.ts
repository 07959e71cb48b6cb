// What a NodeGroup remembers of the pools that `adopt` took over.
import { z } from 'zod';
import { optional } from './fields.js';
import type { Rule } from './rules.js';

const autoscaling = z.strictObject({
  minNodeCount: optional.count('In each zone.'),
  maxNodeCount: optional.count('In each zone.'),
  totalMinNodeCount: optional.count(),
  totalMaxNodeCount: optional.count(),
  locationPolicy: optional.string(),
  autoprovisioned: optional.boolean("GKE's node auto-provisioning made the pool."),
});

export const adoptedPools = z
  .array(
    z.strictObject({
      name: z.string().max(40),
      autoscaling: autoscaling
        .optional()
        .describe(
          "The settings of GKE's autoscaler, which `hand-back` restores. Unset: it was off.",
        ),
    }),
  )
  .max(100)
  .optional()
  .describe(
    'Written by `adopt --pool`, and removed by `hand-back`. A group with no nodePools may buy from these too.',
  );

/**
 * Replacing a group by its manifest would leave these pools with no autoscaler, and lose their
 * settings. `hand-back` pauses the group first. Only an update can break this, so it holds offline.
 */
export const keepsAdoptedPools: Rule<object> = {
  cel:
    '!has(oldSelf.gke) || !has(oldSelf.gke.adoptedPools) || (has(self.gke) && has(self.gke.adoptedPools)) || ' +
    '(has(oldSelf.paused) && oldSelf.paused && has(self.paused) && self.paused)',
  holds: () => true,
  message:
    'without gke.adoptedPools, those pools would have no autoscaler: copy the field into your manifest, use kubectl apply, or run vpsie-autoscaler hand-back',
};

export type AutoscalingSettings = z.infer<typeof autoscaling>;
export type AdoptedPool = NonNullable<z.infer<typeof adoptedPools>>[number];
