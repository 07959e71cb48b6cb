import type { Dependencies } from '../dependencies.js';
import { createDrainActivities, type DrainActivities } from './drain.js';
import { createReleaseActivities, type ReleaseActivities } from './release.js';
import { createRequestActivities, type RequestActivities } from './request.js';
import { createServeActivities, type ServeActivities } from './serve.js';

export type MachineActivities = RequestActivities &
  ServeActivities &
  DrainActivities &
  ReleaseActivities;

/** @param removing Has connections of its own, since a thousand evictions may wait at once. */
export function createMachineActivities(
  stepping: Dependencies,
  removing: Dependencies,
): MachineActivities {
  const { evictPods, awaitVolumes } = createDrainActivities(removing);
  const { deleteMachine } = createReleaseActivities(removing);
  return {
    ...createRequestActivities(stepping),
    ...createServeActivities(stepping),
    ...createDrainActivities(stepping),
    ...createReleaseActivities(stepping),
    ...{ evictPods, awaitVolumes, deleteMachine },
  };
}
