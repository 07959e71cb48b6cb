import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.js';
import { keyOf } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { withoutControls } from '../../core/text.js';
import { MINUTE } from '../../core/time.js';
import { monotonicNow } from '../clock.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { isStatus, type KubeClient } from './client.js';
import { Resource } from './paths.js';

export interface EventSpec {
  reason: string;
  message: string;
  warning?: boolean;
}

interface KubeEvent extends KubeObject {
  involvedObject: object;
  type: string;
  reason: string;
  message: string;
  source: { component: string; host: string };
  count: number;
  firstTimestamp: string;
  lastTimestamp: string;
}

/** One Event and its repeats. */
interface Series {
  event: KubeEvent;
  /** When it was last written. */
  storedAt?: number;
  sending: boolean;
}

/** This is low so that Events do not delay purchases during a burst. */
const CONCURRENCY = 2;
const MAX_QUEUED = 10_000;
const MAX_REMEMBERED = 2000;
const MAX_MESSAGE_LENGTH = 1024;
/** The API server keeps an Event for an hour, unless it is told otherwise. */
const RENEWAL = 20 * MINUTE;

/** Logs what happens to an object and, unless the client is read-only, writes it as an Event. */
export class EventRecorder {
  private readonly recent = new LRUCache<string, Series>({ max: MAX_REMEMBERED });
  private readonly queued = new Set<Promise<void>>();
  private readonly limit = pLimit(CONCURRENCY);

  constructor(
    private readonly kube: KubeClient,
    private readonly log: Logger,
    private readonly metrics: Pick<Metrics, 'eventsEmittedTotal'>,
  ) {}

  /** Never waits and never throws: an Event is not worth holding up or failing a step for. */
  record(object: KubeObject, spec: EventSpec): void {
    const { reason, warning } = spec;
    const message = withoutControls(spec.message);
    const { kind = 'Unknown' } = object;
    this.log[warning ? 'warn' : 'info']({ kind, object: keyOf(object.metadata), reason }, message);
    if (this.kube.readOnly) return;

    const series = this.seriesOf(object, spec);
    series.event.count++;
    series.event.lastTimestamp = new Date().toISOString();
    const labels = { event_type: series.event.type, reason, object_kind: kind };
    this.metrics.eventsEmittedTotal.inc(labels);
    if (!series.sending) this.enqueue(series);
  }

  /** For a lasting state: call it on every check. It rewrites an Event that is lost or old. */
  keepUp(object: KubeObject, spec: EventSpec): void {
    const { sending, storedAt = -Infinity } = this.seriesOf(object, spec);
    if (!sending && monotonicNow() >= storedAt + RENEWAL) this.record(object, spec);
  }

  /** Resolves once everything recorded so far has been written or given up on. */
  async flush(): Promise<void> {
    await Promise.all(this.queued);
  }

  private seriesOf(object: KubeObject, spec: EventSpec): Series {
    const { reason, message, warning = false } = spec;
    const { kind, metadata } = object;
    const key = JSON.stringify([kind, keyOf(metadata), metadata.uid, reason, message, warning]);
    const series = this.recent.get(key) ?? { event: toEvent(object, spec), sending: false };
    this.recent.set(key, series);
    return series;
  }

  private enqueue(series: Series): void {
    if (this.queued.size >= MAX_QUEUED) return this.log.warn('Dropped an Event: too many wait');
    series.sending = true;
    const task = this.limit(() => this.send(series)).finally(() => this.queued.delete(task));
    this.queued.add(task);
  }

  private async send(series: Series): Promise<void> {
    try {
      for (let sent = 0; sent < series.event.count;) {
        sent = series.event.count;
        await this.store(series);
      }
    } catch (error) {
      this.log.warn(`Could not write the Event ${series.event.reason}: ${messageOf(error)}`);
    } finally {
      series.sending = false;
    }
  }

  private async store(series: Series): Promise<void> {
    const { metadata, count, lastTimestamp } = series.event;
    const update = (): Promise<unknown> =>
      this.kube.patch(Resource.events, metadata, { count, lastTimestamp });
    const create = (): Promise<unknown> => this.kube.create(Resource.events, series.event);
    try {
      await (series.storedAt ? update() : create());
    } catch (error) {
      // The server expires Events, and a create whose answer was lost may have landed.
      if (!isStatus(error, 404, 409)) throw error;
      await (series.storedAt ? create() : update());
    }
    series.storedAt = monotonicNow();
  }
}

function toEvent(object: KubeObject, { reason, message, warning }: EventSpec): KubeEvent {
  const { apiVersion, kind } = object;
  const { namespace, name, uid } = object.metadata;
  const stem = name.slice(0, 200).replace(/[.-]+$/, '');
  const now = new Date().toISOString();
  // Names sort by time, since `kubectl get events` sorts by name and timestamps are in seconds.
  const suffix = Date.now().toString(16) + randomBytes(4).toString('hex');
  return {
    metadata: { namespace: namespace || 'default', name: `${stem}.${suffix}` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type: warning ? 'Warning' : 'Normal',
    reason,
    message: withoutControls(message.slice(0, MAX_MESSAGE_LENGTH)),
    source: { component: 'vpsie-autoscaler', host: hostname() },
    count: 0,
    firstTimestamp: now,
    lastTimestamp: now,
  };
}
