import { QUERY_RESOURCES, shardNames } from '../../adapters/external-metrics/names.js';
import type { Access } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import { to, WATCH } from '../access.js';
import type { FeatureModule } from '../feature.js';
import { metricsApiAccess } from '../metrics-api/options.js';
import type { WorkerOptions } from '../options.js';
import type { ExternalMetricOptions } from './options.js';

export const externalMetrics: FeatureModule = {
  workflowTypes: WorkflowTypes.externalMetrics,
  isOn: (options) => options.externalMetrics !== undefined,
  // While the metrics API is down, kubectl's discovery fails and no namespace can be deleted.
  worksWithoutTemporal: true,
  needs(options) {
    const settings = settingsOf(options);
    const crds = [
      ...settings.sources.map((source) => QUERY_RESOURCES[source]),
      ...(settings.followWatermarks ? [Resource.watermarks] : []),
    ];
    const access = [
      ...[Resource.hpas, ...crds].flatMap((type) => to(WATCH, type)),
      ...to(WATCH, Resource.configMaps, { namespace: settings.storeNamespace }),
      ...(options.dryRun ? [] : accessToAct(settings)),
      ...metricsApiAccess(options),
    ];
    return { crds, access };
  },
  start: async (context) =>
    (await import('./index.js')).startExternalMetrics(context, settingsOf(context.options)),
};

function settingsOf({ externalMetrics }: WorkerOptions): ExternalMetricOptions {
  if (!externalMetrics) throw new Error('External metrics are off');
  return externalMetrics;
}

function accessToAct(settings: ExternalMetricOptions): Access[] {
  const { sources, storeName, storeNamespace: namespace } = settings;
  return [
    ...sources.flatMap((source) =>
      to(['patch'], QUERY_RESOURCES[source], { subresource: 'status' }),
    ),
    ...to(['create'], Resource.configMaps, { namespace }),
    ...shardNames(storeName).flatMap((name) =>
      to(['update'], Resource.configMaps, { namespace, name }),
    ),
  ];
}
