import { createWatermarkActivities, isWorkflowWanted } from '../../activities/watermark/index.js';
import { observe } from '../../activities/watermark/observe.js';
import { aborted } from '../../adapters/abort.js';
import { systemClock } from '../../adapters/clock.js';
import { AutoscalerCache } from '../../adapters/kubernetes/autoscaler-cache.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { planCycle } from '../../core/replicas/watermark-cycle.js';
import { keyOf, refOf } from '../../core/api/names.js';
import type { Watermark } from '../../core/api/watermark.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import type { Feature, WorkerContext } from '../feature.js';
import { keepWakingOrphans } from '../orphaned-workflows.js';
import { Poller } from '../poller.js';
import { createChecker } from './checker.js';
import { exportGauges } from './gauges.js';

export async function startWatermark(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics } = context;
  const convert = (raw: Watermark): Watermark => raw;
  const cache = new Informer(kube, Resource.watermarks, { convert, log });
  const autoscalers = new AutoscalerCache(kube, log);
  await Promise.all([cache.start(), autoscalers.start()]);
  exportGauges(metrics, () => cache.all());
  const store = new Store<Watermark>(kube, Resource.watermarks);
  const dependencies = { ...context, store, autoscalers, clock: systemClock };

  // Every replica watches, but only the leader or a dry run has a poller.
  let poller: Poller | undefined;
  let wakeWorkflow: ((watermark: Watermark) => void) | undefined;
  cache.onChange((before, after) => {
    if (isSameButForStatus(before, after)) return;
    if (after && !after.metadata.deletionTimestamp) poller?.wake(keyOf(after.metadata));
    else if (before) wakeWorkflow?.(before);
  });

  function pollEach(until: AbortSignal, poll: (key: string) => Promise<void>): void {
    const exists = (key: string): boolean => isWorkflowWanted(cache.get(key));
    const period = options.watermarkPeriod;
    poller = new Poller({ type: 'watermark', period, until, exists, poll, log, metrics });
    for (const { metadata } of cache.all()) poller.wake(keyOf(metadata));
  }

  return {
    activities: createWatermarkActivities(dependencies),
    lead(temporal, until, searchAttributes) {
      const leadership = { temporal, until, searchAttributes, log, metrics };
      const dispatcher = new Dispatcher(leadership);
      const workflowOf = (watermark: Watermark): DesiredWorkflow =>
        desiredWorkflow(store, watermark);
      const desired = {
        types: WorkflowTypes.watermark,
        list: () => cache.all().filter(isWorkflowWanted).map(workflowOf),
        byNameEvery: options.syncPeriod,
      };
      wakeWorkflow = (watermark) => dispatcher.wake(workflowOf(watermark));
      pollEach(until, createChecker(dependencies, wakeWorkflow));
      void dispatcher.keepRunning(desired);
      void keepWakingOrphans(leadership, desired);
    },
    observe(until) {
      // Nothing is written, so each resource's status is kept here from one cycle to the next.
      const statuses = new Map<string, Watermark['status']>();
      pollEach(until, async (key) => {
        const stored = cache.get(key);
        if (!stored) return;
        const { uid } = stored.metadata;
        const observed = await observe(dependencies, stored);
        const spec = { ...stored.spec, dryRun: true };
        const status = statuses.get(uid) ?? stored.status;
        const plan = planCycle({ ...stored, spec, status }, observed, Date.now());
        if (plan.needsWorkflow || !statuses.has(uid))
          log.info({ watermark: key }, plan.report.summary);
        statuses.set(uid, plan.status);
      });
      return aborted(until);
    },
    ready: () => (cache.healthy ? undefined : 'A watch of the API server is cut off'),
    stop() {
      cache.stop();
      return Promise.resolve(autoscalers.stop());
    },
  };
}

function desiredWorkflow(store: Store<Watermark>, watermark: Watermark): DesiredWorkflow {
  const ref = refOf(watermark);
  return {
    type: 'watermark',
    id: WorkflowId.watermark(ref),
    args: [ref],
    summary: `WatermarkPodAutoscaler ${keyOf(ref)}`,
    isWanted: async () => isWorkflowWanted(await store.read(ref)),
  };
}

function isSameButForStatus(before: Watermark | undefined, after: Watermark | undefined): boolean {
  const fingerprint = (watermark: Watermark | undefined): string => {
    const { uid, generation, deletionTimestamp, annotations } = watermark?.metadata ?? {};
    return JSON.stringify([uid, generation, deletionTimestamp, annotations]);
  };
  return fingerprint(before) === fingerprint(after);
}
