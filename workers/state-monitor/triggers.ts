// Which changes in the cluster are worth a StateMonitor's attention, and how soon.
import { isDeepStrictEqual } from 'node:util';
import type { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { differs } from '../../core/differs.js';
import { toAutoscaler } from '../../core/replicas/autoscalers.js';
import { targetOf } from '../../core/replicas/monitor-target.js';
import { replicasFor, countNodes } from '../../core/replicas/proportional.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import { Batch } from '../batch.js';

/** A change that needs a write wakes the workflow at once. One that only the status shows is batched. */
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
    if (monitor && differs(before, after, fingerprintOf)) wake(monitor);
  });

  cache.nodes.onChange((before, after) => {
    if (isDeepStrictEqual(before, after)) return;
    const nodes = cache.nodes.all();
    for (const monitor of cache.monitors.all()) {
      const { spec, status } = monitor;
      const was = countNodes(spec, before ? [before] : [], 1);
      const is = countNodes(spec, after ? [after] : [], 1);
      const isSame =
        before?.millicores === after?.millicores && before?.hasStarted === after?.hasStarted;
      if (isSame && isDeepStrictEqual(was, is)) continue;
      const counts = countNodes(spec, nodes, status?.nodeCount);
      const resizes = replicasFor(spec, counts) !== status?.calculatedReplicas;
      if (resizes) wake(monitor);
      // Wake it again later, because the replica that runs it may not have seen this edit yet.
      wakeSoon(monitor);
    }
  });

  // Batched, so that a conflict with another controller over the replicas cannot become a busy loop.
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
      if (!monitor) return;
      if (!after || after.finished) wake(monitor);
      else wakeSoon(monitor);
    });
  }
}

/** Leaves out the status, so that our own writes of it wake nothing. */
function fingerprintOf({ metadata }: StateMonitor): unknown {
  return [metadata.uid, metadata.generation, metadata.deletionTimestamp];
}
