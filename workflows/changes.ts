import { condition, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';

/** Sent by the watches: look at the resources again. It carries nothing, so none can be stale. */
export const changedSignal = defineSignal('changed');

/** Short histories replay quickly when another worker takes a workflow over. */
const LONG_HISTORY = 1000;

export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY;
}

/** Remembers a `changed` signal until the main loop comes to wait for one. */
export class Changes {
  private pending = false;

  constructor() {
    setHandler(changedSignal, () => this.note(), { description: 'Look at the resources again' });
  }

  note(): void {
    this.pending = true;
  }

  /** Resolves to true on a change, or to false at the deadline. */
  async next(deadline?: number, summary?: string): Promise<boolean> {
    const changed = (): boolean => this.pending;
    if (deadline === undefined) await condition(changed);
    else if (!changed()) await condition(changed, timeUntil(deadline), { summary });
    const result = this.pending;
    this.pending = false;
    return result;
  }
}

/** Never zero, which Temporal reads as "no limit" and a skewed clock would turn into a spin. */
export function timeUntil(deadline: number): number {
  return Math.max(deadline - Date.now(), 200);
}
