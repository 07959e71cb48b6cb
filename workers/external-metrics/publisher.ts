import { WorkflowNotFoundError } from '@temporalio/client';
import { digest } from '../../core/digest.js';
import { SECOND } from '../../core/time.js';
import { metricSummarySignal } from '../../workflows/external-metrics/external-metrics.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { DispatcherOptions } from '../dispatcher.js';
import { Poller } from '../poller.js';

/**
 * Returns a function that has the workflow show a summary. It signals only what the workflow does
 * not show yet, and checks that every period, since the workflow may have been started again.
 */
export function createPublisher(
  leadership: DispatcherOptions,
  period = 5 * SECOND,
): (summary: string) => void {
  const workflow = leadership.temporal.workflow.getHandle(WorkflowId.externalMetrics);
  let latest = '';
  async function poll(): Promise<void> {
    try {
      const { memo } = await workflow.describe();
      if (memo?.summaryDigest !== digest(latest))
        await workflow.signal(metricSummarySignal, latest);
    } catch (error) {
      // The dispatcher starts a workflow that is missing.
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }
  const exists = (): boolean => true;
  const poller = new Poller({ ...leadership, type: 'externalMetrics', period, exists, poll });
  return (summary) => {
    if (summary === latest) return;
    latest = summary;
    poller.wake(WorkflowId.externalMetrics);
  };
}
