import { createWatermarkActivities, DATADOG_FINALIZER } from '../../activities/watermark/index.js';
import { observe } from '../../activities/watermark/observe.js';
import { aborted } from '../../adapters/abort.js';
import { systemClock } from '../../adapters/clock.js';
import { AutoscalerCache } from '../../adapters/kubernetes/autoscaler-cache.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { differs } from '../../core/differs.js';
import { planCycle } from '../../core/replicas/watermark-cycle.js';
import { keyOf, refOf } from '../../core/api/names.js';
import type { Watermark } from '../../core/api/watermark.js';
import { WorkflowId } from '../../workflows/ids.js';
import { watchProblem, type Feature, type WorkerContext } from '../feature.js';
import { Poller } from '../poller.js';
import { leadResources, needsWorkflow } from '../resource-workflows.js';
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
    if (!differs(before, after, fingerprintOf)) return;
    if (after && !after.metadata.deletionTimestamp) poller?.wake(keyOf(after.metadata));
    else if (before) wakeWorkflow?.(before);
  });

  function pollEach(until: AbortSignal, poll: (key: string) => Promise<void>): void {
    const exists = (key: string): boolean => needsWorkflow(cache.get(key), DATADOG_FINALIZER);
    const period = options.watermarkPeriod;
    poller = new Poller({ type: 'watermark', period, until, exists, poll, log, metrics });
    for (const { metadata } of cache.all()) poller.wake(keyOf(metadata));
  }

  return {
    activities: createWatermarkActivities(dependencies),
    lead(temporal, until, searchAttributes) {
      const leadership = { temporal, until, searchAttributes, log, metrics };
      wakeWorkflow = leadResources(leadership, {
        type: 'watermark',
        kind: 'WatermarkPodAutoscaler',
        all: () => cache.all(),
        idOf: (watermark) => WorkflowId.watermark(refOf(watermark)),
        read: (watermark) => store.read(refOf(watermark)),
        finalizer: DATADOG_FINALIZER,
        byNameEvery: options.syncPeriod,
      });
      pollEach(until, createChecker(dependencies, wakeWorkflow));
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
    ready: () => watchProblem(cache),
    stop: () => [cache, autoscalers].forEach((watch) => watch.stop()),
  };
}

/** Leaves out the status, so that our own writes of it wake nothing. */
function fingerprintOf({ metadata }: Watermark): unknown {
  return [metadata.uid, metadata.generation, metadata.deletionTimestamp, metadata.annotations];
}
