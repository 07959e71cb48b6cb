// Which changes in the cluster are worth a StateMonitor's attention, and how soon.
import { isDeepStrictEqual } from 'node:util';
import type { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { toAutoscaler } from '../../core/replicas/autoscalers.js';
import { targetOf } from '../../core/replicas/monitor-target.js';
import { replicasFor, takeCensus } from '../../core/replicas/proportional.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import { Batch } from '../batch.js';

/** What calls for a write is told at once. What only the status shows is batched. */
export function listen(cache: MonitorCache, wake: (monitor: StateMonitor) => void): void {
  const waiting = new Set<string>();
  const batch = new Batch(() => {
    for (const monitor of cache.monitors.all())
      if (waiting.has(monitor.metadata.name)) wake(monitor);
    waiting.clear();
  });
  const wakeSoon = ({ metadata }: StateMonitor): void => {
    waiting.add(metadata.name);
    batch.add();
  };

  cache.monitors.onChange((before, after) => {
    const monitor = after ?? before;
    if (monitor && editionOf(before) !== editionOf(after)) wake(monitor);
  });

  cache.nodes.onChange((before, after) => {
    if (isDeepStrictEqual(before, after)) return;
    const nodes = cache.nodes.all();
    for (const monitor of cache.monitors.all()) {
      const { spec, status } = monitor;
      const [was, is] = [before, after].map((node) => takeCensus(spec, node ? [node] : [], 1));
      const isSame =
        before?.millicores === after?.millicores && before?.hasStarted === after?.hasStarted;
      if (isSame && isDeepStrictEqual(was, is)) continue;
      const census = takeCensus(spec, nodes, status?.nodeCount);
      const resizes = replicasFor(spec, census) !== status?.calculatedReplicas;
      if (resizes) wake(monitor);
      // Again in any case: another replica cannot tell from the count that it has missed an edit.
      wakeSoon(monitor);
    }
  });

  // Batched, so that a quarrel with another controller over the count cannot become a busy loop.
  cache.onTargetChange((title) => {
    const sizing = cache.monitors.all().filter((monitor) => targetOf(monitor)?.title === title);
    sizing.forEach(wakeSoon);
  });

  cache.autoscalers.onChange((target) => {
    const sizing = cache.monitors.all().filter((each) => toAutoscaler(each)?.target === target);
    sizing.forEach(wakeSoon);
  });

  for (const pods of cache.pods) {
    pods.onChange((before, after) => {
      if (isDeepStrictEqual(before, after)) return;
      const monitor = cache.monitors.get((before?.owner ?? after?.owner)?.name ?? '');
      if (monitor) (!after || after.finished ? wake : wakeSoon)(monitor);
    });
  }
}

/** The same across our own writes of the status. */
function editionOf(monitor: StateMonitor | undefined): string {
  const { uid, generation, deletionTimestamp } = monitor?.metadata ?? {};
  return [uid, generation, deletionTimestamp].join();
}
