import { createMonitorActivities } from '../../activities/state-monitor/review.js';
import { aborted } from '../../adapters/abort.js';
import { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { sizeMonitor } from '../../core/replicas/monitor-size.js';
import { describeSize } from '../../core/replicas/monitor-status.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import type { Feature, WorkerContext } from '../feature.js';
import { listen } from './triggers.js';

export async function startStateMonitor(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics, events } = context;
  const { monitorNamespaces: namespaces, monitorSyncPeriod: syncPeriod } = options;
  const cache = new MonitorCache(kube, namespaces, log);
  await cache.start();
  exportGauges(context, cache);

  // Every replica watches; only the leader has anyone to tell.
  let tell: ((monitor: StateMonitor) => void) | undefined;
  listen(cache, (monitor) => tell?.(monitor));
  const live = (): StateMonitor[] => cache.monitors.all().filter(isLive);

  return {
    activities: createMonitorActivities({ kube, cache, events, metrics, namespaces, syncPeriod }),
    lead(temporal, until, searchAttributes) {
      const dispatcher = new Dispatcher({ temporal, until, searchAttributes, log, metrics });
      tell = (monitor) => dispatcher.wake(chargeOf(context, monitor));
      // Whatever changed while nobody led has not been signalled.
      live().forEach(tell);
      void dispatcher.keepRunning({
        types: WorkflowTypes.stateMonitor,
        list: () => live().map((monitor) => chargeOf(context, monitor)),
        byNameEvery: syncPeriod,
      });
    },
    observe(until) {
      tell = (monitor) => {
        const sizing = sizeMonitor(monitor, cache.nodes.all(), Date.now());
        log.info({ stateMonitor: monitor.metadata.name }, `Would keep: ${describeSize(sizing)}`);
      };
      live().forEach(tell);
      return aborted(until);
    },
    ready: () => (cache.healthy ? undefined : 'A watch of the API server is cut off'),
    stop: () => Promise.resolve(cache.stop()),
  };
}

function chargeOf(
  { kube }: WorkerContext,
  { metadata: { name, uid } }: StateMonitor,
): DesiredWorkflow {
  return {
    type: 'stateMonitor',
    id: WorkflowId.stateMonitor(name),
    args: [{ name, uid }],
    summary: `StateMonitor ${name}`.slice(0, 190),
    isWanted: async () => isLive(await kube.get<StateMonitor>(Resource.stateMonitors, { name })),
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
