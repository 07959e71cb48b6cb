// Wires the watches and the provider that any reader of the world needs.
import type { WorldSources } from '../../activities/world.js';
import { absentProvider } from '../../adapters/absent-provider.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import { PolicySource } from '../../adapters/kubernetes/policy-source.js';
import { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import { chooseFrom } from '../../adapters/provider.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { VpsieClient, type VpsieObserver } from '../../adapters/vpsie/client.js';
import { VpsieProvider } from '../../adapters/vpsie/provider.js';
import { VpsieSecret } from '../../adapters/vpsie/secret.js';
import type { SizeChoice } from '../../core/fleet/group.js';
import type { ClusterOptions } from '../options.js';
import { policyOptions } from './migration.js';

export interface Sources extends WorldSources {
  client: VpsieClient;
  secret: VpsieSecret;
  stop: () => void;
}

export async function openSources(
  kube: KubeClient,
  options: ClusterOptions,
  { log, observer }: { log: Logger; observer?: VpsieObserver },
): Promise<Sources> {
  const { vpsieSecretNamespace: namespace, vpsieRateLimit: requestsPerMinute, limits } = options;
  const cache = new ClusterCache(kube, log);
  const stopSwitch = new StopSwitch(kube, namespace, log);
  const policy = new PolicySource(kube, policyOptions(options), log);
  const secret = new VpsieSecret(kube, { namespace, name: options.vpsieSecretName }, log);
  const credentials = secret.credentials.bind(secret);
  const client = new VpsieClient({ credentials, requestsPerMinute, observer, log });
  const provider = new VpsieProvider({
    client,
    requestsPerMinute,
    defaults: () => ({
      resourceIdentifier: options.resourceIdentifier ?? credentials().resourceIdentifier,
      datacenterId: options.defaultDatacenterId ?? credentials().datacenterId,
    }),
    nodeNames: () => cache.cluster.nodes.all().map(({ name }) => name),
  });
  secret.watch.onChange(() => provider.forgetCatalogues());

  const watches = [cache, policy, stopSwitch.watch, secret.watch];
  const stop = (): void => watches.forEach((watch) => watch.stop());
  await Promise.all(watches.map((watch) => watch.start())).catch((error: unknown) => {
    stop();
    throw error;
  });
  const providerFor = chooseFrom({
    vpsie: provider,
    gke: absentProvider('GKE is not configured.'),
  });
  const defaultSizes = defaultSizesOf(options);
  return { cache, policy, stopSwitch, secret, client, providerFor, limits, defaultSizes, stop };
}

function defaultSizesOf({ kubeSizeId, defaultOfferingIds }: ClusterOptions): SizeChoice {
  if (kubeSizeId) return { kubeSizeID: kubeSizeId };
  return defaultOfferingIds ? { offeringIDs: defaultOfferingIds } : {};
}
