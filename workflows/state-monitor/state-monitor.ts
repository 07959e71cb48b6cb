import { continueAsNew, defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { MonitorActivities, MonitorRef } from '../../activities/state-monitor/index.js';
import type { StateMonitorStatus } from '../../core/api/state-monitor.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { localSteps } from '../steps.js';

// Counting and acting are one step, so that a retry never acts on an old count.
const { reconcileStateMonitor } = localSteps<MonitorActivities>({
  summary: 'Count the nodes, and keep the replicas in proportion',
});

export const monitorStatusQuery = defineQuery<StateMonitorStatus | undefined>('status');

/** Runs one StateMonitor until it is deleted. The leader signals `changed` when there is work. */
export async function stateMonitor(
  monitor: MonitorRef,
  status?: StateMonitorStatus,
): Promise<void> {
  const changes = new Changes();
  setHandler(monitorStatusQuery, () => status, { description: "The StateMonitor's status" });

  while (!historyIsLong()) {
    const result = await reconcileStateMonitor(monitor);
    if (result.gone) {
      // A resource that was recreated under the same name shares this workflow id.
      return result.recreated && continueAsNew<typeof stateMonitor>(result.recreated);
    }
    status = result.status;
    showFacets({ Phase: status.phase });
    setCurrentDetails(result.summary.map(plain).join('\n\n'));
    await changes.next(result.recheckAt, 'Next check');
  }
  // A new run begins by reconciling, so a `changed` signal that is pending here is not lost.
  await continueAsNew<typeof stateMonitor>(monitor, status);
}
