import type { EventEmitter } from 'node:events';
import { cancellationSignal, type CancelledFailure } from '@temporalio/activity';
import { pause } from '../../adapters/abort.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store, withMetadata } from '../../adapters/kubernetes/store.js';
import { isNews, type WatermarkReport } from '../../core/replicas/watermark-report.js';
import { isPaused, PAUSED } from '../../core/replicas/watermark-rules.js';
import type { ObjectRef } from '../../core/api/names.js';
import type { Watermark } from '../../core/api/watermark.js';
import { SECOND } from '../../core/time.js';
import { runCycle, type CycleDependencies } from './cycle.js';

export interface WatermarkActivities {
  /** Runs a cycle every period, and returns at the first news. */
  followWatermark(ref: ObjectRef, last?: WatermarkReport): Promise<WatermarkReport | 'gone'>;
  /** False if the resource is gone. */
  setWatermarkPaused(ref: ObjectRef, paused: boolean): Promise<boolean>;
}

export interface WatermarkDependencies extends CycleDependencies {
  period: number;
  /** Emits a resource's UID when someone edits or deletes it. */
  edits: EventEmitter;
}

/** Left by Datadog's controller, which is no longer there to take it off. It guards nothing. */
const DATADOG_FINALIZER = 'finalizer.watermarkpodautoscaler.datadoghq.com';
const AFTER_CONFLICT = SECOND / 2;

export function needsWorkflow(watermark: Watermark | undefined): boolean {
  if (!watermark) return false;
  const { deletionTimestamp, finalizers = [] } = watermark.metadata;
  return !deletionTimestamp || finalizers.includes(DATADOG_FINALIZER);
}

export function createWatermarkActivities(
  dependencies: WatermarkDependencies,
): WatermarkActivities {
  const { kube, events, edits, period } = dependencies;
  const store = new Store<Watermark>(kube, Resource.watermarks);

  async function readLive(ref: ObjectRef): Promise<Watermark | undefined> {
    const watermark = await store.read(ref);
    if (!watermark?.metadata.deletionTimestamp) return watermark;
    await store.removeFinalizer(ref, DATADOG_FINALIZER);
    return undefined;
  }

  return {
    async followWatermark(ref, last) {
      const cancelled = cancellationSignal();
      let alarm = new AbortController();
      const wake = (): void => alarm.abort();
      edits.on(ref.uid, wake);
      cancelled.addEventListener('abort', wake);
      try {
        while (!cancelled.aborted) {
          alarm = new AbortController();
          const watermark = await readLive(ref);
          if (!watermark) return 'gone';
          const report = await runCycle(dependencies, watermark);
          if (report && isNews(report, last)) return report;
          await pause(report ? period : AFTER_CONFLICT, alarm.signal);
        }
        throw cancelled.reason as CancelledFailure;
      } finally {
        edits.off(ref.uid, wake);
      }
    },

    async setWatermarkPaused(ref, paused) {
      const edited = await store.edit(ref, (current) => {
        if (isPaused(current) === paused) return undefined;
        const annotations = { ...current.metadata.annotations };
        if (paused) annotations[PAUSED] = 'true';
        else delete annotations[PAUSED];
        return withMetadata(current, { annotations });
      });
      if (edited?.changed) {
        const reason = paused ? 'Paused' : 'Resumed';
        events.record(edited.after, { reason, message: `${reason} through Temporal` });
      }
      return edited !== undefined;
    },
  };
}
