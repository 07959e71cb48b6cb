import { messageOf } from '../../core/errors.js';
import { keyOf } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { SECOND } from '../../core/time.js';
import { pause } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import { isStatus, KubeError, type KubeClient, type Selection } from './client.js';
import type { ResourceType } from './paths.js';

export interface InformerOptions<Raw, T> extends Selection {
  /** Keeps only what is needed of each object; the raw one is then dropped. */
  convert: (raw: Raw) => T;
  log: Logger;
  /** While the API is not served or not allowed, the cache is empty and healthy, and we ask again. */
  isOptional?: boolean;
  /** How long to wait before asking again for such an API. */
  retryAfter?: number;
  /** How long each watch lasts, which bounds how long a dead connection goes unnoticed. */
  watchSeconds?: number;
}

type ChangeListener<T> = (before: T | undefined, after: T | undefined) => void;

interface Entry<T> {
  version: bigint;
  /** Undefined while no version of the object could be converted. */
  value: T | undefined;
}

const LONGEST_BACKOFF = 5 * SECOND;
const CATCH_UP_TIMEOUT = 20 * SECOND;
/** A watch that has not delivered a known change by now is opened again. */
const STALL = 2 * SECOND;
const START_RETRY = 5 * SECOND;
/** Up to this many objects, a list costs little more than asking for the server's version. */
const QUICK_TO_LIST = 30;
/** A watch is busy while its events come closer together than this. */
const BUSY_GAP = SECOND / 5;

/** A cache of one type of object, kept current by a watch. */
export class Informer<Raw extends KubeObject, T> {
  /** False before the first list, and while cut off from the server. */
  healthy = false;
  private entries = new Map<string, Entry<T>>();
  /** Every change up to this resource version is in the cache. */
  private cursor = 0n;
  /** The server cannot resume from the cursor, so the objects must be listed again. */
  private expired = false;
  /** The status with which the server refused the last list of an optional type. */
  private refusedWith?: number;
  private lastEventAt = -Infinity;
  private readonly listeners: ChangeListener<T>[] = [];
  private readonly waiters = new Set<() => void>();
  private readonly stopped = new AbortController();
  private connection = new AbortController();
  private readonly selection: Selection;
  private readonly log: Logger;

  constructor(
    private readonly client: KubeClient,
    readonly type: ResourceType,
    private readonly options: InformerOptions<Raw, T>,
  ) {
    const { namespace, labelSelector, fieldSelector, log } = options;
    this.selection = { namespace, labelSelector, fieldSelector };
    this.log = log.child({ watching: type.plural });
  }

  /** Whether an optional type is not served, or not allowed. */
  get isRefused(): boolean {
    return this.refusedWith !== undefined;
  }

  /** Resolves once the cache is full, and rejects if the first list fails. */
  async start(): Promise<void> {
    await this.relist();
    this.healthy = true;
    void this.follow();
  }

  /** Retries until stopped, since the namespace, the CRD or our permission may be created later. */
  async startOnceAllowed(subject: string): Promise<void> {
    const { signal } = this.stopped;
    let lastCause: string | undefined;
    while (!signal.aborted) {
      try {
        return await this.start();
      } catch (error) {
        const cause = messageOf(error);
        const isNew = cause !== lastCause && !signal.aborted && !isStatus(error, 404);
        if (isNew) this.options.log.warn(`Cannot watch ${subject}, and will keep trying: ${cause}`);
        lastCause = cause;
      }
      await pause(START_RETRY, signal);
    }
  }

  stop(): void {
    this.stopped.abort();
    this.connection.abort();
    this.wakeWaiters();
  }

  get(key: string): T | undefined {
    return this.entries.get(key)?.value;
  }

  versionOf(key: string): string | undefined {
    return this.entries.get(key)?.version.toString();
  }

  all(): T[] {
    const values: T[] = [];
    for (const { value } of this.entries.values()) if (value !== undefined) values.push(value);
    return values;
  }

  /** Called after the cache has changed; if added before `start`, for the first list too. */
  onChange(listener: ChangeListener<T>): void {
    this.listeners.push(listener);
  }

  /** Resolves once the cache shows every write, deletions included, that ended before the call. */
  async catchUp(): Promise<void> {
    if (this.refusedWith) return;
    if (this.entries.size > QUICK_TO_LIST && (await this.watchPassesServer())) return;
    const seen = this.cursor;
    const listed = new Set<string>();
    let newest = 0n;
    let asOf = 0n;
    const selection = { ...this.selection, metadataOnly: true };
    for await (const page of this.client.pages<KubeObject>(this.type, selection)) {
      asOf = versionOf(page);
      for (const object of page.items) {
        listed.add(keyOf(object.metadata));
        if (versionOf(object) > newest) newest = versionOf(object);
      }
    }
    if (asOf < seen) {
      // Versions go backwards when etcd is restored from a backup.
      this.expired = true;
      this.connection.abort();
    }
    // The list's own version moves with other types too, so the watch may never reach it.
    await this.until(() => !this.expired && this.cursor >= newest);
    const deleted = [...this.entries.keys()].filter((key) => !listed.has(key));
    await this.until(() => this.cursor >= asOf || !deleted.some((key) => this.entries.has(key)));
  }

  /** Resolves once the cache shows every earlier write to this object, if it exists. */
  async catchUpOn(target: { namespace?: string; name: string }): Promise<void> {
    const object = await this.client.get<KubeObject>(this.type, target);
    if (object) await this.until(() => !this.expired && this.cursor >= versionOf(object));
  }

