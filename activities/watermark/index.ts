import { withMetadata } from '../../adapters/kubernetes/store.js';
import type { WatermarkReport } from '../../core/replicas/watermark-report.js';
import { isPaused, PAUSED } from '../../core/replicas/watermark-rules.js';
import { refOf, type ObjectRef } from '../../core/api/names.js';
import { runCycle, type WatermarkDependencies } from './cycle.js';

type CycleResult =
  | { outcome: 'done'; report: WatermarkReport }
  | { outcome: 'conflict' }
  | { outcome: 'gone'; recreated?: ObjectRef };

export interface WatermarkActivities {
  /** Reads everything afresh, and scales the target if that is due. */
  reconcileWatermark(ref: ObjectRef): Promise<CycleResult>;
  /** False if the resource is gone. */
  setWatermarkPaused(ref: ObjectRef, paused: boolean): Promise<boolean>;
}

/** Datadog's controller is no longer there to remove its finalizer, so we do. */
export const DATADOG_FINALIZER = 'finalizer.watermarkpodautoscaler.datadoghq.com';

export function createWatermarkActivities(
  dependencies: WatermarkDependencies,
): WatermarkActivities {
  const { store, events } = dependencies;
  return {
    async reconcileWatermark(ref) {
      const watermark = await store.read({ namespace: ref.namespace, name: ref.name });
      if (!watermark) return { outcome: 'gone' };
      const { uid, deletionTimestamp } = watermark.metadata;
      if (uid !== ref.uid) return { outcome: 'gone', recreated: refOf(watermark) };
      if (deletionTimestamp) {
        await store.removeFinalizer(ref, DATADOG_FINALIZER);
        return { outcome: 'gone' };
      }
      const report = await runCycle(dependencies, watermark);
      return report ? { outcome: 'done', report } : { outcome: 'conflict' };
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
