import { Worker } from 'node:worker_threads';
import { PodSender } from './pod-mirror.js';
import type { Answer, Question, Questions } from './thread.js';

/** The pure planners of core/, off the main thread. */
export class Planner {
  private readonly open = new Map<number, (answer: Omit<Answer, 'id'>) => void>();
  private lastId = 0;
  private running: { thread: Worker; pods: PodSender } | undefined = this.startThread();

  ask<Name extends keyof Questions>(
    name: Name,
    input: Parameters<Questions[Name]>[0],
  ): Promise<ReturnType<Questions[Name]>> {
    return new Promise((resolve, reject) => {
      const { thread, pods } = (this.running ??= this.startThread());
      const id = ++this.lastId;
      const cluster = { ...input.cluster, pods: [] };
      const changes = pods.changesTo(input.cluster.pods);
      thread.postMessage({
        id,
        name,
        input: { ...input, cluster },
        pods: changes,
      } satisfies Question);
      this.open.set(id, ({ result, error }) => {
        this.open.delete(id);
        if (error) reject(error);
        else resolve(result as ReturnType<Questions[Name]>);
      });
    });
  }

  async stop(): Promise<void> {
    await this.running?.thread.terminate();
  }

  private startThread(): { thread: Worker; pods: PodSender } {
    const thread = new Worker(new URL('./thread.js', import.meta.url));
    let error = new Error('The planning thread stopped');
    thread.on('message', (answer: Answer) => this.open.get(answer.id)?.(answer));
    thread.on('error', (cause) => (error = cause));
    thread.on('exit', () => {
      this.running = undefined;
      for (const settle of this.open.values()) settle({ error });
    });
    return { thread, pods: new PodSender() };
  }
}
