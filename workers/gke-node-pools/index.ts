import { hostname } from 'node:os';
import type { PoolDependencies } from '../../activities/gke-node-pools/dependencies.js';
import { createPoolActivities } from '../../activities/gke-node-pools/index.js';
import { readNeighbours, Surveyor } from '../../activities/gke-node-pools/survey.js';
import { systemClock } from '../../adapters/clock.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { findCondition } from '../../core/api/conditions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { watchProblem, type Feature, type WorkerContext } from '../feature.js';
import { openGoogle } from '../google.js';
import { leadPools, observePools, type LeaderContext } from './leader.js';

export async function startNodePools(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics, events } = context;
  if (!options.google) throw new Error('Node pools are on without Google credentials');
  const google = await openGoogle(kube, options.google, { log, metrics });
  const stopSwitch = new StopSwitch(kube, options.vpsieSecretNamespace, log);
  const convert = (pool: GkeNodePool): GkeNodePool => pool;
  const cache = new Informer(kube, Resource.gkeNodePools, { convert, log });
  const stop = (): void => [google, stopSwitch.watch, cache].forEach((part) => part.stop());
  await Promise.all([stopSwitch.watch.start(), cache.start()]).catch((error: unknown) => {
    stop();
    throw error;
  });
  const all = (): GkeNodePool[] => cache.all();
  exportGauges(context, all);

  const dependencies: PoolDependencies = {
    kube,
    events,
    stopSwitch,
    clock: systemClock,
    startedAt: systemClock.now(),
    google: google.client,
    surveyor: new Surveyor(google.client, () => readNeighbours(kube)),
    pools: new Store(kube, Resource.gkeNodePools),
    nodes: new Store(kube, Resource.nodes),
    timings: {
      retryPeriod: options.gkePoolRetryPeriod,
      drainSettle: options.drainSettle,
      detachTimeout: options.detachTimeout,
    },
    podName: hostname(),
  };
  const leader: LeaderContext = { dependencies, log, all, period: options.gkePoolSyncPeriod };

  // Every replica watches, but only the leader signals the workflows.
  let wake: ((pool: GkeNodePool) => void) | undefined;
  const wakeAll = (): void => cache.all().forEach((pool) => wake?.(pool));
  const version = (pool?: GkeNodePool): string =>
    `${pool?.metadata.uid}/${pool?.metadata.generation}`;
  cache.onChange((before, after) => {
    const pool = after ?? before;
    if (pool && version(before) !== version(after)) wake?.(pool);
  });
  stopSwitch.watch.onChange(wakeAll);
  google.onCredentialsChange(wakeAll);

  return {
    activities: createPoolActivities(dependencies),
    lead(temporal, until, searchAttributes) {
      wake = leadPools(leader, { temporal, until, searchAttributes, log, metrics });
      // Whatever changed while nobody led has not been signalled.
      wakeAll();
    },
    observe: (until) => observePools(leader, until),
    ready: () => watchProblem(cache),
    stop,
  };
}

function exportGauges({ metrics }: WorkerContext, all: () => GkeNodePool[]): void {
  const { gkeNodePoolNodes: nodes, gkeNodePoolSynced: synced } = metrics;
  metrics.onScrape(() => {
    nodes.reset();
    synced.reset();
    for (const { metadata, status } of all()) {
      const labels = { pool: metadata.name, namespace: metadata.namespace };
      nodes.set(labels, status?.currentNodeCount ?? 0);
      synced.set(labels, Number(findCondition(status?.conditions, 'Synced')?.status === 'True'));
    }
  });
}
