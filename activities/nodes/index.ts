import { createGrantActivities, type GrantActivities } from './autoscaler/grants.js';
import { createOpeningActivities, type OpeningActivities } from './autoscaler/hold-release.js';
import { createPurchaseActivities, type PurchaseActivities } from './autoscaler/purchases.js';
import { createRemovalActivities, type RemovalActivities } from './autoscaler/removals.js';
import type { Dependencies } from './dependencies.js';
import { createAdoptActivities, type AdoptActivities } from './group/adopt.js';
import { createCommandActivities, type CommandActivities } from './group/commands.js';
import { createReviewActivities, type ReviewActivities } from './group/review.js';
import { createInventoryActivities, type InventoryActivities } from './inventory/watch.js';
import { createMachineActivities, type MachineActivities } from './machine/index.js';

export type Activities = PurchaseActivities &
  OpeningActivities &
  RemovalActivities &
  GrantActivities &
  AdoptActivities &
  CommandActivities &
  ReviewActivities &
  MachineActivities &
  InventoryActivities;

/** The same dependencies, each with connections of its own to the API server. */
export interface Lanes {
  /** Plans, claims and groups. */
  deciding: Dependencies;
  /** A machine's quick steps, and its purchase. */
  stepping: Dependencies;
  /** Evictions and deletions, of which a thousand may wait at once. */
  removing: Dependencies;
}

export function createActivities({ deciding, stepping, removing }: Lanes): Activities {
  return {
    ...createPurchaseActivities(deciding),
    ...createOpeningActivities(deciding),
    ...createRemovalActivities(deciding),
    ...createGrantActivities(deciding),
    ...createAdoptActivities(deciding),
    ...createCommandActivities(deciding),
    ...createReviewActivities(deciding),
    ...createMachineActivities(stepping, removing),
    ...createInventoryActivities(deciding),
  };
}
