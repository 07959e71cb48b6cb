import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import { MINUTE } from '../../core/time.js';
import type { CsiDriver } from '../csi/storage.js';
import { logRequest, LoopbackServer, readBody, takeFault } from '../http.js';
import type { BilledMachine, LoggedRequest } from '../http.js';
import { Auth } from './auth.js';
import { DEFAULT_SIZES, type Size } from './catalogue.js';
import { Cloud, CLUSTER, Refusal, type Hosts, type Machine } from './cloud.js';
import { csiDriver } from './csi.js';
import { injectFault, type Fault, type FaultKind } from './faults.js';
import { HANDLERS, matchRoute, type RouteName } from './routes.js';
import { defaultSwitches, type MachineBehaviour, type Switches } from './switches.js';
import { failure, gatewayPage, type Call, type Reply } from './wire.js';

export interface SimulatorOptions {
  sizes?: Size[];
  switches?: Partial<Switches>;
  /** Without them, machines are listed and billed but no Node appears. */
  kubelets?: Hosts;
  /** Other clouds' machines, which `machinesUrl` lists too. */
  alsoBilled?: () => BilledMachine[];
}

type Request = LoggedRequest<RouteName, FaultKind>;

const MACHINES_PATH = '/sandbox/machines';

/** VPSie's managed Kubernetes API over HTTP on loopback, with one cluster. */
export class VpsieSimulator {
  readonly clusterId = CLUSTER.identifier;
  readonly datacenterId = CLUSTER.datacenter;
  /** Change them at any time. */
  readonly switches: Switches;
  readonly cloud: Cloud;
  readonly auth: Auth;
  readonly requests: Request[] = [];
  private faults: (Fault & { route: RouteName })[] = [];
  private readonly alsoBilled: () => BilledMachine[];
  private readonly server = new LoopbackServer(
    (request, response) => this.serve(request, response),
    (error) => failure(400, messageOf(error), this.switches),
  );

  private constructor({ sizes = DEFAULT_SIZES, switches, kubelets, alsoBilled }: SimulatorOptions) {
    this.switches = { ...defaultSwitches(), ...switches };
    this.cloud = new Cloud(sizes, this.switches, kubelets);
    this.auth = new Auth(this.switches);
    this.alsoBilled = alsoBilled ?? (() => []);
  }

  static async start(options: SimulatorOptions = {}): Promise<VpsieSimulator> {
    const simulator = new VpsieSimulator(options);
    await simulator.server.start();
    return simulator;
  }

  get url(): string {
    return `${this.server.origin}/apps/v2`;
  }

  get machinesUrl(): string {
    return `${this.server.origin}${MACHINES_PATH}`;
  }

  get csiDriver(): CsiDriver {
    return csiDriver(this.datacenterId, (name) =>
      this.cloud.deletes.some(({ nodeName }) => nodeName === name),
    );
  }

  /** The deletions of machines that had volumes attached. */
  get crashes(): Cloud['crashes'] {
    return this.cloud.crashes;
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

  requestsTo(route: RouteName): Request[] {
    return this.requests.filter((request) => request.route === route);
  }

  /** Makes the next call to a route fail. Faults for one route are used in order. */
  failNext(route: RouteName, kind: FaultKind, options: Partial<Omit<Fault, 'kind'>> = {}): void {
    const usual = { times: 1, takesEffect: kind === 'lost-reply', message: 'Something went wrong' };
    this.faults.push({ route, kind, ...usual, ...options });
  }

  /** Decides what becomes of the next machine that is added through the API. */
  nextMachine(behaviour: Partial<MachineBehaviour>): void {
    this.cloud.scripted.push(behaviour);
  }

  /** Drops every fault and script, and puts the switches back to their defaults. */
  reset(): void {
    this.faults = [];
    this.cloud.scripted.length = 0;
    Object.assign(this.switches, defaultSwitches());
  }

  /** As a person would in VPSie's console. */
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

  async stop(): Promise<void> {
    this.cloud.stop();
    await this.server.stop();
  }

  private machine(key: string): Machine {
    const found = this.cloud.machines.find((each) =>
      [each.identifier, each.nodeName].includes(key),
    );
    if (!found) throw new Error(`No machine ${key} is being billed`);
    return found;
  }

  private async serve(
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Reply | undefined> {
    const { method = 'GET', headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url ?? '/', this.server.origin);
    if (path === MACHINES_PATH) {
      return { status: 200, body: [...this.billed(), ...this.alsoBilled()] };
    }

    const base = this.switches.basePaths.find((each) => path.startsWith(`${each}/`));
    const route = base === undefined ? undefined : matchRoute(method, path.slice(base.length));
    const call = { headers, query, params: route?.params ?? [], ...(await readBody(request)) };
    const entry = { at: Date.now(), method, path, route: route?.name, body: call.body };
    const logged = logRequest<Request>(this.requests, entry);

    const fault = takeFault(this.faults, route?.name);
    const normalReply = !fault || fault.takesEffect ? this.answer(route?.name, call) : undefined;
    logged.fault = fault?.kind;
    if (this.switches.latencyMs > 0) await sleep(this.switches.latencyMs, null, { ref: false });
    const reply = fault ? injectFault(fault, response, this.switches) : normalReply;
    logged.status = reply?.status;
    return reply;
  }

  private answer(route: RouteName | undefined, call: Call): Reply {
    const { switches } = this;
    if (switches.outage) return gatewayPage(503, 'Service Unavailable');
    if (!route) return gatewayPage(404, 'Not Found');
    if (this.isOverRateLimit()) return tooManyRequests(switches);
    if (route === 'login') return this.auth.login(call);
    if (!this.auth.allows(call)) return failure(401, 'Please authenticate', switches);
    try {
      return HANDLERS[route](this.cloud, call);
    } catch (error) {
      if (error instanceof Refusal) return failure(switches.refusalStatus, error.message, switches);
      throw error;
    }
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
