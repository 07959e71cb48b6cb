/** An error for every instance that matches. A field that is left out matches any. */
export interface Shortage {
  zone?: string;
  machineType?: string;
  spot?: boolean;
  /** Such as ZONE_RESOURCE_POOL_EXHAUSTED, QUOTA_EXCEEDED or IP_SPACE_EXHAUSTED. */
  code: string;
}

/** Read whenever they matter. A time of Infinity means never, or until `finishOperations`. */
export interface Switches {
  /** How long an operation on a pool takes. */
  operationMs: number;
  /** How long a Compute operation takes to be DONE, which says nothing of its instances. */
  zoneOperationMs: number;
  /** From asking for an instance until the attempt, which makes the VM or fails. */
  attemptMs: number;
  /** Between attempts. A group never gives up. */
  retryMs: number;
  /** From a new VM until its Node registers. */
  bootMs: number;
  /** From a Node's registration until GKE has put the last of its labels on it. */
  labelMs: number;
  /** From a deletion until the instance is no longer listed. */
  goneAfterMs: number;
  /** From a preemption or repair until the group tries to make the VM again. */
  recreateAfterMs: number;
  /** The longest page, whatever was asked for. */
  pageSize: number;
  shortages: Shortage[];
  /** The deletion of an instance that matches is accepted, and then its operation fails. */
  deletionErrors: Shortage[];
  /** How many listings of instances Compute answers in one minute. */
  listingsPerMinute: number;
  /** Locations that a list of clusters omits and reports as missing. */
  missingZones: string[];
  deniedPermissions: string[];
  /** Whether the project has enabled the Cloud Resource Manager API, which GKE does not need. */
  resourceManagerEnabled: boolean;
}

export function defaultSwitches(): Switches {
  return {
    operationMs: 200,
    zoneOperationMs: 50,
    attemptMs: 100,
    retryMs: 2000,
    bootMs: 0,
    labelMs: 700,
    goneAfterMs: 100,
    recreateAfterMs: 1000,
    pageSize: 500,
    shortages: [],
    deletionErrors: [],
    listingsPerMinute: 1500,
    missingZones: [],
    deniedPermissions: [],
    resourceManagerEnabled: true,
  };
}
