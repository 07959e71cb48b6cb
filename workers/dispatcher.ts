import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError, type Client, type WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { monotonicNow } from '../adapters/clock.js';
import { causeOf, TASK_QUEUE } from '../adapters/temporal/client.js';
import { SECOND } from '../core/time.js';
import { changedSignal } from '../workflows/changes.js';
import type { RunMemo } from '../workflows/history-format.js';
import { LOW_PRIORITY, RESTART, toSummary } from '../workflows/start-options.js';
import type { WorkerContext } from './feature.js';
import { findOlderRun, mayBeOlder } from './older-runs.js';

/** A workflow that should be running, for as long as its resource exists. */
export interface DesiredWorkflow {
  type: string;
  id: string;
  args: unknown[];
  summary: string;
  /** Markdown that never changes, shown under the summary. */
  details?: string;
  group?: string;
  /** Run it at low task-queue priority. */
  lowPriority?: boolean;
  /** If set, it is asked before a start, so that a late signal restarts no finished workflow. */
  isWanted?: () => Promise<boolean>;
}

/** Every workflow of these types that should be running. */
interface DesiredWorkflows {
  types: string[];
  list(): DesiredWorkflow[] | Promise<DesiredWorkflow[]>;
  /** One missing and one extra workflow leave the count right, so the ids are also listed this often. */
  byNameEvery: number;
  /** Also signals the running workflows that are not listed, so that they notice and end. */
  wakesOrphans?: boolean;
  /** Brings the resources that a release of this history format stored up to date. */
  migrate?(format: number): Promise<void>;
}

/** Outside a burst, a workflow that someone terminated is started again within this time. */
const CHECK_PERIOD = 5 * SECOND;
/** In a burst the list lags behind the starts, and reading it each time would add to the load. */
const BUSY = { calls: 50, checkPeriod: 30 * SECOND };
/** Each woken workflow must first replay its history, on the one thread that runs them all. */
const SLOWLY = { atOnce: 20, gap: SECOND / 5 };

/** One term as leader. */
export interface DispatcherOptions extends Pick<WorkerContext, 'log' | 'metrics'> {
  temporal: Client;
  searchAttributes: boolean;
  until: AbortSignal;
}

/** Starts workflows and signals them. Calls for one workflow are merged, and none is dropped. */
export class Dispatcher {
  /** For each workflow with a call under way, the call to make after it. */
  private readonly following = new Map<string, (() => Promise<void>) | undefined>();
  private readonly limit = pLimit(24);
  /** For each workflow that the last call did not reach: why, and since when. */
  readonly failures = new Map<string, { message: string; since: number }>();
  private recentCalls = 0;

  constructor(private readonly options: DispatcherOptions) {}

  /** Sends `changed`, or starts the workflow if it is not running. */
  wake(workflow: DesiredWorkflow): void {
    this.enqueue(workflow, async () => {
      try {
        await this.signal(workflow.id);
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
        await this.startIfWanted(workflow);
      }
    });
  }

  /** Wakes workflows that most likely have nothing to do, so slowly that they hold up no other. */
  async wakeSlowly(workflows: DesiredWorkflow[]): Promise<void> {
    for (const [index, workflow] of workflows.entries()) {
      if (index >= SLOWLY.atOnce) await sleep(SLOWLY.gap, undefined, { ref: false });
      if (this.options.until.aborted) return;
      this.wake(workflow);
    }
  }

  /** Leaves a running workflow's history untouched. */
  ensure(workflow: DesiredWorkflow): void {
    if (!this.following.has(workflow.id))
      this.enqueue(workflow, () => this.startIfWanted(workflow));
  }

  /** Starts whatever is missing, for as long as this replica leads. */
  async keepRunning(desired: DesiredWorkflows): Promise<void> {
    const { until, log } = this.options;
    // Names are read often at first: in a rolling upgrade, old replicas still begin runs for a while.
    const byName = { dueAt: 0, period: CHECK_PERIOD };
    while (!until.aborted) {
      try {
        const isDue = monotonicNow() >= byName.dueAt;
        await this.restartMissing(desired, isDue);
        if (isDue) {
          byName.period = Math.min(byName.period * 2, desired.byNameEvery);
          byName.dueAt = monotonicNow() + byName.period;
        }
      } catch (error) {
        if (!until.aborted) log.warn(`Could not list the running workflows: ${causeOf(error)}`);
      }
      await this.untilNextCheck();
    }
  }

  private async untilNextCheck(): Promise<void> {
    const latest = monotonicNow() + BUSY.checkPeriod;
    do {
      this.recentCalls = 0;
      await sleep(CHECK_PERIOD, undefined, { ref: false });
    } while (this.recentCalls > BUSY.calls && monotonicNow() < latest);
  }

