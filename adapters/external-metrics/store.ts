import { createHash } from 'node:crypto';
import { storedEntry, type Entry } from '../../core/external-metrics/entries.js';
import { API_GROUP, keyOf, type ObjectName } from '../../core/api/names.js';
import type { ConfigMap } from '../../core/api/object.js';
import { parseJson } from '../http/replies.js';
import { isStatus, type KubeClient } from '../kubernetes/client.js';
import { Informer } from '../kubernetes/informer.js';
import { Resource } from '../kubernetes/paths.js';
import { isSameJson } from '../../core/json.js';
import type { Logger } from '../telemetry/logger.js';
import { shardNames } from './names.js';

/** An entry's JSON under each key. */
type Shard = Record<string, string>;

const LABEL = `${API_GROUP}/store`;
/** The API server refuses a ConfigMap of over 1 MiB. */
const MAX_SHARD_BYTES = 900 * 1024;

/** The hash is cryptographic, so that nobody can craft a metric that shares a key with someone else's. */
export function storeKey(identity: string): string {
  return createHash('sha256').update(identity).digest('hex').slice(0, 32);
}

/** The values, spread over a few ConfigMaps. One replica writes them, and all read a watched copy. */
export class MetricStore {
  readonly shards: Informer<ConfigMap, Shard>;
  private readonly names: string[];

  constructor(
    private readonly kube: KubeClient,
    private readonly place: ObjectName,
    log: Logger,
  ) {
    this.names = shardNames(place.name);
    this.shards = new Informer(kube, Resource.configMaps, {
      namespace: place.namespace,
      labelSelector: `${LABEL}=${place.name}`,
      convert: ({ data }: ConfigMap) => data ?? {},
      log,
    });
  }

  get(key: string): Entry | undefined {
    const json = this.cached(this.shardOf(key))?.[key];
    return json === undefined ? undefined : storedEntry.safeParse(parseJson(json)).data;
  }

  /** Every readable entry, as of now. */
  async load(): Promise<Map<string, Entry>> {
    await this.shards.catchUp();
    const entries = new Map<string, Entry>();
    for (const key of this.shards.all().flatMap((shard) => Object.keys(shard))) {
      const found = this.get(key);
      if (found) entries.set(key, found);
    }
    return entries;
  }

  /**
   * Makes the store hold just these entries, and returns the keys for which it has no room: the
   * last in the map's order. A late write by a replaced writer does no harm, since entries expire.
   */
  async save(entries: ReadonlyMap<string, Entry>): Promise<string[]> {
    const empty = (): { data: Shard; bytes: number } => ({ data: {}, bytes: 0 });
    const shards = new Map(this.names.map((name) => [name, empty()]));
    const leftOut: string[] = [];
    for (const [key, value] of entries) {
      const json = JSON.stringify(value);
      const bytes = key.length + Buffer.byteLength(json);
      const shard = shards.get(this.shardOf(key));
      if (shard && shard.bytes + bytes <= MAX_SHARD_BYTES) {
        shard.data[key] = json;
        shard.bytes += bytes;
      } else {
        leftOut.push(key);
      }
    }
    const changed = [...shards].filter(
      ([name, { data }]) => !isSameJson(data, this.cached(name) ?? {}),
    );
    if (changed.length === 0 || this.kube.readOnly) return leftOut;
    await Promise.all(changed.map(([name, { data }]) => this.write(name, data)));
    await this.shards.catchUp();
    return leftOut;
  }

  private async write(name: string, data: Shard): Promise<void> {
    const metadata = { ...this.place, name, labels: { [LABEL]: this.place.name } };
    try {
      await this.kube.replace<ConfigMap>(Resource.configMaps, { metadata, data });
    } catch (error) {
      if (!isStatus(error, 404)) throw error;
      await this.kube.create<ConfigMap>(Resource.configMaps, { metadata, data });
    }
  }

  private cached(name: string): Shard | undefined {
    return this.shards.get(keyOf({ namespace: this.place.namespace, name }));
  }

  private shardOf(key: string): string {
    return this.names[parseInt(key.slice(0, 4), 16) % this.names.length] ?? '';
  }
}
