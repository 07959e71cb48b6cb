import { createDecideActivities } from './autoscaler/decide.js';
import { createHoldRelease } from './autoscaler/hold-release.js';
import type { Dependencies } from './dependencies.js';
import { adoptGroup, findSuccessor } from './group/adopt.js';
import { announceScaling } from './group/announcements.js';
import { applyCommand } from './group/commands.js';
import { deletePool } from './group/own-pools.js';
import { reviewGroup } from './group/review.js';
import { scaleGroup } from './group/scale.js';
import { auditInventory, readInventoryState } from './inventory/audit.js';
import { recordInventory } from './inventory/record.js';
import { createMachineActivities } from './machine/index.js';

export type Activities = ReturnType<typeof createActivities>;

/** The same dependencies, each with connections of its own to the API server. */
interface Lanes {
  /** Plans, claims and groups. */
  deciding: Dependencies;
  /** A new machine's steps until it is Ready, which pods are waiting for. */
  launching: Dependencies;
  /** A machine's other quick steps. */
  stepping: Dependencies;
  /** Evictions and deletions, of which a thousand may wait at once. */
  removing: Dependencies;
  /** The taints and deletion costs that steer scale-in, which nothing else may wait behind. */
  steering: Dependencies;
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- It defines the type.
export function createActivities({ deciding, launching, stepping, removing, steering }: Lanes) {
  return {
    ...createDecideActivities(deciding, steering),
    ...createMachineActivities(launching, stepping, removing),
    releaseHeldNodes: createHoldRelease(deciding),
    scaleGroup: scaleGroup.bind(null, deciding),
    announceScaling: announceScaling.bind(null, deciding),
    adoptGroup: adoptGroup.bind(null, deciding),
    findSuccessor: findSuccessor.bind(null, deciding),
    applyCommand: applyCommand.bind(null, deciding),
    reviewGroup: reviewGroup.bind(null, deciding),
    deletePool: deletePool.bind(null, removing),
    auditInventory: auditInventory.bind(null, deciding),
    recordInventory: recordInventory.bind(null, deciding),
    readInventoryState: readInventoryState.bind(null, deciding),
  };
}
