import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, Manifest } from './objects.js';

export interface Connection {
  server: string;
  /** The server's certificate, as PEM. */
  ca: string;
  token: string;
}

export type WatchEvent = 'ADDED' | 'MODIFIED' | 'DELETED';

export interface Watch {
  /** Settles once every object that was there at the start has been reported. */
  synced: Promise<void>;
  stop(): void;
}

interface List<T> {
  items: T[];
  metadata: { resourceVersion: string };
}

interface Discovery {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

interface Call {
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
}

type PatchType = keyof typeof PATCH_TYPES;

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};
const REWATCH_MS = 250;

class ApiError extends Error {
  override name = 'ApiError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch()`: turns the given HTTP statuses into undefined. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/** A small Kubernetes client, by path. It shares no code with the worker's. */
export class Api {
  private readonly agent: Agent;
  private readonly watches = new Set<AbortController>();

  constructor(readonly connection: Connection) {
    this.agent = new Agent({ ca: connection.ca, keepAlive: true, maxSockets: 64 });
  }

  get<T = KubeObject>(path: string): Promise<T> {
    return this.call('GET', path);
  }

  /** Like `get`, but undefined when there is no such object. */
  find<T = KubeObject>(path: string): Promise<T | undefined> {
    return this.get<T>(path).catch(ignoring(404));
  }

  async list<T = KubeObject>(path: string): Promise<T[]> {
    return (await this.get<List<T>>(path)).items;
  }

  create<T = KubeObject>(collection: string, body: object): Promise<T> {
    return this.call('POST', collection, { body });
  }

  /** Server-side apply. The namespace defaults to `default`. */
  async apply<T = KubeObject>(manifest: Manifest): Promise<T> {
    const path = `${await this.pathOf(manifest)}?fieldManager=sandbox&force=true`;
    return this.patch(path, manifest, 'apply');
  }

  patch<T = KubeObject>(path: string, body: object, type: PatchType = 'merge'): Promise<T> {
    return this.call('PATCH', path, { body, contentType: PATCH_TYPES[type] });
  }

  /** An object that is gone already counts as deleted. */
  async delete(path: string, deleteOptions?: object): Promise<void> {
    await this.call('DELETE', path, { body: deleteOptions }).catch(ignoring(404));
  }

  async pathOf({ apiVersion, kind, metadata }: Manifest): Promise<string> {
    const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const resource = (await this.find<Discovery>(root))?.resources.find(
      (each) => each.kind === kind && !each.name.includes('/'),
    );
    if (!resource) throw new ApiError(404, `The API server has no ${kind} in ${apiVersion}`);
    const scope = resource.namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : '';
    return `${root}${scope}/${resource.name}/${encodeURIComponent(metadata.name)}`;
  }

  /** Reports what is there as ADDED, then every change. A broken watch lists again. */
  watch<T extends KubeObject<unknown, unknown> = KubeObject>(
    collection: string,
    onEvent: (type: WatchEvent, object: T) => void,
  ): Watch {
    const controller = new AbortController();
    const { signal } = controller;
    this.watches.add(controller);

    const known = new Map<string | undefined, T>();
    const report = (type: WatchEvent, object: T): void => {
      if (type === 'DELETED') known.delete(object.metadata.uid);
      else known.set(object.metadata.uid, object);
      if (!signal.aborted) onEvent(type, object);
    };
    const follow = async (onSynced: () => void): Promise<void> => {
      const { items, metadata } = await this.call<List<T>>('GET', collection, { signal });
      const listed = new Set(items.map((item) => item.metadata.uid));
      for (const [uid, object] of known) if (!listed.has(uid)) report('DELETED', object);
      for (const item of items) report(known.has(item.metadata.uid) ? 'MODIFIED' : 'ADDED', item);
      onSynced();

      const query = `watch=true&resourceVersion=${metadata.resourceVersion}`;
      const path = `${collection}${collection.includes('?') ? '&' : '?'}${query}`;
      const input = await this.open('GET', path, { signal });
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line) as { type: WatchEvent | 'ERROR'; object: T };
        if (type !== 'ERROR') report(type, object);
      }
    };
    const keepFollowing = async (onSynced: () => void): Promise<void> => {
      while (!signal.aborted) {
        await follow(onSynced).catch(() => (signal.aborted ? undefined : sleep(REWATCH_MS)));
      }
      this.watches.delete(controller);
    };
    return {
      synced: new Promise((resolve) => void keepFollowing(resolve)),
      stop: () => controller.abort(),
    };
  }

  close(): void {
    for (const watch of this.watches) watch.abort();
    this.agent.destroy();
  }

  private async call<T>(method: string, path: string, call: Call = {}): Promise<T> {
    const response = await this.open(method, path, call);
    const body = await text(response);
    return (isJson(response) ? JSON.parse(body) : body) as T;
  }

  private async open(method: string, path: string, call: Call): Promise<IncomingMessage> {
    const { server, token } = this.connection;
    const body = call.body === undefined ? '' : JSON.stringify(call.body);
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': call.contentType ?? 'application/json',
      'content-length': Buffer.byteLength(body),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers, agent: this.agent, signal: call.signal };
      request(`${server}${path}`, options, resolve).on('error', reject).end(body);
    });
    // This keeps an error from crashing the process while nobody is reading the body.
    response.on('error', () => {});
    const status = response.statusCode ?? 0;
    if (status < 300) return response;

    const reply = await text(response);
    const reason = isJson(response) ? (JSON.parse(reply) as { message?: string }).message : reply;
    throw new ApiError(status, `${method} ${path}: ${status} ${reason}`);
  }
}

function isJson(response: IncomingMessage): boolean {
  return response.headers['content-type']?.includes('json') ?? false;
}
