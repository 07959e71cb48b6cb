import { continueAsNew, defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { MonitorActivities, MonitorRef } from '../../activities/state-monitor/review.js';
import type { StateMonitorStatus } from '../../core/api/state-monitor.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { localSteps } from '../steps.js';

// Counting and acting are one step, so that a retry never acts on an old count.
const { reviewStateMonitor } = localSteps<MonitorActivities>({
  summary: 'Count the nodes, and keep the replicas in proportion',
});

export const monitorStatusQuery = defineQuery<StateMonitorStatus | undefined>('status');

/** Runs one StateMonitor, until it is deleted. */
export async function stateMonitor(
  monitor: MonitorRef,
  status?: StateMonitorStatus,
): Promise<void> {
  const changes = new Changes();
  setHandler(monitorStatusQuery, () => status, { description: "The StateMonitor's status" });

  while (!historyIsLong()) {
    const review = await reviewStateMonitor(monitor);
    if (review.gone) {
      // A namesake's signals come to this id, so its run follows at once.
      return review.namesake && continueAsNew<typeof stateMonitor>(review.namesake);
    }
    status = review.status;
    showFacets({ Phase: status.phase });
    setCurrentDetails(review.summary.map(plain).join('\n\n'));
    await changes.next(review.recheckAt, 'Next review');
  }
  // A new run begins with a review, so a `changed` signal that is pending here is not lost.
  await continueAsNew<typeof stateMonitor>(monitor, status);
}
