// VPSie's API is known only from its clients. Whatever they leave open or disagree on is a switch.
import type { Taint } from '../objects.js';

/** What becomes of a machine after an add. Delays count from the add; Infinity means never. */
export class MachineBehaviour {
  /** Until it is in the cluster's `nodes[]`. */
  listedAfterMs = 0;
  /** Until then, its entry in `nodes[]` has a null hostname. */
  namedAfterMs = 0;
  /** Until it is in its group's `nodes_count`. */
  countedAfterMs = 0;
  /** Until its Node registers. */
  joinsAfterMs = 1000;
  /** From a delete until it is no longer listed or billed. */
  goneAfterMs = 0;
  neverReady = false;
  startupTaints: Taint[] = [];
  /** The share of the memory sold that the guest sees. */
  visibleMemory = 0.97;
  /** The add is refused. */
  outOfStock = false;
}

export class Switches extends MachineBehaviour {
  /** Overrides for one size, by its integer id. */
  sizes: Record<number, Partial<MachineBehaviour>> = {};

  /** Where the API is served. Old Secrets hold `/v2`, which may or may not exist. */
  basePaths: string[] = ['/apps/v2', '/api/v2'];
  latencyMs = 0;
  /** Every call gets an HTML 503. */
  outage = false;
  /** Calls beyond this get 429, with `Retry-After` if `retryAfterSeconds` is set. */
  requestsPerMinute = Infinity;
  retryAfterSeconds: number | undefined = undefined;
  /** The HTTP status of a refusal, such as the worker cap. The body has `error: true` anyway. */
  refusalStatus = 500;
  errorCode: 'number' | 'string' = 'number';
  /** The answer to a look-up of an unknown cluster. */
  missing: 'false' | 'null' | '404' = 'false';
  /** The most rows in a list when no `limit` is given. */
  pageSize = Infinity;
  offsetCounts: 'rows' | 'pages' = 'rows';

  staticTokenHeader: 'vpsie-auth' | 'bearer' | 'either' = 'either';
  loginEncoding: 'json' | 'form' | 'either' = 'either';
  /** `{accessToken, refreshToken}` or `{error, token: {access, refresh}}`. */
  loginReply: 'flat' | 'nested' = 'flat';
  tokenLifetimeMs = 3_600_000;
  /** One more locks logins for an hour. */
  loginsPerHour = 30;
  loginLimitStatus = 500;

  workerCap = Infinity;
  /** `data: true`, the new machine's record, or an empty 204. */
  addReply: 'true' | 'record' | 'empty' = 'true';
  /** The answer to deleting a machine that is gone or going. */
  repeatedDelete: '404' | 'error' | 'false' | 'success' = '404';
  /** What VPSie does with a deleted machine's Node. */
  nodeOnDelete: 'leave' | 'remove' | 'drain' = 'leave';

  /** Entries of `nodes[]`: the SDK's fields and `identifier`, the SDK's alone, or the Go autoscaler's. */
  workerFields: 'likely' | 'sdk' | 'go' = 'likely';
  /** The `status` in the Go autoscaler's form, whatever state the machine is in. */
  workerStatus = '';
  nodeTypes = { master: 1, worker: 2 };
  /** Node names are always lower case. */
  hostnameCase: 'mixed' | 'lower' = 'mixed';
  nullAddresses = false;
  /** Whether the UUIDs in `/storages/vms` are the ones that a delete takes. */
  storageIdentifiers: 'same' | 'different' = 'same';
  /** `name` and `ssd`; `nickname` and `ssd`; `name` and `disk`; only id, cpu, ram and price; or only id. */
  offerFields: 'name' | 'nickname' | 'disk' | 'bare' | 'id' = 'name';
  /** The node's id in its CSINode. One version of the driver has a placeholder; `none`: no driver. */
  csiNodeId: 'uuid' | 'placeholder' | 'none' = 'uuid';
  providerId: 'none' | 'server' | 'path' | 'uuid' = 'none';
  /** Nodes register with `vpsie.com/cluster-id` and its siblings. */
  vpsieLabels = false;
}
