import { createMonitorActivities, isOutOfSync } from '../../activities/state-monitor/index.js';
import { aborted } from '../../adapters/abort.js';
import { systemClock } from '../../adapters/clock.js';
import { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { sizeMonitor } from '../../core/replicas/monitor-size.js';
import { describeSize } from '../../core/replicas/monitor-status.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import { WorkflowId } from '../../workflows/ids.js';
import { watchProblem, type Feature, type WorkerContext } from '../feature.js';
import { Poller } from '../poller.js';
import { leadResources, needsWorkflow } from '../resource-workflows.js';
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
  const live = (): StateMonitor[] =>
    cache.monitors.all().filter((monitor) => needsWorkflow(monitor));
  const store = new Store<StateMonitor>(kube, Resource.stateMonitors);
  const dependencies = { ...context, store, cache, namespaces, syncPeriod, clock: systemClock };

  return {
    activities: createMonitorActivities(dependencies),
    lead(temporal, until, searchAttributes) {
      const leadership = { temporal, until, searchAttributes, log, metrics };
      const wake = leadResources(leadership, {
        type: 'stateMonitor',
        kind: 'StateMonitor',
        all: live,
        idOf: ({ metadata }) => WorkflowId.stateMonitor(metadata.name),
        read: ({ metadata }) => store.read({ name: metadata.name }),
        byNameEvery: syncPeriod,
      });
      const resync = new Poller({
        ...leadership,
        type: 'stateMonitor',
        period: syncPeriod,
        exists: (name) => needsWorkflow(cache.monitors.get(name)),
        async poll(name) {
          const monitor = cache.monitors.get(name);
          if (monitor && (await isOutOfSync(dependencies, name))) onChange?.(monitor);
        },
      });
      onChange = (monitor) => {
        wake(monitor);
        resync.add(monitor.metadata.name);
      };
      // Whatever changed while there was no leader has not been signalled.
      live().forEach(onChange);
    },
    observe(until) {
      onChange = (monitor) => {
        const sizing = sizeMonitor(monitor, cache.nodes.all(), Date.now());
        log.info({ stateMonitor: monitor.metadata.name }, `Would keep: ${describeSize(sizing)}`);
      };
      live().forEach(onChange);
      return aborted(until);
    },
    ready: () => watchProblem(cache),
    stop: () => cache.stop(),
  };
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
