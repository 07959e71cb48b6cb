import { isCancellation, TemporalFailure, upsertMemo, workflowInfo } from '@temporalio/workflow';
import { SECOND } from '../../core/time.js';

const FIRST_WAIT = SECOND / 2;
const LONGEST_WAIT = 30 * SECOND;
const LONGEST_MESSAGE = 500;

/**
 * The steps of a loop that must not stop each other. One that fails is left out for a while, and
 * the memo `problem` says so, which is where the leader's health check looks.
 */
export class IndependentSteps {
  private readonly failing = new Map<string, { message: string; count: number; retryAt: number }>();

  /** The step's result, or undefined if it has failed, now or a moment ago. */
  async run<T>(name: string, step: () => Promise<T>): Promise<T | undefined> {
    const { count = 0, retryAt = 0 } = this.failing.get(name) ?? {};
    if (Date.now() < retryAt) return undefined;
    let result: T | undefined;
    try {
      result = await step();
      this.failing.delete(name);
    } catch (error) {
      if (isCancellation(error) || !(error instanceof TemporalFailure)) throw error;
      const message = `${name} failed: ${(error.cause ?? error).message}`.slice(0, LONGEST_MESSAGE);
      const wait = Math.min(FIRST_WAIT * 2 ** count, LONGEST_WAIT);
      this.failing.set(name, { message, count: count + 1, retryAt: Date.now() + wait });
    }
    const [problem] = this.problems();
    if (problem !== workflowInfo().memo?.problem) upsertMemo({ problem: problem ?? null });
    return result;
  }

  problems(): string[] {
    return [...this.failing.values()].map(({ message }) => message);
  }

  nextRetry(): number {
    return Math.min(...[...this.failing.values()].map(({ retryAt }) => retryAt));
  }
}
