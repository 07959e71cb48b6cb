import { messageOf } from '../../core/errors.js';
import { CloudSimulator, type BilledMachine, type Call } from '../cloud-simulator.js';
import { gatewayPage, type Reply } from '../http.js';
import { Auth } from './auth.js';
import { BlueGreenUpgrade } from './blue-green.js';
import { FAULTS, type FaultKind } from './faults.js';
import { Instances, type Hosts } from './instances.js';
import type { Cluster, Instance, Pool } from './model.js';
import { Pools } from './pools.js';
import { denied, invalid, Refusal, unauthenticated } from './refusals.js';
import { nodePool, parse, type PoolInput } from './requests.js';
import { omitEmpty, type Cloud } from './route.js';
import { matchRoute, ROUTES, type RouteName } from './routes.js';
import { monthlyPriceOf } from './skus.js';
import { Switches } from './switches.js';

interface GkeSimulatorOptions {
  switches?: Partial<Switches>;
  /** Without them, instances are listed and billed but no Node appears. */
  kubelets?: Hosts;
}

/** The GKE, Compute Engine and Cloud Billing APIs and Google's token exchange, over HTTP on loopback. */
export class GkeSimulator extends CloudSimulator<RouteName, FaultKind> {
  readonly project = 'sandbox-project';
  readonly clusterName = 'sandbox';
  readonly location = 'us-central1';
  readonly zones = ['us-central1-a', 'us-central1-b', 'us-central1-c'];
  /** Change them at any time. */
  readonly switches = new Switches();
  readonly auth = new Auth();
  readonly cloud: Cloud;
  /** The cluster whose instances become Nodes. It starts with no pool. */
  readonly cluster: Cluster;
  /** Who asked for each instance, and who deleted it. */
  readonly books: Instances['books'];
  protected readonly match = matchRoute;

  private constructor(options: GkeSimulatorOptions) {
    super();
    const switches = Object.assign(this.switches, options.switches);
    const instances = new Instances(switches, this.timers, options.kubelets);
    const pools = new Pools(switches, this.timers, instances);
    const listings = { since: 0, count: 0 };
    this.cloud = { switches, instances, pools, listings, clusters: [], zoneOperations: [] };
    this.books = instances.books;
    this.cluster = this.addCluster({ name: this.clusterName, isLocal: true });
  }

  static start(options: GkeSimulatorOptions = {}): Promise<GkeSimulator> {
    return new GkeSimulator(options).listen();
  }

  get urls(): Record<'container' | 'compute' | 'resourceManager' | 'billing' | 'token', string> {
    const { origin } = this;
    return {
      container: `${origin}/v1`,
      compute: `${origin}/compute/v1`,
      resourceManager: `${origin}/resourcemanager/v1`,
      billing: `${origin}/billing/v1`,
      token: `${origin}/token`,
    };
  }

  /** These flags point a command at this simulator. It still needs credentials. */
  flags(): string[] {
    const { container, compute, resourceManager, billing, token } = this.urls;
    return [
      ...['--google-container-url', container, '--google-compute-url', compute],
      ...['--google-resource-manager-url', resourceManager, '--google-token-url', token],
      ...['--google-billing-url', billing],
    ];
  }

  /** The text of a service account's key file. */
  key(): string {
    return this.auth.key();
  }

  /** Every instance that is listed, with a VM or not. */
  get instances(): Instance[] {
    const pools = this.cloud.clusters.flatMap((cluster) => cluster.pools);
    return pools.flatMap(({ groups }) => groups.flatMap((group) => group.instances));
  }

  billed(): BilledMachine[] {
    const running = this.instances.filter(({ status }) => status && status !== 'TERMINATED');
    return running.map(({ name, group }) => {
      const { config } = group.pool.settings;
      const monthlyPrice = monthlyPriceOf(group.pool, this.switches);
      return { provider: 'gke', id: name, offering: config.machineType, monthlyPrice };
    });
  }

  override reset(): void {
    super.reset();
    Object.assign(this.switches, new Switches());
  }

  /** Ends the operations on pools now, whatever `operationMs` was. */
  finishOperations(): void {
    for (const operation of this.cloud.pools.operations) operation.finish?.();
  }

  addCluster(fields: Pick<Cluster, 'name'> & Partial<Cluster>): Cluster {
    const { project, location, zones: locations } = this;
    const usual = { project, location, locations, autopilot: false, isLocal: false, pools: [] };
    const features = {
      workloadIdentity: true,
      calico: true,
      nodeLocalDns: true,
      dataplaneV2: false,
    };
    const cluster = { ...usual, features, ...fields };
    this.cloud.clusters.push(cluster);
    return cluster;
  }

  /** Adds a pool as a person would in Google's console, but at once. */
  addPool(input: PoolInput, cluster = this.cluster): Pool {
    return this.cloud.pools.add(cluster, parse(nodePool, input), 'someone else');
  }

  pool(name: string, cluster = this.cluster): Pool | undefined {
    return cluster.pools.find(({ settings }) => settings.name === name);
  }

  /**
   * After the notice, which is 30 s at Google, the VM stops and its Node goes. The group then makes
   * it again, under the same name.
   */
  preempt(name: string, { noticeMs = 0 } = {}): void {
    this.cloud.instances.preempt(this.instance(name), noticeMs);
  }

  /** Auto-repair: the same name, with a new id and a new Node. */
  repair(name: string): void {
    const instance = this.instance(name);
    const { recreateAfterMs, bootMs } = this.switches;
    this.cloud.pools.maintain(instance.group.pool, 'AUTO_REPAIR_NODES', recreateAfterMs + bootMs);
    this.cloud.instances.recreate(instance, 'STOPPING');
  }

  /** A surge upgrade. Returns the instance that takes this one's place. */
  upgrade(name: string): Instance {
    const instance = this.instance(name);
    this.cloud.pools.showUpgrade(instance.group.pool);
    return this.cloud.instances.surge(instance);
  }

  /** Starts a blue-green upgrade of the pool, which lasts until it is told to end. */
  blueGreen(name: string): BlueGreenUpgrade {
    const pool = this.pool(name);
    if (!pool) throw new Error(`The cluster has no pool ${name}`);
    return new BlueGreenUpgrade(this.cloud, pool);
  }

  /** A person adds an instance to the pool, in its first zone unless another is given. */
  someoneAdds(name: string, zone?: string): Instance {
    const group = this.pool(name)?.groups.find((each) => each.zone === (zone ?? each.zone));
    if (!group) throw new Error(`The cluster has no pool ${name} in that zone`);
    return this.cloud.instances.create(group, 'someone else');
  }

  someoneDeletes(name: string): void {
    this.cloud.instances.delete(this.instance(name), 'someone else');
  }

  private instance(name: string): Instance {
    const found = this.instances.find((instance) => instance.name === name);
    if (!found) throw new Error(`No instance ${name} is listed`);
    return found;
  }

  protected async answer(name: RouteName | undefined, call: Call): Promise<Reply> {
    if (!name) return gatewayPage(404, 'Not Found');
    if (name === 'token') return this.auth.exchange(call);
    if (!this.auth.allows(call.headers.authorization)) throw unauthenticated();
    const route = ROUTES[name];
    const lacking = this.switches.deniedPermissions.find((each) => each === route.permission);
    if (lacking) throw denied(lacking);
    return { status: 200, body: omitEmpty(await route.handle(this.cloud, call)) };
  }

  protected replyToFault(kind: FaultKind): Reply | undefined {
    return FAULTS[kind];
  }

  protected replyToError(error: unknown): Reply {
    return (error instanceof Refusal ? error : invalid(messageOf(error))).reply;
  }
}
