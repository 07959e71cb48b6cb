import { GrantGate } from './autoscaler/gate.js';
import { createGrantActivities, type GrantActivities } from './autoscaler/grants.js';
import { createOpeningActivities, type OpeningActivities } from './autoscaler/openings.js';
import { createPurchaseActivities, type PurchaseActivities } from './autoscaler/purchases.js';
import { createRemovalActivities, type RemovalActivities } from './autoscaler/removals.js';
import type { Dependencies } from './dependencies.js';
import { createAdoptActivities, type AdoptActivities } from './group/adopt.js';
import { createCommandActivities, type CommandActivities } from './group/commands.js';
import { createReviewActivities, type ReviewActivities } from './group/review.js';
import { createLedgerActivities, type LedgerActivities } from './ledger.js';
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

/** @param forMachines The same, with a lane to the API server that a thousand machines may fill. */
export function createActivities(
  dependencies: Dependencies,
  forMachines: Dependencies,
): Activities {
  const gate = new GrantGate();
  return {
    ...createPurchaseActivities(dependencies, gate),
    ...createOpeningActivities(dependencies),
    ...createRemovalActivities(dependencies, gate),
    ...createGrantActivities(dependencies, gate),
    ...createAdoptActivities(dependencies),
    ...createCommandActivities(dependencies),
    ...createReviewActivities(dependencies),
    ...createRequestActivities(forMachines),
    ...createServeActivities(forMachines),
    ...createDrainActivities(forMachines),
    ...createReleaseActivities(forMachines),
    ...createLedgerActivities(dependencies),
  };
}
