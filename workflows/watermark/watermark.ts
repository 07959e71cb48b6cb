import {
  allHandlersFinished,
  ApplicationFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import type { WatermarkActivities } from '../../activities/watermark/index.js';
import type { WatermarkReport } from '../../core/replicas/watermark-report.js';
import type { ObjectRef } from '../../core/api/names.js';
import { historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { takeOverCommands } from '../handover.js';
import { remoteSteps, localSteps } from '../steps.js';

const { setWatermarkPaused } = localSteps<WatermarkActivities>({ summary: 'Pause or resume' });
const { followWatermark } = remoteSteps<WatermarkActivities>({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8s',
  retry: { initialInterval: '500ms', maximumInterval: '10s' },
  summary: 'Keep the metric between its watermarks',
});

export const watermarkStatusQuery = defineQuery<WatermarkReport | undefined>('status');

/** Runs one WatermarkPodAutoscaler, until it is deleted. Its history has an entry for each change. */
export async function watermark(ref: ObjectRef, report?: WatermarkReport): Promise<void> {
  setHandler(watermarkStatusQuery, () => report, { description: 'What it last did, and why' });
  acceptPauses(ref, applyTakenOver(ref));

  if (report) show(report);

  // Signals lengthen the history too, while the activity has nothing to say.
  const timeToContinue = condition(historyIsLong);
  let exists = true;
  while (exists && !historyIsLong()) {
    const news = await Promise.race([
      followWatermark(ref, report),
      timeToContinue.then(() => report),
    ]);
    exists = news !== 'gone';
    if (news && news !== 'gone') show((report = news));
  }
  await condition(allHandlersFinished);
  if (exists) await continueAsNew<typeof watermark>(ref, report);
}

function show({ phase, summary }: WatermarkReport): void {
  showFacets({ Phase: phase });
  setCurrentDetails(plain(summary));
}

async function applyTakenOver(ref: ObjectRef): Promise<void> {
  const { unapplied = [] } = (await takeOverCommands()) ?? {};
  for (const { name } of unapplied) await setWatermarkPaused(ref, name === 'pause');
}

/** Each is a signal and an update, and edits the resource once, in order of arrival. */
function acceptPauses(ref: ObjectRef, earlier: Promise<unknown>): void {
  let queue = earlier.then(() => true);
  const commands = [
    { name: 'pause', paused: true, description: 'Leave the replicas as they are' },
    { name: 'resume', paused: false, description: 'Undo pause' },
  ];
  for (const { name, paused, description } of commands) {
    const apply = (): Promise<boolean> =>
      (queue = queue.then(() => setWatermarkPaused(ref, paused)));
    const applyOrRefuse = async (): Promise<void> => {
      if (!(await apply())) throw ApplicationFailure.nonRetryable('The resource is gone');
    };
    setHandler(defineSignal(name), async () => void (await apply()), { description });
    setHandler(defineUpdate(name), applyOrRefuse, { description });
  }
}
