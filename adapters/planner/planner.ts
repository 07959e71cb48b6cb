import { Worker } from 'node:worker_threads';
import { formatDuration, SECOND } from '../../core/time.js';
import { PodSender } from './pod-mirror.js';
import type { Answer, Question, Questions } from './thread.js';

class PlannerTimeout extends Error {
  override name = 'PlannerTimeout';
}

/** A decision is void 30 s after it began, so a later answer would be of no use. */
const LONGEST_ANSWER = 25 * SECOND;

interface Running {
  thread: Worker;
  pods: PodSender;
  open: Map<number, (answer: Omit<Answer, 'id'>) => void>;
  /** It starts again at each answer, and ends the thread when it fires. */
  watchdog?: NodeJS.Timeout;
}

const FOR_PURCHASES: (keyof Questions)[] = ['decideScaleUp', 'planHoldRelease', 'preview'];
/** The second thread has its own copy of every pod, which a quiet cluster need not keep. */
const IDLE_LIMIT = 60 * SECOND;

/** The pure decisions of core/, off the main thread. Purchases have a thread to themselves. */
export class Planner {
  private readonly purchases: PlanningThread;
  private readonly removals: PlanningThread;

  constructor(script = new URL('./thread.js', import.meta.url), longestAnswer = LONGEST_ANSWER) {
    this.purchases = new PlanningThread(script, longestAnswer);
    this.removals = new PlanningThread(script, longestAnswer, IDLE_LIMIT);
    this.purchases.start();
  }

  ask: PlanningThread['ask'] = (name, input) =>
    (FOR_PURCHASES.includes(name) ? this.purchases : this.removals).ask(name, input);

  async stop(): Promise<void> {
    await Promise.all([this.purchases.stop(), this.removals.stop()]);
  }
}

/** A thread that dies, hangs or has been idle for too long is replaced at the next question. */
class PlanningThread {
  private lastId = 0;
  private running: Running | undefined;

  constructor(
    private readonly script: URL,
    private readonly longestAnswer: number,
    private readonly idleLimit?: number,
  ) {}

  start(): Running {
    return (this.running ??= this.startThread());
  }

  ask<Name extends keyof Questions>(
    name: Name,
    input: Parameters<Questions[Name]>[0],
  ): Promise<ReturnType<Questions[Name]>> {
    return new Promise((resolve, reject) => {
      const running = this.start();
      const id = ++this.lastId;
      const cluster = { ...input.cluster, pods: [] };
      const pods = running.pods.changesTo(input.cluster.pods);
      running.thread.postMessage({
        id,
        name,
        input: { ...input, cluster },
        pods,
      } satisfies Question);
      running.open.set(id, ({ result, error }) => {
        if (error) reject(error);
        else resolve(result as ReturnType<Questions[Name]>);
      });
      if (running.open.size === 1) this.restartWatchdog(running);
    });
  }

  async stop(): Promise<void> {
    await this.running?.thread.terminate();
  }

  private startThread(): Running {
    const thread = new Worker(this.script);
    const running: Running = { thread, pods: new PodSender(), open: new Map() };
    thread.on('message', (answer: Answer) => {
      running.open.get(answer.id)?.(answer);
      running.open.delete(answer.id);
      this.restartWatchdog(running);
    });
    thread.on('error', (error) => this.abandon(running, error));
    thread.on('exit', () => this.abandon(running, new Error('The planning thread stopped')));
    return running;
  }

  private restartWatchdog(running: Running): void {
    clearTimeout(running.watchdog);
    const limit = running.open.size > 0 ? this.longestAnswer : this.idleLimit;
    if (limit === undefined) return;
    const message = `The planner gave no answer within ${formatDuration(this.longestAnswer)}`;
    const giveUp = (): void => this.abandon(running, new PlannerTimeout(message));
    running.watchdog = setTimeout(giveUp, limit);
  }

  private abandon(running: Running, error: Error): void {
    if (this.running === running) this.running = undefined;
    clearTimeout(running.watchdog);
    for (const settle of running.open.values()) settle({ error });
    running.open.clear();
    void running.thread.terminate();
  }
}
