import { Heap } from 'heap-js';

interface Task {
  at: number;
  /** Tasks that are due at the same time run in the order in which they were added. */
  order: number;
  run: () => void;
}

/** Steps with pauses between them. Each yielded number is a pause in milliseconds. */
export type Steps<Result = void> = Generator<number, Result>;

/** Time that jumps from one task to the next. Times are epoch milliseconds. */
export class VirtualClock {
  private readonly tasks = new Heap<Task>((a, b) => a.at - b.at || a.order - b.order);
  private added = 0;

  constructor(public now: number) {}

  after(pause: number, run: () => void): void {
    this.tasks.push({ at: this.now + Math.max(Math.ceil(pause), 0), order: this.added++, run });
  }

  /** Runs the steps up to their first pause now, and the rest as time passes. */
  start(steps: Steps): void {
    const { done, value } = steps.next();
    if (!done) this.after(value, () => this.start(steps));
  }

  /** Runs the tasks that are due before that time. */
  advanceTo(time: number): void {
    while ((this.tasks.peek()?.at ?? Infinity) < time) {
      const { at, run } = this.tasks.pop()!;
      this.now = at;
      run();
    }
    this.now = time;
  }

  /** Runs the tasks that are due now, without letting any time pass. */
  runDueTasks(): void {
    while (this.tasks.peek()?.at === this.now) this.tasks.pop()!.run();
  }
}

/** Runs its work once, at the earliest of the times that were asked for since it last ran. */
export class Timer {
  private dueAt = Infinity;

  constructor(
    private readonly clock: VirtualClock,
    private readonly work: () => void,
  ) {}

  runBy(time = Infinity): void {
    if (time >= this.dueAt) return;
    this.dueAt = time;
    this.clock.after(time - this.clock.now, () => {
      if (this.dueAt !== time) return;
      this.dueAt = Infinity;
      this.work();
    });
  }
}
