// VPSie's API is known only from its clients. Whatever they leave open or disagree on is a switch.
import type { Taint } from '../objects.js';

/** What becomes of a machine after an add. Delays count from the add; Infinity means never. */
export interface MachineBehaviour {
  /** Until it is in the cluster's `nodes[]`. */
  listedAfterMs: number;
  /** Until then, its entry in `nodes[]` has a null hostname. */
  namedAfterMs: number;
  /** Until it is in its group's `nodes_count`. */
  countedAfterMs: number;
  /** Until its Node registers. */
  joinsAfterMs: number;
  /** From a delete until it is no longer listed or billed. */
  goneAfterMs: number;
  neverReady: boolean;
  startupTaints: Taint[];
  /** The share of the memory sold that the guest sees. */
  visibleMemory: number;
  /** The add is refused. */
  outOfStock: boolean;
}

export interface Switches extends MachineBehaviour {
  /** Overrides for one size, by its integer id. */
  sizes: Record<number, Partial<MachineBehaviour>>;

  /** Where the API is served. Old Secrets hold `/v2`, which may or may not exist. */
  basePaths: string[];
  latencyMs: number;
  /** Every call gets an HTML 503. */
  outage: boolean;
  /** Calls beyond this get 429, with `Retry-After` if `retryAfterSeconds` is set. */
  requestsPerMinute: number;
  retryAfterSeconds: number | undefined;
  /** The HTTP status of a refusal, such as the worker cap. The body has `error: true` anyway. */
  refusalStatus: number;
  errorCode: 'number' | 'string';
  /** The answer to a look-up of an unknown cluster. */
  missing: 'false' | 'null' | '404';
  /** The most rows in a list when no `limit` is given. */
  pageSize: number;
  offsetCounts: 'rows' | 'pages';

  staticTokenHeader: 'vpsie-auth' | 'bearer' | 'either';
  loginEncoding: 'json' | 'form' | 'either';
  /** `{accessToken, refreshToken}` or `{error, token: {access, refresh}}`. */
  loginReply: 'flat' | 'nested';
  tokenLifetimeMs: number;
  /** One more locks logins for an hour. */
  loginsPerHour: number;
  loginLimitStatus: number;

  workerCap: number;
  /** `data: true`, the new machine's record, or an empty 204. */
  addReply: 'true' | 'record' | 'empty';
  /** The answer to deleting a machine that is gone or going. */
  repeatedDelete: '404' | 'error' | 'false' | 'success';
  /** What VPSie does with a deleted machine's Node. */
  nodeOnDelete: 'leave' | 'remove' | 'drain';

  /** Entries of `nodes[]`: the SDK's fields and `identifier`, the SDK's alone, or the Go autoscaler's. */
  workerFields: 'likely' | 'sdk' | 'go';
  /** The `status` in the Go autoscaler's form, whatever state the machine is in. */
  workerStatus: string;
  nodeTypes: { master: number; worker: number };
  /** Node names are always lower case. */
  hostnameCase: 'mixed' | 'lower';
  nullAddresses: boolean;
  /** Whether the UUIDs in `/storages/vms` are the ones that a delete takes. */
  storageIdentifiers: 'same' | 'different';
  /** `name` and `ssd`; `nickname` and `ssd`; `name` and `disk`; only id, cpu, ram and price; or only id. */
  offerFields: 'name' | 'nickname' | 'disk' | 'bare' | 'id';
  /** The node's id in its CSINode. One version of the driver has a placeholder; `none`: no driver. */
  csiNodeId: 'uuid' | 'placeholder' | 'none';
  providerId: 'none' | 'server' | 'path' | 'uuid';
  /** Nodes register with `vpsie.com/cluster-id` and its siblings. */
  vpsieLabels: boolean;
}

export function defaultSwitches(): Switches {
  return {
    listedAfterMs: 0,
    namedAfterMs: 0,
    countedAfterMs: 0,
    joinsAfterMs: 1000,
    goneAfterMs: 0,
    neverReady: false,
    startupTaints: [],
    visibleMemory: 0.97,
    outOfStock: false,
    sizes: {},

    basePaths: ['/apps/v2', '/api/v2'],
    latencyMs: 0,
    outage: false,
    requestsPerMinute: Infinity,
    retryAfterSeconds: undefined,
    refusalStatus: 500,
    errorCode: 'number',
    missing: 'false',
    pageSize: Infinity,
    offsetCounts: 'rows',

    staticTokenHeader: 'either',
    loginEncoding: 'either',
    loginReply: 'flat',
    tokenLifetimeMs: 3_600_000,
    loginsPerHour: 30,
    loginLimitStatus: 500,

    workerCap: Infinity,
    addReply: 'true',
    repeatedDelete: '404',
    nodeOnDelete: 'leave',

    workerFields: 'likely',
    workerStatus: '',
    nodeTypes: { master: 1, worker: 2 },
    hostnameCase: 'mixed',
    nullAddresses: false,
    storageIdentifiers: 'same',
    offerFields: 'name',
    csiNodeId: 'uuid',
    providerId: 'none',
    vpsieLabels: false,
  };
}
