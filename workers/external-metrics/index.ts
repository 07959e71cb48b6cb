import { createExternalMetricActivities } from '../../activities/external-metrics/index.js';
import { Refresher } from '../../activities/external-metrics/refresher.js';
import { Reporter } from '../../activities/external-metrics/reporter.js';
import { Demand } from '../../adapters/external-metrics/demand.js';
import { MetricStore } from '../../adapters/external-metrics/store.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { overviewOf, type Overview } from '../../core/external-metrics/overview.js';
import { describeRequest } from '../../core/external-metrics/request.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Batch } from '../batch.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import type { Feature, WorkerContext } from '../feature.js';
import { startMetricsApi, type MetricsApi } from '../metrics-api/index.js';
import { exportGauges } from './gauges.js';
import type { ExternalMetricOptions } from './options.js';
import { createReader } from './reader.js';
import { createSources } from './sources.js';

const WORKFLOW: DesiredWorkflow = {
  type: 'externalMetrics',
  id: WorkflowId.externalMetrics,
  args: [],
  summary: 'Refreshes the external metrics that autoscalers ask for',
  isWanted: () => Promise.resolve(true),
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

  const rules = { ...settings, templates: templatesOf(settings) };
  const demand = new Demand(kube, { ...settings, rules, log });
  const store = new MetricStore(kube, { namespace: storeNamespace, name: storeName }, log);
  const reporter = new Reporter({ ...context, demand });
  const refresher = new Refresher({
    ...{ demand, store, log, metrics },
    sources: createSources(settings, context),
    schedule: settings,
    report(overview) {
      if (options.dryRun) logValues(overview, log);
      return reporter.report(overview);
    },
  });
  // No signal is needed: whichever replica runs the refresh sees the change through its own watch.
  const changes = new Batch(() => refresher.wake());
  demand.onChange(() => changes.add());
  exportGauges(metrics, () => overviewOf(demand.wants(), (key) => store.get(key), Date.now()));

  const informers = [...demand.informers, store.shards];
  const stopWatching = (): void => informers.forEach((informer) => informer.stop());
  const open = async (): Promise<MetricsApi | undefined> => {
    await Promise.all(informers.map((informer) => informer.start()));
    if (options.dryRun) return undefined;
    return startMetricsApi(context, createReader(demand, store), settings.port);
  };
  const server = await open().catch((error: unknown) => {
    stopWatching();
    throw error;
  });

  return {
    activities: createExternalMetricActivities(refresher),
    lead(temporal, until, searchAttributes) {
      const roll = {
        types: WorkflowTypes.externalMetrics,
        list: () => [WORKFLOW],
        byNameEvery: options.syncPeriod,
      };
      void new Dispatcher({ temporal, until, searchAttributes, log, metrics }).keepRunning(roll);
    },
    observe: async (until) => void (await refresher.run(() => false, until)),
    ready: () =>
      informers.every(({ healthy }) => healthy)
        ? undefined
        : 'A watch of the API server is cut off',
    async stop() {
      await server?.stop();
      stopWatching();
    },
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
