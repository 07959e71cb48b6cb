import type { Rates } from '../../providers/gke/core/prices/rates.js';

/** An error for every instance that matches. A field that is left out matches any. */
export interface Shortage {
  zone?: string;
  machineType?: string;
  spot?: boolean;
  /** Such as ZONE_RESOURCE_POOL_EXHAUSTED, QUOTA_EXCEEDED or IP_SPACE_EXHAUSTED. */
  code: string;
}

/** Read whenever they matter. A time of Infinity means never, or until `finishOperations`. */
export class Switches {
  /** How long an operation on a pool takes. */
  operationMs = 200;
  /** How long a Compute operation takes to be DONE, which says nothing of its instances. */
  zoneOperationMs = 50;
  /** From asking for an instance until the attempt, which makes the VM or fails. */
  attemptMs = 100;
  /** Between attempts. A group never gives up. */
  retryMs = 2000;
  /** From a new VM until its Node registers. */
  bootMs = 0;
  /** From a Node's registration until GKE has put the last of its labels on it. */
  labelMs = 700;
  /** From a deletion until the instance is no longer listed. */
  goneAfterMs = 100;
  /** From a preemption or repair until the group tries to make the VM again. */
  recreateAfterMs = 1000;
  /** The longest page, whatever was asked for. */
  pageSize = 500;
  shortages: Shortage[] = [];
  /** A new pool of a type that matches is accepted, and then fails and stays behind in error. */
  poolErrors: { machineType?: string; code: string; message: string }[] = [];
  /** The deletion of an instance that matches is accepted, and then its operation fails. */
  deletionErrors: Shortage[] = [];
  /** How many listings of instances Compute answers in one minute. */
  listingsPerMinute = 1500;
  /** Locations that a list of clusters omits and reports as missing. */
  missingZones: string[] = [];
  deniedPermissions: string[] = [];
  /** Whether the project has enabled the Cloud Resource Manager API, which GKE does not need. */
  resourceManagerEnabled = true;
  /** Whether it has enabled the Cloud Billing API, which has the prices. */
  billingEnabled = true;
  /** Rates that stand in for the list prices, such as `{ 'e2.cpu': [0.02, 0.01] }`. */
  prices: Rates = {};
  /** Machine types and GPUs that a zone does not sell, though its region does. Unset: every zone. */
  unsold: { name: string; zone?: string }[] = [];
}
