import { LRUCache } from 'lru-cache';
import { checkWatermark, type WatermarkDependencies } from '../../activities/watermark/cycle.js';
import { nameFromKey } from '../../core/api/names.js';
import type { Watermark } from '../../core/api/watermark.js';
import { formatDuration, MINUTE } from '../../core/time.js';

const STALLED_AFTER = MINUTE;

/** The leader's periodic check of one WatermarkPodAutoscaler. It wakes the workflow if need be. */
export function createChecker(
  dependencies: WatermarkDependencies,
  wakeWorkflow: (watermark: Watermark) => void,
): (key: string) => Promise<void> {
  const { store, events, clock } = dependencies;
  // A workflow that answers changes the resource's version, so the same version means no answer.
  const unanswered = new LRUCache<string, { version?: string; since: number }>({ max: 10_000 });

  return async (key) => {
    const watermark = await store.read(nameFromKey(key));
    if (!watermark) return;
    const { deletionTimestamp, resourceVersion: version } = watermark.metadata;
    if (!deletionTimestamp && !(await checkWatermark(dependencies, watermark))) {
      unanswered.delete(key);
      return;
    }
    wakeWorkflow(watermark);
    const earlier = unanswered.get(key);
    if (!earlier || earlier.version !== version) {
      unanswered.set(key, { version, since: clock.monotonic() });
    } else if (clock.monotonic() - earlier.since >= STALLED_AFTER) {
      const message = `Its workflow has not acted on a change for over ${formatDuration(STALLED_AFTER)}. Check Temporal and the worker's log`;
      events.record(watermark, { reason: 'WorkflowStalled', message, warning: true });
    }
  };
}
