// Whether decisions are being made and recorded. Any replica may run the `autoscaler` workflow, so
// the leader judges that from the outside, by calls that add nothing to its history.
import { WorkflowNotFoundError, type WorkflowExecutionDescription } from '@temporalio/client';
import { pause } from '../../adapters/abort.js';
import { monotonicNow } from '../../adapters/clock.js';
import { causeOf } from '../../adapters/temporal/client.js';
import { formatDuration, SECOND } from '../../core/time.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { Dispatcher, DispatcherOptions } from '../dispatcher.js';

const CHECK_PERIOD = 5 * SECOND;
/** A failure that the next attempt cures is not worth reporting. */
const TOLERATED = 8 * SECOND;
const LONGEST_TASK = 60 * SECOND;

interface Trouble {
  message: string;
  since: number;
}

export class DecisionHealth {
  private trouble: Trouble | undefined;
  private isLeading = true;

  constructor(
    private readonly dispatcher: Pick<Dispatcher, 'failures'>,
    private readonly tolerated = TOLERATED,
  ) {}

  problem(): string | undefined {
    const lasts = (trouble: Trouble | undefined): trouble is Trouble =>
      this.isLeading && trouble !== undefined && monotonicNow() - trouble.since >= this.tolerated;
    const unsent = this.dispatcher.failures.get(WorkflowId.autoscaler);
    if (lasts(unsent)) return `Temporal cannot record changes to the cluster: ${unsent.message}`;
    return lasts(this.trouble) ? this.trouble.message : undefined;
  }

  async watch({ temporal, until }: Pick<DispatcherOptions, 'temporal' | 'until'>): Promise<void> {
    const handle = temporal.workflow.getHandle(WorkflowId.autoscaler);
    while (!until.aborted) {
      this.note(await handle.describe().then((run) => troubleOf(run, Date.now()), troubleReading));
      await pause(this.trouble ? SECOND : CHECK_PERIOD, until);
    }
    this.isLeading = false;
  }

  private note(message: string | undefined): void {
    this.trouble = message ? { since: monotonicNow(), ...this.trouble, message } : undefined;
  }
}

export function troubleOf(
  { memo, raw }: Pick<WorkflowExecutionDescription, 'memo' | 'raw'>,
  now: number,
): string | undefined {
  if (typeof memo?.problem === 'string') return memo.problem;
  const scheduledAt = raw.pendingWorkflowTask?.originalScheduledTime?.seconds;
  const waited = scheduledAt ? now - Number(scheduledAt) * SECOND : 0;
  if (waited < LONGEST_TASK) return undefined;
  return `The autoscaler workflow has made no progress for ${formatDuration(waited)}`;
}

function troubleReading(error: unknown): string {
  return error instanceof WorkflowNotFoundError
    ? 'The autoscaler workflow has not been started'
    : `The autoscaler workflow cannot be read from Temporal: ${causeOf(error)}`;
}
