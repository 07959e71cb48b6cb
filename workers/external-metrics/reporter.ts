import pLimit from 'p-limit';
import { monotonicNow } from '../../adapters/clock.js';
import type { Demand } from '../../adapters/external-metrics/demand.js';
import { QUERY_RESOURCES } from '../../adapters/external-metrics/names.js';
import { isStatus } from '../../adapters/kubernetes/client.js';
import type { EventSpec } from '../../adapters/kubernetes/events.js';
import { isSameJson } from '../../core/json.js';
import { groupBy } from '../../core/collections.js';
import { messageOf } from '../../core/errors.js';
import { queryOf, referenceTo, sourceOf } from '../../core/external-metrics/demand.js';
import { errorOf, type Overview, type MetricState } from '../../core/external-metrics/overview.js';
import { describeRequest, requirementsOf } from '../../core/external-metrics/request.js';
import { statusOf } from '../../core/external-metrics/status.js';
import type { QueryResource } from '../../core/api/metric-queries.js';
import { keyOf } from '../../core/api/names.js';
import { MINUTE } from '../../core/time.js';
import type { WorkerContext } from '../feature.js';

/** The last Event that an owner got about one metric. */
interface LastReported {
  error?: string;
  at: number;
}

/** Events expire after an hour, and a lasting failure should stay in sight. */
const REMINDER = 10 * MINUTE;
const PARALLEL_WRITES = 8;

/** Reports on the metrics to users: Events on autoscalers, and statuses on query resources. */
export class Reporter {
  private reported = new Map<string, LastReported>();

  constructor(private readonly dependencies: WorkerContext & { demand: Demand }) {}

  async report(overview: Overview): Promise<void> {
    const { kube, demand } = this.dependencies;
    this.recordEvents(overview);
    if (kube.readOnly) return;
    const uses = groupBy(overview, ({ reference }) => reference);
    await pLimit(PARALLEL_WRITES).map(demand.resources(), (resource) =>
      this.writeStatus(resource, uses.get(referenceTo(resource)) ?? []),
    );
  }

  private recordEvents(overview: Overview): void {
    const now = monotonicNow();
    const reported = new Map<string, LastReported>();
    for (const metric of overview) {
      for (const owner of metric.owners) {
        const id = `${owner.metadata.uid} ${metric.key}`;
        const before = this.reported.get(id);
        const events = metric.reading ? eventsFor(metric, before, now) : [];
        for (const event of events) this.dependencies.events.record(owner, event);
        const isNew = events.length > 0 || (metric.reading && !before);
        const after = isNew ? { error: errorOf(metric.reading), at: now } : before;
        if (after) reported.set(id, after);
      }
    }
    this.reported = reported;
  }

  private async writeStatus(resource: QueryResource, uses: MetricState[]): Promise<void> {
    const { kube, demand, log } = this.dependencies;
    const query = queryOf(resource, demand.rules);
    const reading = 'error' in query ? query : uses.find((use) => use.reading)?.reading;
    if (uses.length > 0 && !reading) return;
    const owners = uses.flatMap((use) => use.owners);
    const status = statusOf(resource, { owners, reading }, Date.now());
    if (isSameJson(status, resource.status)) return;

    const { kind, metadata } = resource;
    const type = QUERY_RESOURCES[sourceOf(resource)];
    try {
      await kube.patch(type, metadata, { status }, { subresource: 'status' });
    } catch (error) {
      if (isStatus(error, 404)) return;
      log.warn(`Could not write the status of ${kind} ${keyOf(metadata)}: ${messageOf(error)}`);
    }
  }
}

function eventsFor(
  metric: MetricState,
  before: LastReported | undefined,
  now: number,
): EventSpec[] {
  const { request, reference, reading } = metric;
  const name = describeRequest(request);
  const error = errorOf(reading);
  const events: EventSpec[] = [];
  // It is no warning, since a WatermarkPodAutoscaler must give a selector even where none applies.
  if (!before && reference && requirementsOf(request.selector).length > 0) {
    const message = `${name}: the selector has no effect, since the resource holds the whole query`;
    events.push({ reason: 'SelectorIgnored', message });
  }
  if (error && (error !== before?.error || now > before.at + REMINDER)) {
    events.push({ reason: 'ExternalMetricFailed', message: `${name}: ${error}`, warning: true });
  }
  if (!error && before?.error) {
    events.push({ reason: 'ExternalMetricRecovered', message: `${name} has a value again` });
  }
  return events;
}
