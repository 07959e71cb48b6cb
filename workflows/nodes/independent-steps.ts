import { setCurrentDetails, upsertMemo, workflowInfo } from '@temporalio/workflow';
import { SECOND } from '../../core/time.js';
import { plain } from '../display.js';
import { isStepFailure } from '../steps.js';

const LONGEST_MESSAGE = 500;

/** How long to wait after a failure that follows this many others in a row. */
export function backOff(earlierFailures: number): number {
  return Math.min((SECOND / 2) * 2 ** earlierFailures, 30 * SECOND);
}

/**
 * The steps of a workflow that must not stop each other. One that fails is left out for a while, and
 * the memo `problem` says so, which is where the leader's health check looks.
 */
export class IndependentSteps {
  private readonly backoffs = new Map<string, { failures: number; retryAt: number }>();
  private readonly problems = new Map<string, string>();
  private readonly summaries = new Map<string, string>();

  /** The step's result, or undefined if it has failed, now or a moment ago. */
  async run<T>(name: string, step: () => Promise<T>): Promise<T | undefined> {
    const { failures = 0, retryAt = 0 } = this.backoffs.get(name) ?? {};
    if (Date.now() < retryAt) return undefined;
    try {
      const result = await step();
      this.backoffs.delete(name);
      this.report(name, undefined);
      return result;
    } catch (error) {
      if (!isStepFailure(error)) throw error;
      this.backoffs.set(name, { failures: failures + 1, retryAt: Date.now() + backOff(failures) });
      this.report(name, (error.cause ?? error).message);
      return undefined;
    }
  }

  /** When the first of these steps may be tried again, or Infinity if none has failed. */
  nextRetry(...names: string[]): number {
    return Math.min(...names.map((name) => this.backoffs.get(name)?.retryAt ?? Infinity));
  }

  /** Notes why a step has failed, or with no cause, that it works. */
  report(name: string, cause: string | undefined): void {
    if (cause === undefined) this.problems.delete(name);
    else this.problems.set(name, `${name} failed: ${cause}`.slice(0, LONGEST_MESSAGE));
    const [problem] = this.problems.values();
    if (problem !== workflowInfo().memo?.problem) upsertMemo({ problem: problem ?? null });
    this.publish();
  }

  /** Puts the step's latest summary in the Temporal UI. */
  show(name: string, summary: string | undefined): void {
    if (summary) this.summaries.set(name, summary);
    this.publish();
  }

  private publish(): void {
    const lines = [...this.problems.values(), ...this.summaries.values()];
    setCurrentDetails(lines.map(plain).join('\n\n'));
  }
}
