import { createGrantActivities, type GrantActivities } from './autoscaler/grants.js';
import { createOpeningActivities, type OpeningActivities } from './autoscaler/hold-release.js';
import { createPurchaseActivities, type PurchaseActivities } from './autoscaler/purchases.js';
import { createRemovalActivities, type RemovalActivities } from './autoscaler/removals.js';
import type { Dependencies } from './dependencies.js';
import { createAdoptActivities, type AdoptActivities } from './group/adopt.js';
import { createCommandActivities, type CommandActivities } from './group/commands.js';
import { createReviewActivities, type ReviewActivities } from './group/review.js';
import { createLedgerActivities, type LedgerActivities } from './inventory/watch.js';
import { createDrainActivities, type DrainActivities } from './machine/drain.js';
import { createReleaseActivities, type ReleaseActivities } from './machine/release.js';
import { createRequestActivities, type RequestActivities } from './machine/request.js';
import { createServeActivities, type ServeActivities } from './machine/serve.js';

export type Activities = PurchaseActivities &
  OpeningActivities &
  RemovalActivities &
  GrantActivities &
  AdoptActivities &
  CommandActivities &
  ReviewActivities &
  RequestActivities &
  ServeActivities &
  DrainActivities &
  ReleaseActivities &
  LedgerActivities;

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
  const { evictPods, awaitVolumes } = createDrainActivities(removing);
  const { deleteMachine } = createReleaseActivities(removing);
  return {
    ...createPurchaseActivities(deciding),
    ...createOpeningActivities(deciding),
    ...createRemovalActivities(deciding),
    ...createGrantActivities(deciding),
    ...createAdoptActivities(deciding),
    ...createCommandActivities(deciding),
    ...createReviewActivities(deciding),
    ...createRequestActivities(stepping),
    ...createServeActivities(stepping),
    ...createDrainActivities(stepping),
    ...createReleaseActivities(stepping),
    ...createLedgerActivities(deciding),
    ...{ evictPods, awaitVolumes, deleteMachine },
  };
}
