import { pause, unlessAborted } from '../../adapters/abort.js';
import type { Clock } from '../../adapters/clock.js';
import type { Demand } from '../../adapters/external-metrics/demand.js';
import type { MetricSource } from '../../adapters/external-metrics/source.js';
import type { MetricStore } from '../../adapters/external-metrics/store.js';
import { messageOf } from '../../core/errors.js';
import type { Entry, Schedule, Tracked } from '../../core/external-metrics/entries.js';
import { overviewOf, summarize, type Overview } from '../../core/external-metrics/overview.js';
import { planRefresh, type RefreshGroup } from '../../core/external-metrics/refresh-plan.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../core/time.js';
import type { WorkerContext } from '../feature.js';
import { countFailure } from '../poller.js';
import { fetchEntries } from './fetch.js';

interface RefresherDependencies extends Pick<WorkerContext, 'log' | 'metrics'> {
  demand: Pick<Demand, 'wants' | 'informers'>;
  store: Pick<MetricStore, 'load' | 'save'>;
  sources: MetricSource[];
  schedule: Schedule;
  report: (overview: Overview) => Promise<void>;
  clock: Clock;
  /** How long the API server may take to load or save the store before that counts as a hang. */
  timeout?: number;
}

interface Group extends RefreshGroup {
  client: MetricSource;
  busy: boolean;
}

const NO_ROOM = { error: 'The store of external metrics is full' };
const CONTROLLER = 'externalmetrics';
const RETRY = { first: SECOND / 2, longest: 10 * SECOND };

/** Keeps the store current for one term as leader. The store alone says when a metric is due. */
export class Refresher {
  private entries = new Map<string, Entry>();
  private isLoaded = false;
  private wait = new AbortController();
  private readonly groups: Group[];

  constructor(
    private readonly dependencies: RefresherDependencies,
    private readonly until: AbortSignal,
  ) {
    this.groups = dependencies.sources.flatMap((client) =>
      [false, true].map((suspect) => ({ source: client.name, suspect, client, busy: false })),
    );
    until.addEventListener('abort', () => this.wake());
  }

  /** Makes it look at the wanted metrics now. */
  wake(): void {
    this.wait.abort();
  }

  /** `show` is given a summary of the metrics, or the reason why they are not being refreshed. */
  async run(show: (summary: string) => void): Promise<void> {
    const { clock, log, metrics } = this.dependencies;
    let backoff = RETRY.first;
    while (!this.until.aborted) {
      this.wait = new AbortController();
      try {
        const recheckAt = await this.reconcile(show);
        metrics.controllerReconcileTotal.inc({ controller: CONTROLLER, result: 'success' });
        backoff = RETRY.first;
        await pause(Math.min(recheckAt - clock.now(), HOUR), this.wait.signal);
      } catch (error) {
        const message = `External metrics are not being refreshed: ${messageOf(error)}`;
        log.warn(message);
        show(message);
        countFailure(metrics, CONTROLLER, error);
        await pause(backoff, this.until);
        backoff = Math.min(2 * backoff, RETRY.longest);
      }
    }
  }

  /** Returns when to look again. A refresh that ends wakes the loop itself. */
  private async reconcile(show: (summary: string) => void): Promise<number> {
    const { demand, store, schedule, report, clock } = this.dependencies;
    if (!this.isLoaded) {
      await this.catchUp();
      this.entries = await this.inTime(store.load());
      this.isLoaded = true;
    }
    const idle = this.groups.filter(({ busy }) => !busy);
    const state = { wants: demand.wants(), entries: this.entries, idle };
    const plan = planRefresh(state, schedule, clock.now());
    for (const { group, metrics } of plan.refresh) void this.refresh(group, metrics);
    if (plan.drop.length > 0) {
      // A watch that is behind must not make a wanted entry look unwanted.
      await this.catchUp();
      for (const key of plan.drop) if (!demand.wants().has(key)) this.entries.delete(key);
    }
    const overview = await this.save();
    await this.inTime(report(overview));
    if (overview.every(({ reading }) => reading)) show(summarize(overview));
    return plan.recheckAt;
  }

  private async refresh(group: Group, due: Tracked[]): Promise<void> {
    const { schedule, clock, log, metrics } = this.dependencies;
    const { source, client } = group;
    const { until } = this;
    group.busy = true;
    try {
      const stopTimer = metrics.externalMetricRefreshDurationSeconds.startTimer({ source });
      const fresh = await fetchEntries(client, due, { schedule, clock, until });
      // Requests that were cancelled say nothing about their metrics.
      if (until.aborted) return;
      stopTimer();
      for (const [key, entry] of fresh) this.entries.set(key, entry);
    } catch (err) {
      log.error({ err }, `Could not refresh from ${source}`);
      await pause(schedule.refreshPeriod, until);
    }
    group.busy = false;
    this.wake();
  }

  private async save(): Promise<Overview> {
    const { store, demand, clock } = this.dependencies;
    const saved = new Map(this.entries);
    const leftOut = new Set(await this.inTime(store.save(saved)));
    return overviewOf(demand.wants(), (key) => saved.get(key), clock.now()).map((metric) =>
      leftOut.has(metric.key) ? { ...metric, reading: NO_ROOM } : metric,
    );
  }

  private async catchUp(): Promise<void> {
    const { informers } = this.dependencies.demand;
    await this.inTime(Promise.all(informers.map((informer) => informer.catchUp())));
  }

  private async inTime<T>(call: Promise<T>): Promise<T> {
    const { timeout = MINUTE } = this.dependencies;
    const deadline = AbortSignal.timeout(timeout);
    return unlessAborted(call, deadline).catch((error: unknown) => {
      if (!deadline.aborted) throw error;
      throw new Error(`The API server did not answer in ${formatDuration(timeout)}`);
    });
  }
}
