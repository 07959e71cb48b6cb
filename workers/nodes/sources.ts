// Wires the watches and the providers that any reader of the world needs.
import type { WorldSources } from '../../activities/nodes/world.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import { PolicySource } from '../../adapters/kubernetes/policy-source.js';
import { RequestCache } from '../../adapters/kubernetes/request-cache.js';
import { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import type { ClusterOptions } from '../options.js';
import { Clouds } from './clouds.js';
import { policyOptions } from './migration.js';

export interface Sources extends WorldSources {
  clouds: Clouds;
  stop: () => void;
}

export async function openSources(
  kube: KubeClient,
  options: ClusterOptions,
  { log, metrics }: { log: Logger; metrics?: Metrics },
): Promise<Sources> {
  const cache = new ClusterCache(kube, log);
  const stopSwitch = new StopSwitch(kube, options.vpsieSecretNamespace, log);
  const policy = new PolicySource(kube, policyOptions(options), log);
  const clouds = new Clouds({ kube, cache, options, log, metrics });
  const served = options.provisioningRequests;
  const requests = served && new RequestCache(kube, served.instance, log);

  const watches = [cache, policy, stopSwitch.watch, clouds, ...(requests ? [requests] : [])];
  const stop = (): void => watches.forEach((watch) => watch.stop());
  await Promise.all(watches.map((watch) => watch.start())).catch((error: unknown) => {
    stop();
    throw error;
  });
  const { providerFor } = clouds;
  const { limits, defaultSizes } = options;
  return { cache, requests, policy, stopSwitch, clouds, providerFor, limits, defaultSizes, stop };
}
