import {
  ApplicationFailure,
  condition,
  defineSignal,
  defineUpdate,
  setHandler,
} from '@temporalio/workflow';
import type { WatermarkActivities } from '../../activities/watermark/index.js';
import type { ObjectRef } from '../../core/api/names.js';
import { localSteps, unlessFailed } from '../steps.js';
import { takeWaitingSignals } from '../waiting-signals.js';

const { setWatermarkPaused } = localSteps<WatermarkActivities>({ summary: 'Pause or resume' });

export const pauseWatermarkSignal = defineSignal('pause');
export const resumeWatermarkSignal = defineSignal('resume');
export const pauseWatermarkUpdate = defineUpdate<void>('pause');
export const resumeWatermarkUpdate = defineUpdate<void>('resume');

export interface PauseCommand {
  name: string;
}

const GONE = 'The resource is gone';
const RETRYING = 'The resource could not be edited. The accepted commands will be tried again';

/** The pauses and resumes that were accepted. Each edits the resource once, in order of arrival. */
export class Pauses {
  /** Why commands cannot be applied at present. */
  private problem: string | undefined;
  private readonly applied = new WeakSet<PauseCommand>();

  constructor(
    private readonly ref: ObjectRef,
    readonly unapplied: PauseCommand[],
    private readonly onCommand: () => void,
  ) {
    const validator = (): void => this.throwIfProblem();
    const commands = [
      [pauseWatermarkSignal, pauseWatermarkUpdate, 'Leave the replicas as they are'],
      [resumeWatermarkSignal, resumeWatermarkUpdate, 'Undo pause'],
    ] as const;
    takeWaitingSignals(['pause', 'resume'], (name) => this.accept(name));
    for (const [signal, update, description] of commands) {
      setHandler(signal, () => void this.accept(signal.name), { description });
      setHandler(update, () => this.acceptAndWait(update.name), { description, validator });
    }
  }

  /** False if a command could not be applied. It then stays first in the queue. */
  async applyAll(): Promise<boolean> {
    for (let next = this.unapplied[0]; next; next = this.unapplied[0]) {
      const exists = await unlessFailed(setWatermarkPaused(this.ref, next.name === 'pause'));
      if (exists === undefined) {
        this.problem = RETRYING;
        return false;
      }
      this.unapplied.shift();
      this.problem = exists ? undefined : GONE;
      if (exists) this.applied.add(next);
    }
    return true;
  }

  /** Refuses the updates that are waiting, and all later ones. */
  close(): void {
    this.problem = GONE;
  }

  private accept(name: string): PauseCommand {
    const command = { name };
    this.unapplied.push(command);
    this.onCommand();
    return command;
  }

  private async acceptAndWait(name: string): Promise<void> {
    const command = this.accept(name);
    await condition(() => this.applied.has(command) || this.problem !== undefined);
    if (!this.applied.has(command)) this.throwIfProblem();
  }

  private throwIfProblem(): void {
    if (this.problem) throw ApplicationFailure.nonRetryable(this.problem);
  }
}
