import { EventEmitter } from 'node:events';
import { evaluate, type ReadDependencies } from '../../activities/watermark/evaluate.js';
import { createWatermarkActivities, needsWorkflow } from '../../activities/watermark/index.js';
import { pause } from '../../adapters/abort.js';
import { AutoscalerCache } from '../../adapters/kubernetes/autoscaler-cache.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { isNews, reportOf, type WatermarkReport } from '../../core/replicas/watermark-report.js';
import { keyOf, refOf } from '../../core/api/names.js';
import type { Watermark } from '../../core/api/watermark.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Dispatcher, type DesiredWorkflow } from '../dispatcher.js';
import type { Feature, WorkerContext } from '../feature.js';
import { exportGauges } from './gauges.js';

export async function startWatermark(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics, events } = context;
  const convert = (raw: Watermark): Watermark => raw;
  const cache = new Informer(kube, Resource.watermarks, { convert, log });
  const autoscalers = new AutoscalerCache(kube, log);
  await Promise.all([cache.start(), autoscalers.start()]);
  exportGauges(metrics, () => cache.all());

  // An edit goes straight to the activity, on whichever replica runs it, and so adds no history.
  const edits = new EventEmitter();
  let dispatcher: Dispatcher | undefined;
  cache.onChange((before, after) => {
    if (editionOf(before) === editionOf(after)) return;
    if (before) edits.emit(before.metadata.uid);
    if (after) dispatcher?.ensure(chargeOf(context, after));
  });

  const period = options.watermarkPeriod;
  return {
    activities: createWatermarkActivities({ kube, autoscalers, events, metrics, edits, period }),
    lead(temporal, until, searchAttributes) {
      dispatcher = new Dispatcher({ temporal, until, searchAttributes, log, metrics });
      void dispatcher.keepRunning({
        types: WorkflowTypes.watermark,
        list: () =>
          cache
            .all()
            .filter(needsWorkflow)
            .map((each) => chargeOf(context, each)),
        byNameEvery: options.syncPeriod,
      });
    },
    observe: (until) => observe({ ...context, autoscalers }, () => cache.all(), until),
    ready: () => (cache.healthy ? undefined : 'A watch of the API server is cut off'),
    stop() {
      cache.stop();
      return Promise.resolve(autoscalers.stop());
    },
  };
}

function chargeOf({ kube }: WorkerContext, watermark: Watermark): DesiredWorkflow {
  const ref = refOf(watermark);
  return {
    type: 'watermark',
    id: WorkflowId.watermark(ref),
    args: [ref],
    summary: `WatermarkPodAutoscaler ${keyOf(ref)}`,
    isWanted: async () =>
      needsWorkflow(await new Store<Watermark>(kube, Resource.watermarks).read(ref)),
  };
}

/** The same across our own writes of the status. */
function editionOf(watermark: Watermark | undefined): string {
  const { uid, generation, deletionTimestamp, annotations } = watermark?.metadata ?? {};
  return JSON.stringify([uid, generation, deletionTimestamp, annotations]);
}

async function observe(
  context: WorkerContext & ReadDependencies,
  all: () => Watermark[],
  until: AbortSignal,
): Promise<void> {
  const { log, options } = context;
  let reports = new Map<string, WatermarkReport>();
  while (!until.aborted) {
    const last = reports;
    reports = new Map();
    for (const watermark of all()) {
      const { metadata, spec } = watermark;
      const cycle = await evaluate(context, watermark);
      const report = reportOf({ ...watermark, spec: { ...spec, dryRun: true } }, cycle);
      reports.set(metadata.uid, report);
      if (isNews(report, last.get(metadata.uid))) {
        log.info({ watermark: keyOf(metadata) }, report.summary);
      }
    }
    await pause(options.watermarkPeriod, until);
  }
}
