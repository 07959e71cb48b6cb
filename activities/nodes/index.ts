import type { ScaleRequest, Scaling } from '../../core/decisions/scale-requests.js';
import { createDecideActivities, type DecideActivities } from './autoscaler/decide.js';
import { createHoldActivities, type HoldActivities } from './autoscaler/hold-release.js';
import type { Dependencies } from './dependencies.js';
import { createAdoptActivities, type AdoptActivities } from './group/adopt.js';
import { announceScaling } from './group/announcements.js';
import { createCommandActivities, type CommandActivities } from './group/commands.js';
import { createReviewActivities, type ReviewActivities } from './group/review.js';
import { writeScaleRequest, type Written } from './group/scale.js';
import { createInventoryActivities, type InventoryActivities } from './inventory/index.js';
import { createMachineActivities, type MachineActivities } from './machine/index.js';

interface ScaleActivities {
  scaleGroup: (request: ScaleRequest) => Promise<Written>;
  announceScaling: (group: string, scaling: Scaling) => Promise<void>;
}

export type Activities = DecideActivities &
  HoldActivities &
  ScaleActivities &
  AdoptActivities &
  CommandActivities &
  ReviewActivities &
  MachineActivities &
  InventoryActivities;

/** The same dependencies, each with connections of its own to the API server. */
interface Lanes {
  /** Plans, claims and groups. */
  deciding: Dependencies;
  /** A machine's quick steps, and its purchase. */
  stepping: Dependencies;
  /** Evictions and deletions, of which a thousand may wait at once. */
  removing: Dependencies;
}

export function createActivities({ deciding, stepping, removing }: Lanes): Activities {
  return {
    ...createDecideActivities(deciding),
    ...createHoldActivities(deciding),
    scaleGroup: (request) => writeScaleRequest(deciding, request),
    announceScaling: (group, scaling) => announceScaling(deciding, group, scaling),
    ...createAdoptActivities(deciding),
    ...createCommandActivities(deciding),
    ...createReviewActivities(deciding),
    ...createMachineActivities(stepping, removing),
    ...createInventoryActivities(deciding),
  };
}
