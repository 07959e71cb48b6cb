import type { Call } from '../cloud-simulator.js';
import type { Instances } from './instances.js';
import type { Cluster, CodedMessage } from './model.js';
import type { Pools } from './pools.js';
import type { Switches } from './switches.js';

export interface ZoneOperation {
  name: string;
  doneAt: number;
  clientOperationId?: string;
  /** The API reports them once the operation is DONE. */
  errors: CodedMessage[];
}

/** All that the simulated Google holds. */
export interface Cloud {
  switches: Switches;
  clusters: Cluster[];
  pools: Pools;
  instances: Instances;
  zoneOperations: ZoneOperation[];
  /** The listings of instances in the current minute of Compute's rate quota. */
  listings: { since: number; count: number };
}

export interface Route {
  line: string;
  permission?: string;
  /** Returns the reply's body, or throws a Refusal. */
  handle(cloud: Cloud, call: Call): object | Promise<object>;
}

export function route(line: string, permission: string, handle: Route['handle']): Route {
  return { line, permission, handle };
}

/** These fields keep their empty values: map entries, and a boolean that may be unset. */
const KEPT_WHOLE = ['labels', 'resourceLabels', 'metadata', 'sysctls', 'kubeletConfig'];

/** Google's replies leave out what is zero, false or empty. */
export function omitEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(omitEmpty);
  if (typeof value !== 'object' || value === null) return value;
  const isEmpty = (each: unknown): boolean =>
    !each || (typeof each === 'object' && Object.keys(each).length === 0);
  const entries = Object.entries(value).map(([key, each]): [string, unknown] => [
    key,
    KEPT_WHOLE.includes(key) ? each : omitEmpty(each),
  ]);
  return Object.fromEntries(entries.filter(([, each]) => !isEmpty(each)));
}
