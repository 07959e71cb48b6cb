import {
  allHandlersFinished,
  condition,
  continueAsNew,
  defineQuery,
  setCurrentDetails,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import type { WatermarkActivities } from '../../activities/watermark/index.js';
import type { WatermarkReport } from '../../core/replicas/watermark-report.js';
import type { ObjectRef } from '../../core/api/names.js';
import { SECOND } from '../../core/time.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { takeOverCommands } from '../handover.js';
import { localSteps, unlessFailed } from '../steps.js';
import { Pauses, type PauseCommand } from './pauses.js';

// The attempts are few, because a pause waits for them.
const { reconcileWatermark } = localSteps<WatermarkActivities>({
  summary: 'Keep the metric between its watermarks',
  retry: { initialInterval: '500ms', maximumAttempts: 3 },
});

export const watermarkStatusQuery = defineQuery<WatermarkReport | undefined>('status');

const AFTER_CONFLICT = SECOND / 2;
const AFTER_FAILURE = 15 * SECOND;

/** What a run hands to the next when it continues as new. */
interface CarriedOver {
  report?: WatermarkReport;
  unapplied?: PauseCommand[];
}

/**
 * Runs one WatermarkPodAutoscaler until it is deleted. The leader evaluates it every period, and
 * signals `changed` only when there is something to do or to show. A failed step never fails the
 * workflow, since a new run would not know the commands that this one had accepted.
 */
export async function watermark(ref: ObjectRef, carried: CarriedOver = {}): Promise<void> {
  let { report } = carried;
  const changes = new Changes();
  const pauses = new Pauses(ref, carried.unapplied ?? [], () => changes.note());
  setHandler(watermarkStatusQuery, () => report, { description: 'What it last did, and why' });
  pauses.unapplied.unshift(...(await commandsOfReplacedRun()));

  for (;;) {
    // Nothing is scaled while a pause is still to be applied.
    const mayScale = await pauses.applyAll();
    if (historyIsLong()) {
      // An update that is still waiting for its command cannot be carried over.
      await condition(() => allHandlersFinished() || (mayScale && pauses.unapplied.length > 0));
      if (!allHandlersFinished()) continue;
      return continueAsNew<typeof watermark>(ref, { report, unapplied: pauses.unapplied });
    }
    const result = mayScale ? await unlessFailed(reconcileWatermark(ref)) : undefined;
    if (!result) {
      const step = mayScale ? 'The last cycle' : 'A pause or resume';
      setCurrentDetails(`${step} failed, and will be tried again. The history has the error.`);
      await changes.next(Date.now() + AFTER_FAILURE, 'Retry');
    } else if (result.outcome === 'conflict') {
      await changes.next(Date.now() + AFTER_CONFLICT, 'Retry');
    } else if (result.outcome === 'done') {
      report = result.report;
      showFacets({ Phase: report.phase });
      setCurrentDetails(plain(report.summary));
      await changes.next();
    } else {
      pauses.close();
      await condition(allHandlersFinished);
      // A resource that was recreated under the same name shares this workflow id.
      return result.recreated && continueAsNew<typeof watermark>(result.recreated);
    }
  }
}

async function commandsOfReplacedRun(): Promise<PauseCommand[]> {
  for (;;) {
    const commands = await unlessFailed(takeOverCommands().then((left) => left?.unapplied ?? []));
    if (commands) return commands;
    await sleep(AFTER_FAILURE);
  }
}
