// What the simulated clouds share: routes, a log of requests and a queue of faults.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { HttpSimulator, logRequest, type Reply } from './http.js';
import { Timers } from './timers.js';

export interface Call {
  headers: IncomingHttpHeaders;
  /** The variable parts of the path, by their names in the route. */
  params: Record<string, string>;
  query: URLSearchParams;
  encoding: 'json' | 'form';
  body: Record<string, unknown>;
}

export type ProviderName = 'vpsie' | 'gke';

export interface BilledMachine {
  provider: ProviderName;
  id: string;
  offering: string;
  monthlyPrice: number;
}

interface LoggedRequest<Route, FaultKind> {
  at: number;
  method: string;
  path: string;
  query: Record<string, string>;
  route?: Route;
  body: Call['body'];
  /** Missing while there has been no answer. */
  status?: number;
  fault?: FaultKind;
}

interface Fault {
  /** Whether the call is carried out all the same. */
  takesEffect: boolean;
  /** How many more calls fail. Infinity means all of them. */
  times: number;
  /** For the kinds of fault that have no message of their own. */
  message: string;
}

/**
 * Every cloud has the faults `lost-reply`, which cuts the connection and by default takes effect,
 * and `hang`, which never answers.
 */
export abstract class CloudSimulator<Route, FaultKind extends string> extends HttpSimulator {
  readonly requests: LoggedRequest<Route, FaultKind>[] = [];
  /** While it is set, every call fails in this way, as in an outage. */
  faultOfEveryCall: FaultKind | undefined;
  protected readonly timers = new Timers();
  private faults: (Fault & { route: Route; kind: FaultKind })[] = [];

  requestsTo(route: Route): LoggedRequest<Route, FaultKind>[] {
    return this.requests.filter((request) => request.route === route);
  }

  /** Makes the next call to a route fail. Faults for one route are used in order. */
  failNext(route: Route, kind: FaultKind, options: Partial<Fault> = {}): void {
    this.faults.push({ route, ...usualFault(kind), ...options });
  }

  /** Drops every fault. Each cloud also puts its switches back to their defaults. */
  reset(): void {
    this.faults = [];
    this.faultOfEveryCall = undefined;
  }

  override stop(): Promise<void> {
    this.timers.stop();
    return super.stop();
  }

  protected abstract match(method: string, path: string): Match<Route> | undefined;

  /** Carries the call out. */
  protected abstract answer(route: Route | undefined, call: Call): Reply | Promise<Reply>;

  /** The reply to send in place of the true one, if there is to be any. */
  protected abstract replyToFault(kind: FaultKind, message: string): Reply | undefined;

  /** Waits between a call's effect and its reply. */
  protected delay?(): Promise<void>;

  protected async serve(request: IncomingMessage, out: ServerResponse): Promise<Reply | undefined> {
    const { method = 'GET', headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url ?? '/', this.origin);
    const { route, params = {} } = this.match(method, path) ?? {};
    const call = { headers, params, query, ...(await readBody(request)) };
    const fault = this.takeFault(route);
    const logged: LoggedRequest<Route, FaultKind> = {
      at: Date.now(),
      method,
      path,
      query: Object.fromEntries(query),
      route,
      body: call.body,
      fault: fault?.kind,
    };
    logRequest(this.requests, logged);

    let reply: Reply | undefined;
    try {
      if (!fault || fault.takesEffect) reply = await this.answer(route, call);
    } catch (error) {
      reply = this.replyToError(error);
    }
    await this.delay?.();
    if (fault) reply = this.replyToFault(fault.kind, fault.message);
    if (fault?.kind === 'lost-reply') out.destroy();
    logged.status = reply?.status;
    return reply;
  }

  private takeFault(route: Route | undefined): (Fault & { kind: FaultKind }) | undefined {
    if (this.faultOfEveryCall) return usualFault(this.faultOfEveryCall);
    const fault = this.faults.find((each) => each.route === route && each.times > 0);
    if (fault) fault.times--;
    return fault;
  }
}

function usualFault<Kind extends string>(kind: Kind): Fault & { kind: Kind } {
  return { kind, times: 1, takesEffect: kind === 'lost-reply', message: 'Something went wrong' };
}

export type Match<Route> = Pick<Call, 'params'> & { route: Route };

/** Each route's `line` is such as `GET /v1/projects/{project}`. */
export function router<Route extends string>(
  routes: Record<Route, { line: string }>,
): (method: string, path: string) => Match<Route> | undefined {
  const patterns = (Object.keys(routes) as Route[]).map((route) => ({
    route,
    pattern: new RegExp(`^${routes[route].line.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`),
  }));
  return (method, path) => {
    for (const { route, pattern } of patterns) {
      const found = pattern.exec(`${method} ${path}`);
      if (!found) continue;
      const params = { ...found.groups };
      for (const [key, value] of Object.entries(params)) params[key] = decodeURIComponent(value);
      return { route, params };
    }
    return undefined;
  };
}

async function readBody(request: IncomingMessage): Promise<Pick<Call, 'encoding' | 'body'>> {
  const raw = await text(request);
  const type = request.headers['content-type'] ?? '';
  if (type.includes('x-www-form-urlencoded')) {
    return { encoding: 'form', body: Object.fromEntries(new URLSearchParams(raw)) };
  }
  const body = raw && type.includes('json') ? (JSON.parse(raw) as Call['body'] | null) : null;
  return { encoding: 'json', body: body ?? {} };
}
