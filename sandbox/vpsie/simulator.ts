import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import { MINUTE } from '../../core/time.js';
import { CloudSimulator, type BilledMachine, type Call, type Match } from '../cloud-simulator.js';
import type { CsiDriver } from '../csi/storage.js';
import { gatewayPage, type Reply } from '../http.js';
import { Auth } from './auth.js';
import { DEFAULT_SIZES, type Size } from './catalogue.js';
import { Cloud, CLUSTER, Refusal, type Hosts, type Machine } from './cloud.js';
import { csiDriver } from './csi.js';
import { FAULTS, type FaultKind } from './faults.js';
import { matchRoute, ROUTES, type RouteName } from './routes.js';
import { Switches, type MachineBehaviour } from './switches.js';
import { failure } from './wire.js';

export interface SimulatorOptions {
  sizes?: Size[];
  switches?: Partial<Switches>;
  /** Without them, machines are listed and billed but no Node appears. */
  kubelets?: Hosts;
  /** Other clouds' machines, which `machinesUrl` lists too. */
  alsoBilled?: () => BilledMachine[];
}

const MACHINES_PATH = '/sandbox/machines';

/** VPSie's managed Kubernetes API over HTTP on loopback, with one cluster. */
export class VpsieSimulator extends CloudSimulator<RouteName, FaultKind> {
  readonly clusterId = CLUSTER.identifier;
  readonly datacenterId = CLUSTER.datacenter;
  /** Change them at any time. */
  readonly switches = new Switches();
  readonly auth = new Auth(this.switches);
  readonly cloud: Cloud;
  /** The deletions of machines that had volumes attached. */
  readonly crashes: Cloud['crashes'];
  readonly csiDriver: CsiDriver;

  private constructor(private readonly options: SimulatorOptions) {
    super();
    const { sizes = DEFAULT_SIZES, switches, kubelets } = options;
    this.cloud = new Cloud(sizes, Object.assign(this.switches, switches), this.timers, kubelets);
    this.crashes = this.cloud.crashes;
    this.csiDriver = csiDriver(this.datacenterId, this.cloud.deletes);
  }

  static start(options: SimulatorOptions = {}): Promise<VpsieSimulator> {
    return new VpsieSimulator(options).listen();
  }

  get url(): string {
    return `${this.origin}/apps/v2`;
  }

  get machinesUrl(): string {
    return `${this.origin}${MACHINES_PATH}`;
  }

  /** The keys that VPSie itself puts in `vpsie-secret`, and that its CSI driver needs. */
  ownSecret(): Record<string, string> {
    return { token: this.auth.credentials.token, url: this.url, 'max-retries': '5' };
  }

  /** The keys that a person would put in a Secret for the autoscaler. */
  secret(kind: 'login' | 'token' = 'login'): Record<string, string> {
    const { token, clientId, clientSecret } = this.auth.credentials;
    return {
      url: this.url,
      resourceIdentifier: this.clusterId,
      datacenterId: this.datacenterId,
      ...(kind === 'token' ? { token } : { clientId, clientSecret }),
    };
  }

  billed(): BilledMachine[] {
    return this.cloud.machines.map(({ identifier, size }) => ({
      provider: 'vpsie',
      id: identifier,
      offering: size.name,
      monthlyPrice: size.price,
    }));
  }

  /** Decides what becomes of the next machine that is added through the API. */
  nextMachine(behaviour: Partial<MachineBehaviour>): void {
    this.cloud.scripted.push(behaviour);
  }

  override reset(): void {
    super.reset();
    this.cloud.scripted.length = 0;
    Object.assign(this.switches, new Switches());
  }

  /** Adds a machine as a person would in VPSie's console. */
  someoneAdds(sizeId: number, behaviour: Partial<MachineBehaviour> = {}): Machine {
    const { cloud } = this;
    const existing = cloud.groups.find(({ size }) => size.id === sizeId);
    const group = existing ?? cloud.addGroup(`console-${sizeId}`, sizeId);
    return cloud.addMachine(group, 'someone else', behaviour);
  }

  someoneDeletes(identifierOrNodeName: string): void {
    this.cloud.deleteMachine(this.machine(identifierOrNodeName), 'someone else');
  }

  /** A machine that was late, or was never to come, is listed and joins now. */
  arrive(identifierOrNodeName: string): void {
    const machine = this.machine(identifierOrNodeName);
    this.cloud.join(Object.assign(machine, { listed: true, counted: true }));
  }

  private machine(key: string): Machine {
    const found = this.cloud.machines.find((each) =>
      [each.identifier, each.nodeName].includes(key),
    );
    if (!found) throw new Error(`No machine ${key} is being billed`);
    return found;
  }

  protected override async serve(
    request: IncomingMessage,
    out: ServerResponse,
  ): Promise<Reply | undefined> {
    const { pathname } = new URL(request.url ?? '/', this.origin);
    if (pathname !== MACHINES_PATH) return super.serve(request, out);
    return { status: 200, body: [...this.billed(), ...(this.options.alsoBilled?.() ?? [])] };
  }

  protected match(method: string, path: string): Match<RouteName> | undefined {
    const base = this.switches.basePaths.find((each) => path.startsWith(`${each}/`));
    return base === undefined ? undefined : matchRoute(method, path.slice(base.length));
  }

  protected answer(route: RouteName | undefined, call: Call): Reply {
    const { switches } = this;
    if (switches.outage) return gatewayPage(503, 'Service Unavailable');
    if (!route) return gatewayPage(404, 'Not Found');
    if (this.isOverRateLimit()) return tooManyRequests(switches);
    if (route === 'login') return this.auth.login(call);
    if (!this.auth.allows(call)) return failure(401, 'Please authenticate', switches);
    return ROUTES[route].handle(this.cloud, call);
  }

  protected override async delay(): Promise<void> {
    if (this.switches.latencyMs > 0) await sleep(this.switches.latencyMs, null, { ref: false });
  }

  protected replyToFault(kind: FaultKind, message: string): Reply | undefined {
    return FAULTS[kind](message, this.switches);
  }

  protected replyToError(error: unknown): Reply {
    const status = error instanceof Refusal ? this.switches.refusalStatus : 400;
    return failure(status, messageOf(error), this.switches);
  }

  private isOverRateLimit(): boolean {
    const oneTooMany = this.requests[this.requests.length - 1 - this.switches.requestsPerMinute];
    return oneTooMany !== undefined && oneTooMany.at > Date.now() - MINUTE;
  }
}

function tooManyRequests(switches: Switches): Reply {
  const { retryAfterSeconds } = switches;
  const reply = failure(429, 'Too many requests', switches);
  if (retryAfterSeconds === undefined) return reply;
  return { ...reply, headers: { 'retry-after': String(retryAfterSeconds) } };
}
