import { setTimeout as sleep } from 'node:timers/promises';

/** Waits, but no longer than until the signal aborts. Never rejects. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.max(ms, 0), undefined, { signal }).catch(() => undefined);
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Stops waiting, with the signal's reason, for work that cannot itself be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason as Error);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/** A group of tasks. When one of them ends, the signal aborts so that the others stop. */
export class Scope {
  private readonly controller = new AbortController();
  private readonly tasks: Promise<void>[] = [];
  private readonly failures: unknown[] = [];
  readonly signal = this.controller.signal;

  constructor(parent: AbortSignal) {
    if (parent.aborted) this.abort();
    else parent.addEventListener('abort', () => this.abort(), { signal: this.signal });
  }

  add(task: Promise<void>): void {
    const recorded = task.catch((error: unknown) => void this.failures.push(error));
    this.tasks.push(recorded.finally(() => this.abort()));
  }

  abort(): void {
    this.controller.abort();
  }

  /** Waits for every task, those added meanwhile too, and rejects with the first failure. */
  async ended(): Promise<void> {
    for (const task of this.tasks) await task;
    if (this.failures.length > 0) throw this.failures[0];
  }
}
