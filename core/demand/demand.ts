// Every reason to have machines is stated as a Demand. The sources are listed in sources.ts.
import type { Group } from '../fleet/group.js';
import type { Pod } from '../scheduling/pod.js';

/** Room for pods, a number of machines, or both. Purchases meet it, and removals preserve it. */
export interface Demand {
  /** What users call it, such as `minNodes`. Messages quote it. */
  name: string;
  /** The one group that must meet it. Without a group, any node will do. */
  group?: Group;
  /** The pods that need room. */
  pods: Pod[];
  /** The pods exist only in the simulation, so they are never reported or nominated. */
  placeholders?: boolean;
  /** Nobody asked for it, so it is not reported if a cap leaves it unmet. */
  isOptional?: boolean;
  /** Those of the pods for which a machine has already been granted. They get no second one. */
  alreadyGranted?: ReadonlySet<Pod>;
  /** It is a ProvisioningRequest's, which is met in full or not at all. */
  isAtomic?: boolean;
  /** The fewest machines that the group may have. Machines bought for any other demand count. */
  minMachines?: number;
}