  /**
   * A busy watch soon passes the version that the server has now, which saves listing every object
   * just when that is asked for most often. False if the watch is quiet, or falls quiet first.
   */
  private async watchPassesServer(): Promise<boolean> {
    const busyFor = (): number => this.lastEventAt + BUSY_GAP - performance.now();
    if (busyFor() <= 0) return false;
    const seen = this.cursor;
    const current = BigInt(await this.client.currentVersion(this.type, this.selection.namespace));
    while (this.cursor < current && busyFor() > 0) await this.progress(busyFor());
    // A server whose versions have gone backwards is left to the list.
    return !this.expired && seen <= current && current <= this.cursor;
  }

  private async follow(): Promise<void> {
    let failures = 0;
    while (!this.stopped.signal.aborted) {
      this.connection = new AbortController();
      try {
        const { retryAfter = START_RETRY } = this.options;
        if (this.refusedWith) await pause(retryAfter, this.connection.signal);
        if (this.stopped.signal.aborted) return;
        if (this.expired || this.refusedWith) await this.relist();
        if (this.refusedWith) this.setHealthy(true);
        else await this.watch();
        failures = 0;
      } catch (error) {
        if (this.connection.signal.aborted) continue;
        if (isStatus(error, 410) || this.isUnavailable(error)) this.expired = true;
        else this.setHealthy(false, error);
        await pause(Math.min(50 * 2 ** failures++, LONGEST_BACKOFF), this.connection.signal);
      }
    }
  }

  private async watch(): Promise<void> {
    const events = await this.client.watch<Raw>(this.type, {
      ...this.selection,
      resourceVersion: String(this.cursor),
      seconds: this.options.watchSeconds ?? 30 + Math.floor(Math.random() * 15),
      signal: this.connection.signal,
    });
    this.setHealthy(true);
    const opened = performance.now();
    for await (const event of events) {
      if (event.type === 'ERROR') throw KubeError.fromStatus(event.object);
      this.cursor = versionOf(event.object);
      this.lastEventAt = performance.now();
      if (event.type !== 'BOOKMARK') this.apply(event.object, event.type === 'DELETED');
      this.wakeWaiters();
    }
    // A server that is shutting down ends each watch at once.
    if (performance.now() - opened < SECOND) await pause(SECOND / 4, this.connection.signal);
  }

  private apply(raw: Raw, deleted: boolean): void {
    const key = keyOf(raw.metadata);
    const before = this.get(key);
    if (deleted) this.entries.delete(key);
    else this.entries.set(key, this.toEntry(raw));
    this.announce(before, this.get(key));
  }

  private async relist(): Promise<void> {
    const fresh = new Map<string, Entry<T>>();
    let version = 0n;
    try {
      for await (const page of this.client.pages<Raw>(this.type, this.selection)) {
        version = versionOf(page);
        for (const raw of page.items) fresh.set(keyOf(raw.metadata), this.toEntry(raw));
      }
      this.refusedWith = undefined;
    } catch (error) {
      if (!this.isUnavailable(error)) throw error;
      if (error.status === 403 && this.refusedWith !== 403) {
        this.log.warn(
          `Plans leave out ${this.type.plural} until they may be read: ${error.message}`,
        );
      }
      this.refusedWith = error.status;
    }
    const old = this.entries;
    this.entries = fresh;
    this.cursor = version;
    this.expired = false;
    for (const [key, { value }] of old) if (!fresh.has(key)) this.announce(value, undefined);
    for (const [key, { value }] of fresh) this.announce(old.get(key)?.value, value);
    this.wakeWaiters();
  }

  private isUnavailable(error: unknown): error is KubeError {
    return Boolean(this.options.isOptional) && isStatus(error, 403, 404);
  }

  private toEntry(raw: Raw): Entry<T> {
    const key = keyOf(raw.metadata);
    const known = this.entries.get(key);
    const version = versionOf(raw);
    if (known?.version === version) return known;
    try {
      return { version, value: this.options.convert(raw) };
    } catch (error) {
      this.log.warn({ object: key }, `Skipped an unreadable object: ${messageOf(error)}`);
      // The last valid version stays in the cache. Otherwise the object would look deleted.
      return { version, value: known?.value };
    }
  }

  private announce(before: T | undefined, after: T | undefined): void {
    if (before === after) return;
    for (const listener of this.listeners) {
      try {
        listener(before, after);
      } catch (err) {
        this.log.error({ err }, 'A change listener failed');
      }
    }
  }

  private setHealthy(healthy: boolean, error?: unknown): void {
    if (healthy === this.healthy) return;
    this.healthy = healthy;
    if (healthy) return this.log.info('The watch is back');
    // A parse error quotes the line, which may hold a Secret.
    const cause = error instanceof SyntaxError ? 'a line was not JSON' : messageOf(error);
    this.log.warn(`The watch was cut off, and will be retried: ${cause}`);
  }

  private async until(reached: () => boolean): Promise<void> {
    const deadline = performance.now() + CATCH_UP_TIMEOUT;
    while (!reached()) {
      if (this.stopped.signal.aborted || performance.now() > deadline) {
        throw new KubeError(0, 'Stale', `The cache of ${this.type.plural} is behind the server`);
      }
      if (!(await this.progress(STALL))) this.connection.abort();
    }
  }

  /** Resolves true at the next change, or false if none comes in time. */
  private progress(timeout: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, timeout, false);
      this.waiters.add(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }

  private wakeWaiters(): void {
    for (const wake of this.waiters) wake();
    this.waiters.clear();
  }
}

/** Within one type, resource versions are integers that only grow. */
function versionOf({ metadata }: { metadata: { resourceVersion?: string } }): bigint {
  return BigInt(metadata.resourceVersion ?? 0);
}
