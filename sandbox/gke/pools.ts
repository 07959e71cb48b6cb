import { randomUUID } from 'node:crypto';
import { toTimestamp } from '../../core/time.js';
import type { Timers } from '../timers.js';
import { hostOf } from './hosts.js';
import type { Instances } from './instances.js';
import { newGroup, poolPath, wanted, type Actor, type Cluster, type Pool } from './model.js';
import { checkMachine, refuseManagedKeys, withGkeTaints } from './pool-rules.js';
import { alreadyExists, busy, invalid, noAccessTo, tooManyOperations } from './refusals.js';
import type { PoolSettings, Update } from './requests.js';
import type { Switches } from './switches.js';

export interface Operation {
  name: string;
  operationType: string;
  pool: Pool;
  startTime: string;
  endTime?: string;
  error?: { code: number; message: string };
  /** Missing once it is DONE. */
  finish?: () => void;
}

const MAX_OPERATIONS = 5;
const RESOURCE_EXHAUSTED = 8;
const INTERNAL = 13;
const ACT_AS = 'iam.serviceAccounts.actAs';
/** A change to one of these gives the pool new nodes. */
const ROLLING = [
  'resourceLabels',
  'machineType',
  'diskType',
  'diskSizeGb',
  'imageType',
  'kubeletConfig',
  'linuxNodeConfig',
];

/** What GKE does with node pools: one operation on each at a time. */
export class Pools {
  readonly operations: Operation[] = [];
  /** Each pool that was deleted through the API, with the instances that went with it. */
  readonly deletions: { pool: Pool; instances: string[] }[] = [];

  constructor(
    private readonly switches: Switches,
    private readonly timers: Timers,
    private readonly instances: Instances,
  ) {}

  /** Adds the pool at once, with no operation. */
  add(cluster: Cluster, input: PoolSettings, by: Actor): Pool {
    const config = withGkeTaints(input.config);
    const settings = { ...input, config, locations: input.locations ?? cluster.locations };
    if (cluster.autopilot) throw invalid('Autopilot node pools cannot be accessed or modified.');
    if (cluster.pools.some((pool) => pool.settings.name === input.name)) {
      throw alreadyExists(poolPath({ cluster, settings }));
    }
    checkZones(cluster, settings.locations);
    checkMachine(config, settings.locations, this.switches);
    const pool: Pool = { cluster, settings, status: 'RUNNING', conditions: [], groups: [] };
    cluster.pools.push(pool);
    this.spread(pool, settings.initialNodeCount, by);
    return pool;
  }

  /** A creation that fails for lack of machines leaves the pool behind, in error. */
  create(cluster: Cluster, settings: PoolSettings): Operation {
    this.refuseIfBusy(cluster);
    if (this.switches.deniedPermissions.includes(ACT_AS))
      throw noAccessTo(settings.config.serviceAccount);
    refuseManagedKeys(settings.config);
    const pool = this.add(cluster, settings, 'gke');
    return this.operate(pool, 'CREATE_NODE_POOL', 'PROVISIONING', () => {
      const error = this.switches.poolErrors.find(
        ({ machineType = settings.config.machineType }) =>
          machineType === settings.config.machineType,
      );
      if (error) {
        Object.assign(pool, {
          status: 'ERROR',
          conditions: [{ code: error.code, message: error.message }],
        });
        return { code: INTERNAL, message: error.message };
      }
      const starved = pool.groups.filter((group) => group.instances.some(({ id }) => !id));
      const shortage = starved.map((group) => this.instances.shortageIn(group)).find(Boolean);
      if (!shortage) return undefined;
      const code = shortage.code.includes('QUOTA') ? 'GCE_QUOTA_EXCEEDED' : 'GCE_STOCKOUT';
      const message = `[${code}]: Instance creation failed: ${shortage.message}`;
      Object.assign(pool, { status: 'ERROR', conditions: [{ code, message }] });
      return { code: RESOURCE_EXHAUSTED, message };
    });
  }

