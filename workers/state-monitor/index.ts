import { createMonitorActivities, isOutOfSync } from '../../activities/state-monitor/index.js';
import { aborted } from '../../adapters/abort.js';
import { systemClock } from '../../adapters/clock.js';
import { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { sizeMonitor } from '../../core/replicas/monitor-size.js';
import { describeSize } from '../../core/replicas/monitor-status.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import type { Feature, WorkerContext } from '../feature.js';
import { keepWakingOrphans } from '../orphaned-workflows.js';
import { Poller } from '../poller.js';
import { listen } from './triggers.js';

export async function startStateMonitor(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics } = context;
  const { monitorNamespaces: namespaces, monitorSyncPeriod: syncPeriod } = options;
  const cache = new MonitorCache(kube, namespaces, log);
  await cache.start();
  exportGauges(context, cache);

  // Every replica watches; only the leader or a dry run acts on a change.
  let onChange: ((monitor: StateMonitor) => void) | undefined;
  listen(cache, (monitor) => onChange?.(monitor));
  const live = (): StateMonitor[] => cache.monitors.all().filter(isLive);
  const store = new Store<StateMonitor>(kube, Resource.stateMonitors);
  const dependencies = { ...context, store, cache, namespaces, syncPeriod, clock: systemClock };

  return {
    activities: createMonitorActivities(dependencies),
    lead(temporal, until, searchAttributes) {
      const leadership = { temporal, until, searchAttributes, log, metrics };
      const dispatcher = new Dispatcher(leadership);
      const desired = {
        types: WorkflowTypes.stateMonitor,
        list: () => live().map((monitor) => desiredWorkflow(store, monitor)),
        byNameEvery: syncPeriod,
      };
      const resync = new Poller({
        ...leadership,
        type: 'stateMonitor',
        period: syncPeriod,
        exists: (name) => isLive(cache.monitors.get(name)),
        async poll(name) {
          const monitor = cache.monitors.get(name);
          if (monitor && (await isOutOfSync(dependencies, name))) onChange?.(monitor);
        },
      });
      onChange = (monitor) => {
        dispatcher.wake(desiredWorkflow(store, monitor));
        resync.add(monitor.metadata.name);
      };
      // Whatever changed while there was no leader has not been signalled.
      live().forEach(onChange);
      void dispatcher.keepRunning(desired);
      void keepWakingOrphans(leadership, desired);
    },
    observe(until) {
      onChange = (monitor) => {
        const sizing = sizeMonitor(monitor, cache.nodes.all(), Date.now());
        log.info({ stateMonitor: monitor.metadata.name }, `Would keep: ${describeSize(sizing)}`);
      };
      live().forEach(onChange);
      return aborted(until);
    },
    ready: () => (cache.healthy ? undefined : 'A watch of the API server is cut off'),
    stop: () => Promise.resolve(cache.stop()),
  };
}

function desiredWorkflow(store: Store<StateMonitor>, { metadata }: StateMonitor): DesiredWorkflow {
  const { name, uid } = metadata;
  return {
    type: 'stateMonitor',
    id: WorkflowId.stateMonitor(name),
    args: [{ name, uid }],
    summary: `StateMonitor ${name}`,
    isWanted: async () => isLive(await store.read({ name })),
  };
}

function isLive(monitor: StateMonitor | undefined): boolean {
  return monitor !== undefined && !monitor.metadata.deletionTimestamp;
}

function exportGauges({ metrics }: WorkerContext, cache: MonitorCache): void {
  const gauges = [
    [metrics.stateMonitorNodes, 'nodeCount'],
    [metrics.stateMonitorDesiredReplicas, 'desiredReplicas'],
    [metrics.stateMonitorCurrentReplicas, 'currentReplicas'],
    [metrics.stateMonitorReadyReplicas, 'readyReplicas'],
  ] as const;
  metrics.onScrape(() => {
    for (const [gauge, field] of gauges) {
      gauge.reset();
      for (const { metadata, status } of cache.monitors.all()) {
        if (status?.[field] !== undefined) gauge.set({ monitor: metadata.name }, status[field]);
      }
    }
  });
}