  /** Counting is cheap, so names are read only when the count is off. */
  private async restartMissing(desired: DesiredWorkflows, byName: boolean): Promise<void> {
    const client = this.options.temporal.workflow;
    const query = runningOf(desired.types);
    const workflows = await desired.list();
    if (!byName && (await client.count(query)).count === workflows.length) return;
    const running = new Map<string, WorkflowExecutionInfo>();
    for await (const run of client.list({ query })) running.set(run.workflowId, run);
    await this.replaceOlderRuns(desired, workflows, [...running.values()].filter(mayBeOlder));
    for (const workflow of workflows) if (!running.has(workflow.id)) this.ensure(workflow);
    if (!byName || !desired.wakesOrphans) return;
    for (const { id } of workflows) running.delete(id);
    // The list runs a moment behind, so an orphan may have ended already.
    await this.limit.map(running.keys(), (id) => this.signal(id).catch(() => undefined));
  }

  /** Temporal ends the old run and starts the new one in one step, so no signal falls between. */
  private async replaceOlderRuns(
    desired: DesiredWorkflows,
    workflows: DesiredWorkflow[],
    suspects: WorkflowExecutionInfo[],
  ): Promise<void> {
    const { temporal, log } = this.options;
    const found = await this.limit.map(suspects, (run) => findOlderRun(temporal, run));
    const older = found.filter((run) => run !== undefined);
    if (older.length === 0) return;
    await desired.migrate?.(Math.min(...older.map(({ format }) => format)));
    const byId = new Map(workflows.map((workflow) => [workflow.id, workflow]));
    await this.limit.map(older, async ({ workflowId, runId }) => {
      const workflow = byId.get(workflowId);
      if (workflow) await this.startNow(workflow, runId);
      else await temporal.workflow.getHandle(workflowId, runId).terminate('Upgraded');
    });
    log.info(
      { runs: older.length },
      "Started another release's workflows again from their resources",
    );
  }

  private signal(id: string): Promise<void> {
    return this.options.temporal.workflow.getHandle(id).signal(changedSignal);
  }

  private async startIfWanted(workflow: DesiredWorkflow): Promise<void> {
    if (!workflow.isWanted || (await workflow.isWanted())) await this.startNow(workflow);
  }

  private async startNow(workflow: DesiredWorkflow, replacesRun?: string): Promise<void> {
    const { type, id, args, summary, details, group, lowPriority } = workflow;
    const { temporal, searchAttributes } = this.options;
    const key = { name: 'NodeGroup', type: 'KEYWORD' } as const;
    await temporal.workflow.start(type, {
      workflowId: id,
      taskQueue: TASK_QUEUE,
      args,
      retry: RESTART,
      workflowIdConflictPolicy: replacesRun ? 'TERMINATE_EXISTING' : 'USE_EXISTING',
      memo: replacesRun ? ({ replacesRun } satisfies RunMemo) : undefined,
      staticSummary: toSummary(summary),
      staticDetails: details,
      priority: lowPriority ? LOW_PRIORITY : undefined,
      typedSearchAttributes: searchAttributes && group ? [{ key, value: group }] : undefined,
    });
  }

  private enqueue({ id, type }: DesiredWorkflow, call: () => Promise<void>): void {
    this.recentCalls++;
    const busy = this.following.has(id);
    this.following.set(id, call);
    if (busy) return;
    const controller = type.toLowerCase();
    const depth = this.options.metrics.reconciliationQueueDepth.labels({ controller });
    depth.inc();
    void this.drain(id).finally(() => depth.dec());
  }

  private async drain(id: string): Promise<void> {
    const { until, log } = this.options;
    for (let call = this.following.get(id); call && !until.aborted; call = this.following.get(id)) {
      this.following.set(id, undefined);
      try {
        await this.limit(call);
        this.failures.delete(id);
      } catch (error) {
        const since = this.failures.get(id)?.since ?? monotonicNow();
        this.failures.set(id, { message: causeOf(error), since });
        if (!until.aborted) log.warn({ workflowId: id }, `Could not reach it: ${causeOf(error)}`);
        this.following.set(id, this.following.get(id) ?? call);
        await sleep(2 * SECOND, undefined, { ref: false });
      }
    }
    this.following.delete(id);
  }
}

/** A visibility query. */
export function runningOf(types: string[]): string {
  const list = types.map((type) => `'${type}'`).join(', ');
  return `TaskQueue = '${TASK_QUEUE}' AND ExecutionStatus = 'Running' AND WorkflowType IN (${list})`;
}