  /** New labels and taints reach every Node at once, so a NoExecute taint deletes pods at once. */
  update(pool: Pool, { upgradeSettings, locations, ...config }: Omit<Update, 'etag'>): Operation {
    if (locations) checkZones(pool.cluster, locations);
    const zones = locations ?? pool.settings.locations;
    checkMachine({ ...pool.settings.config, ...config }, zones, this.switches);
    return this.change(pool, 'UPGRADE_NODES', () => {
      const { settings, groups } = pool;
      const hosts = groups.flatMap(wanted).map((instance) => [instance, hostOf(instance)] as const);
      Object.assign(settings.config, config);
      if (config.labels ?? config.taints) {
        for (const [instance, before] of hosts) this.instances.refresh(instance, before);
      }
      settings.upgradeSettings = upgradeSettings ?? settings.upgradeSettings;
      settings.locations = locations ?? settings.locations;
      this.spread(pool, groups[0] ? wanted(groups[0]).length : 0, 'gke');
      if (!ROLLING.some((field) => field in config)) return;
      for (const instance of pool.groups.flatMap(wanted)) this.instances.surge(instance);
      this.showUpgrade(pool);
    });
  }

  resize(pool: Pool, nodeCount: number): Operation {
    return this.change(pool, 'SET_NODE_POOL_SIZE', () => {
      for (const group of pool.groups) this.instances.resize(group, nodeCount, 'gke');
    });
  }

  change(pool: Pool, type: string, apply: () => void): Operation {
    this.refuseIfBusy(pool.cluster, pool);
    return this.operate(pool, type, 'RECONCILING', () => void apply());
  }

  /** Shows GKE's own work on a pool's nodes as an operation that lasts so long. */
  maintain(pool: Pool, type: 'UPGRADE_NODES' | 'AUTO_REPAIR_NODES', ms: number): Operation {
    return this.operate(pool, type, 'RECONCILING', () => undefined, ms);
  }

  /** The operation lasts as long as one surge upgrade of an instance. */
  showUpgrade(pool: Pool): void {
    const { attemptMs, bootMs, goneAfterMs } = this.switches;
    this.maintain(pool, 'UPGRADE_NODES', attemptMs + bootMs + goneAfterMs);
  }

  delete(pool: Pool): Operation {
    this.refuseIfBusy(pool.cluster, pool);
    return this.operate(pool, 'DELETE_NODE_POOL', 'STOPPING', () => {
      const instances = pool.groups.flatMap(wanted).map(({ name }) => name);
      this.deletions.push({ pool, instances });
      this.remove(pool, 'gke');
      return undefined;
    });
  }

  /** Removes the pool at once, with no operation. */
  remove(pool: Pool, by: Actor): void {
    for (const group of pool.groups) this.instances.resize(group, 0, by);
    pool.cluster.pools = pool.cluster.pools.filter((other) => other !== pool);
  }

  private refuseIfBusy(cluster: Cluster, pool?: Pool): void {
    const running = this.operations.filter((each) => each.finish && each.pool.cluster === cluster);
    const blocker = running.find((each) => each.pool === pool)?.name;
    if (blocker) throw busy(blocker);
    if (running.length >= MAX_OPERATIONS) throw tooManyOperations();
  }

  private operate(
    pool: Pool,
    operationType: string,
    status: string,
    effect: () => Operation['error'],
    ms = this.switches.operationMs,
  ): Operation {
    const name = `operation-${Date.now()}-${randomUUID()}`;
    const before = pool.status === 'ERROR' ? 'ERROR' : 'RUNNING';
    const operation: Operation = { name, operationType, pool, startTime: toTimestamp(Date.now()) };
    operation.finish = () => {
      operation.finish = undefined;
      operation.endTime = toTimestamp(Date.now());
      if (pool.status === status) pool.status = before;
      operation.error = effect();
    };
    pool.status = status;
    this.operations.push(operation);
    this.timers.after(ms, () => operation.finish?.());
    return operation;
  }

  /** Gives the pool one group in each of its zones, and none elsewhere. */
  private spread(pool: Pool, size: number, by: Actor): void {
    const { locations } = pool.settings;
    for (const group of pool.groups) {
      if (!locations.includes(group.zone)) this.instances.resize(group, 0, by);
    }
    pool.groups = locations.map((zone) => {
      const existing = pool.groups.find((group) => group.zone === zone);
      const group = existing ?? newGroup(pool, zone);
      if (!existing) this.instances.resize(group, size, by);
      return group;
    });
  }
}

function checkZones(cluster: Cluster, zones: string[]): void {
  const region = cluster.location.split('-').slice(0, 2).join('-');
  const stray = zones.find((zone) => !zone.startsWith(`${region}-`));
  if (stray) throw invalid(`Specified location "${stray}" is not a valid zone in "${region}".`);
}
