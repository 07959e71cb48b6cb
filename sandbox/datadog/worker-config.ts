import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import type { DatadogSimulator } from './simulator.js';

/** One item of `endpoints`. */
export function accountOf({ url, apiKey, appKey }: DatadogSimulator): Record<string, string> {
  return { url, api_key: apiKey, app_key: appKey };
}

/** The flags that point a worker at the simulator. `settings` go under external_metrics_provider. */
export async function datadogFlags(
  simulator: DatadogSimulator,
  folder: string,
  settings: true | object,
): Promise<string[]> {
  const { url: endpoint, ...keys } = accountOf(simulator);
  const config = {
    cluster_name: 'sandbox',
    hpa_watcher_gc_period: 2,
    external_metrics_provider: {
      endpoint,
      ...keys,
      refresh_period: 1,
      ...(settings !== true && settings),
    },
  };
  const file = join(folder, 'datadog.yaml');
  await writeFile(file, dump(config, { forceQuotes: true, skipInvalid: true }));
  return ['--external-metrics', '--datadog-config', file];
}

/** A user's variables would override the file, and could lead the worker to a real account. */
export function withoutDatadogSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^(DD|DATADOG)_/.test(name)));
}
