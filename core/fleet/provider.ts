import type { VpsieNodeSpec } from '../api/vpsie-node.js';
import type { Offering } from './offering.js';

/** The provider's cluster that a group's machines belong to, as recorded on each of its VPSieNodes. */
export type ProviderLocation = Pick<VpsieNodeSpec, 'resourceIdentifier' | 'datacenterID' | 'gke'>;

export type ProviderErrorKind =
  /** This offering is sold out; another may not be. */
  | 'OutOfStock'
  | 'OverQuota'
  /** The provider said no, and would again: wrong credentials, an unknown cluster or size. */
  | 'Refused'
  /** A write may or may not have taken effect. It must not be repeated blindly. */
  | 'Unclear'
  /** Nothing happened, and the same call may work later. */
  | 'Transient';

/** Its message is fit for a condition: it names the cause and the fix, and holds no secret. */
export class ProviderError extends Error {
  override name = 'ProviderError';

  constructor(
    readonly kind: ProviderErrorKind,
    message: string,
    /** How long the provider has asked us to wait. */
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

/** The provider itself said no to a purchase, in words that do not prove that nothing was bought. */
export class UnexplainedRefusal extends ProviderError {
  constructor(message: string) {
    super('Unclear', message);
  }
}

/** A size that exists, or that the group names, and that cannot be bought now. */
export interface Unavailable {
  id: string;
  reason: string;
  message: string;
  /** Set if it is known to be a Spot size. */
  spot?: boolean;
  /** The group is told of it, though it does not name the size. */
  concernsGroup?: boolean;
}

/** Whether a machine could be deleted again, judged by the machines that are there. */
export interface Deletability {
  /** Undefined while there is no machine to judge by. */
  holds: boolean | undefined;
  reason: string;
  message: string;
}

/** A pool that this installation has created, and has not been handed to another autoscaler. */
export interface CreatedPool {
  name: string;
  /** The NodeGroup that it was created for, as `namespace/name`. */
  group: string;
  /** It is broken, or keeps other pools from being created, so it is deleted sooner. */
  isInTheWay?: boolean;
}

export const NOT_LISTED_YET = 'The provider has not listed its sizes yet.';

export interface Catalogue {
  /** Set where groups can create pools. The time that one may be empty is in milliseconds. */
  ownPools?: { created: CreatedPool[]; deleteAfter: number };
  location: ProviderLocation;
  offerings: Offering[];
  unavailable?: Unavailable[];
  /** The version that new machines get, such as `v1.34.1`. */
  kubernetesVersion?: string;
  /** Set where a deletion needs an id that the provider may not give. If false, nothing is bought. */
  deletable?: Deletability;
}

/** A machine that the provider is billing. */
export interface ListedMachine {
  hostname: string;
  /** The key to delete it by. */
  id?: string;
  number?: number;
  ipAddress?: string;
  /** When the provider says that it made the machine. */
  createdAt?: number;
}
