import { previewWorld, type ResolvedWorld } from '../activities/nodes/world.js';
import { KubeClient } from '../adapters/kubernetes/client.js';
import { loadKubeconfig } from '../adapters/kubernetes/kubeconfig.js';
import { createLogger, type Logger } from '../adapters/telemetry/logger.js';
import { openSources, type Sources } from './nodes/sources.js';
import type { ClusterOptions } from './options.js';
import { NODE_SCALING_CRDS } from './nodes/module.js';
import { checkCrds } from './preflight.js';

/** The cluster and the fleet as the worker would see them now. It changes nothing. */
export function readLiveWorld(options: ClusterOptions): Promise<ResolvedWorld> {
  return readLive(options, previewWorld);
}

export function readLive<T>(
  options: ClusterOptions,
  read: (sources: Sources) => Promise<T>,
): Promise<T> {
  return lookAtCluster(options, async (kube, log) => {
    await checkCrds(kube, NODE_SCALING_CRDS);
    const sources = await openSources(kube, options, { log });
    return read(sources).finally(sources.stop);
  });
}

/** Calls `read` with a client that cannot write. */
export async function lookAtCluster<T>(
  options: ClusterOptions,
  read: (kube: KubeClient, log: Logger) => Promise<T>,
): Promise<T> {
  const config = loadKubeconfig({ path: options.kubeconfig, context: options.context });
  const kube = new KubeClient(config, { readOnly: true });
  const log = createLogger({ level: 'error', format: 'console' });
  try {
    return await read(kube, log);
  } finally {
    kube.close();
  }
}
