// Wires the watches and the providers that any reader of the world needs.
import { catalogueOf, type WorldSources } from '../../activities/nodes/world.js';
import { pause } from '../../adapters/abort.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import { PolicySource } from '../../adapters/kubernetes/policy-source.js';
import { RequestCache } from '../../adapters/kubernetes/request-cache.js';
import { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import type { Catalogues } from '../../adapters/kubernetes/worker-status.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { NOT_LISTED_YET } from '../../core/fleet/provider.js';
import { SECOND } from '../../core/time.js';
import { moduleFor } from '../../providers/registry.js';
import type { ClusterOptions } from '../options.js';
import { Clouds } from './clouds.js';
import { policyOptions } from './migration.js';

const LONGEST_WAIT_FOR_SIZES = 30 * SECOND;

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
  const sources = {
    cache,
    requests,
    policy,
    stopSwitch,
    clouds,
    providerFor,
    limits,
    defaultSizes,
  };
  const opened: Sources = {
    ...sources,
    recordedCatalogue: (group) => recordedCatalogue(group, options),
    stop,
  };
  if (options.catalogues) await untilSizesListed(opened);
  return opened;
}

/** The worker plans on without a slow provider's sizes, and plans again. A command looks only once. */
async function untilSizesListed(sources: Sources): Promise<void> {
  const isListed = async (group: NodeGroup): Promise<boolean> => {
    const catalogue = await catalogueOf(sources, group);
    const isLate = 'error' in catalogue && catalogue.error === NOT_LISTED_YET;
    return !isLate || sources.recordedCatalogue?.(group) !== undefined;
  };
  const patience = AbortSignal.timeout(LONGEST_WAIT_FOR_SIZES);
  while (!patience.aborted) {
    if ((await Promise.all(sources.cache.groups.all().map(isListed))).every(Boolean)) return;
    await pause(SECOND / 4, patience);
  }
}

/** A provider that is off in a command may well be on in the worker, so only the worker's word counts. */
function recordedCatalogue(
  group: NodeGroup,
  { providers, catalogues }: ClusterOptions,
): Catalogues[string] | undefined {
  const { name, words } = moduleFor(group.spec);
  if (!catalogues || providers[name] !== undefined) return undefined;
  const error = `This command cannot tell what ${words.title} sells: it has no credentials for it, and can read no worker's status that says. Pass the worker's ${words.title} flags.`;
  return catalogues[keyOf(group.metadata)] ?? { error };
}
