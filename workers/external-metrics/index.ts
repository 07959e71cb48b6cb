import { systemClock } from '../../adapters/clock.js';
import { Demand } from '../../adapters/external-metrics/demand.js';
import { MetricStore } from '../../adapters/external-metrics/store.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { overviewOf, type Overview } from '../../core/external-metrics/overview.js';
import { describeRequest } from '../../core/external-metrics/request.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Batch } from '../batch.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import { watchProblem, type Feature, type WorkerContext } from '../feature.js';
import { startMetricsApi, type MetricsApi } from '../metrics-api/index.js';
import { exportGauges } from './gauges.js';
import type { ExternalMetricOptions } from './options.js';
import { createPublisher } from './publisher.js';
import { createReader } from './reader.js';
import { Refresher } from './refresher.js';
import { Reporter } from './reporter.js';
import { createSources } from './sources.js';

const WORKFLOW: DesiredWorkflow = {
  type: 'externalMetrics',
  id: WorkflowId.externalMetrics,
  args: [],
  summary: 'The external metrics that autoscalers ask for',
};

export async function startExternalMetrics(
  context: WorkerContext,
  settings: ExternalMetricOptions,
): Promise<Feature> {
  const { kube, options, log, metrics } = context;
  const { inertSettings, storeNamespace, storeName } = settings;
  if (inertSettings.length > 0) {
    log.warn(`These Datadog settings have no effect: ${inertSettings.join(', ')}`);
  }

  // Every replica serves the store, but only the leader or a dry run has a refresher.
  let refresher: Refresher | undefined;
  const changes = new Batch(() => refresher?.wake());
  const rules = { ...settings, templates: templatesOf(settings) };
  const demand = new Demand(kube, { ...settings, rules, log, onChange: () => changes.add() });
  const store = new MetricStore(kube, { namespace: storeNamespace, name: storeName }, log);
  const reporter = new Reporter({ ...context, demand });
  const sources = createSources(settings, context);
  const report = (overview: Overview): Promise<void> => {
    if (options.dryRun) logValues(overview, log);
    return reporter.report(overview);
  };
  const refresh = (until: AbortSignal, show: (summary: string) => void): Promise<void> => {
    const dependencies = { ...context, demand, store, sources, report, schedule: settings };
    refresher = new Refresher({ ...dependencies, clock: systemClock }, until);
    return refresher.run(show);
  };
  exportGauges(metrics, () => overviewOf(demand.wants(), (key) => store.get(key), Date.now()));

  const informers = [...demand.informers, store.shards];
  let server: MetricsApi | undefined;
  const stop = (): void => [server, ...informers].forEach((part) => part?.stop());
  try {
    await Promise.all(informers.map((informer) => informer.start()));
    const read = createReader(demand, store);
    if (!options.dryRun) server = await startMetricsApi(context, read, settings.port);
  } catch (error) {
    stop();
    throw error;
  }

  return {
    activities: {},
    lead(temporal, until, searchAttributes) {
      const leadership = { temporal, until, searchAttributes, log, metrics };
      void refresh(until, createPublisher(leadership));
      void new Dispatcher(leadership).keepRunning({
        types: WorkflowTypes.externalMetrics,
        list: () => [WORKFLOW],
        byNameEvery: options.syncPeriod,
      });
    },
    observe: (until) => refresh(until, () => undefined),
    ready: () => watchProblem(...informers),
    stop,
  };
}

function templatesOf({ clusterName, queryEnv }: ExternalMetricOptions): Map<string, string> {
  const templates = new Map(queryEnv.map((name) => [`env_${name}`, process.env[name] ?? '']));
  return clusterName ? templates.set('tag_kube_cluster_name', clusterName) : templates;
}

function logValues(overview: Overview, log: Logger): void {
  for (const { request, reading } of overview) {
    if (!reading || 'error' in reading) continue;
    const { namespace } = request;
    log.info({ namespace }, `Would serve ${describeRequest(request)} as ${reading.value}`);
  }
}
