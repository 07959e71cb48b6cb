import {
  ActivityFailure,
  allHandlersFinished,
  ApplicationFailure,
  condition,
  continueAsNew,
  defineQuery,
  ParentClosePolicy,
  setCurrentDetails,
  setHandler,
  sleep,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { GroupReport } from '../../activities/nodes/group/review.js';
import type { Signalled } from '../../core/groups/reverts.js';
import type { Command } from '../../core/groups/command-input.js';
import { keyOf, type ObjectRef } from '../../core/api/names.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { acceptCommands, markUnordered, type QueuedCommand } from './group/commands.js';
import { groupDetails } from './group/details.js';
import { PoolDeleter } from './group/pool-deleter.js';
import { ScaleLoop } from './group/scale-loop.js';
import { SECOND } from '../../core/time.js';
import { takeOverCommands } from '../handover.js';
import { WorkflowId } from '../ids.js';
import { isStepFailure, remoteSteps, localSteps, unlessFailed } from '../steps.js';
import { appendToLog, type RecentLog } from '../details.js';

const { adoptGroup, findSuccessor } = localSteps();
// A local step would keep signals from reaching the workflow, and so hold up its scaling.
const { reviewGroup } = remoteSteps({
  startToCloseTimeout: '15s',
  retry: { initialInterval: '500ms', maximumAttempts: 4 },
  summary: "Update the group's status",
});

const RETRY_AFTER = 10 * SECOND;
const SCALINGS_SHOWN = 20;

export const groupStatusQuery = defineQuery<GroupReport>('status');

/** What one run hands to the next. */
interface Memory {
  /** Names the series that commands are numbered in. Default: the id of the first run. */
  chain?: string;
  commandCount: number;
  signalled?: Signalled;
  report: GroupReport;
  /** Signals that the last run had not got to. */
  unapplied?: Command[];
  scalings?: RecentLog;
  log?: RecentLog;
}

/**
 * The scale loop of one NodeGroup. It creates and retires the group's machines as the `autoscaler`
 * workflow grants them. Beside that it takes people's commands, keeps the group's status and rollout
 * up to date, and releases its machines when it is deleted.
 *
 * @param input A NodeGroup manifest, or `{namespace, name}`.
 */
export async function nodeGroup(
  input: unknown,
  memory: Memory = { commandCount: 0, report: { paused: false } },
): Promise<void> {
  const changes = new Changes();
  const scaleLoop = new ScaleLoop((text) => {
    memory.scalings = [...(memory.scalings ?? []), { at: Date.now(), text }].slice(-SCALINGS_SHOWN);
  });
  const commands = acceptCommands(() => changes.note());
  setHandler(groupStatusQuery, () => memory.report, { description: "The group's status" });
  Object.assign(memory, await untilAnswered(takeOverCommands));
  commands.unshift(...(memory.unapplied ?? []));

  // A reset run must not bring back a group that has since been deleted, nor fail on one that has
  // since been edited. A retry or a cron run continues from another, which a reset first run does not.
  const { runId, firstExecutionRunId, continuedFromExecutionRunId } = workflowInfo();
  const mayCreate = runId === firstExecutionRunId;
  const mustMatch = mayCreate || continuedFromExecutionRunId !== undefined;
  const group = await untilAnswered(() => adoptGroup(input, { mayCreate, mustMatch }));
  if (!group) return refuseAll(commands, 'the NodeGroup is gone');
  if (workflowInfo().workflowId !== WorkflowId.nodeGroup(group)) {
    await handOver(group);
    return refuseAll(commands, `send this to the workflow ${WorkflowId.nodeGroup(group)}`);
  }
  showFacets({ NodeGroup: keyOf(group) });
  markUnordered(commands, memory.commandCount + 1);
  await Promise.race([scaleLoop.run(), manage({ group, commands, changes, scaleLoop, memory })]);
}

interface Run {
  group: ObjectRef;
  commands: QueuedCommand[];
  changes: Changes;
  scaleLoop: ScaleLoop;
  memory: Memory;
}

/** Applies commands and reviews the group, until it is gone. */
async function manage(run: Run): Promise<void> {
  const { group, commands, changes, scaleLoop, memory } = run;
  const poolDeleter = new PoolDeleter(group);
  while (!isTimeForNewRun(run)) {
    await applyInOrder(run);
    const review = await unlessFailed(
      reviewGroup(group, memory.signalled).then((seen) => seen ?? ('gone' as const)),
    );
    if (review === 'gone') return end(run);
    if (review) {
      memory.report = review.report;
      memory.signalled = review.signalled;
      appendToLog((memory.log ??= []), review.summary.join(' '));
      setCurrentDetails(groupDetails(review, memory));
      poolDeleter.start(review.poolsToDelete);
    }
    const timerName = review?.awaitsSchedule ? 'Next change of a schedule' : 'Next review';
    if (historyIsLong()) await condition(() => scaleLoop.isIdle() || commands.length > 0);
    else if (commands.length === 0)
      await changes.next(review?.recheckAt ?? Date.now() + RETRY_AFTER, timerName);
  }
  await continueAsNew<typeof nodeGroup>(group, { ...memory, unapplied: commands });
}

/** An update's caller waits on this run. Signals are handed on, so that no stream of them holds it. */
function isTimeForNewRun({ scaleLoop }: Run): boolean {
  return historyIsLong() && allHandlersFinished() && scaleLoop.isIdle();
}

async function applyInOrder(run: Run): Promise<void> {
  const { group, commands, memory } = run;
  while (commands[0] && !isTimeForNewRun(run)) {
    const command = commands.shift()!;
    const chain = memory.chain ?? workflowInfo().firstExecutionRunId;
    const serial = { chain, number: ++memory.commandCount, among: command.among };
    // A chain of local steps would be one workflow task, which a stream of signals would fail.
    const { applyCommand } = remoteSteps({
      startToCloseTimeout: '10s',
      summary: `Apply ${command.name}`,
    });
    const outcome = await unlessFailed(applyCommand(group, command, serial));
    if (!outcome) {
      memory.commandCount--;
      return retryLater(commands, command);
    }
    memory.signalled = { ...memory.signalled, ...outcome.signalled };
    memory.report.paused = outcome.paused ?? memory.report.paused;
    appendToLog((memory.log ??= []), `Signal ${command.name}: ${outcome.message}`);
    command.result = outcome;
  }
}

/** No caller is left waiting, since that would keep the run from continuing as new. */
async function retryLater(commands: QueuedCommand[], failed: QueuedCommand): Promise<void> {
  commands.unshift(failed);
  const message = `${failed.name} could not be written. It and the commands after it are tried again.`;
  for (const command of commands) command.result = { refused: true, message };
  await sleep(RETRY_AFTER, { summary: `Try ${failed.name} again` });
}

/** This workflow holds commands that it has accepted, so only bad input may make it fail. */
async function untilAnswered<T>(step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      const failure = error instanceof ActivityFailure ? error.cause : error;
      const isBadInput = failure instanceof ApplicationFailure && failure.type === 'BadInput';
      if (isBadInput || !isStepFailure(error)) throw error;
      await sleep(RETRY_AFTER, { summary: 'Try again' });
    }
  }
}

/** Starts the workflow under the group's own id. The leader may have done so first, which is as good. */
async function handOver(group: ObjectRef): Promise<void> {
  await unlessFailed(
    startChild(nodeGroup, {
      workflowId: WorkflowId.nodeGroup(group),
      args: [group],
      parentClosePolicy: ParentClosePolicy.ABANDON,
      staticSummary: plain(`NodeGroup ${keyOf(group)}`),
    }),
  );
}

/** A group that was recreated under the same name shares this workflow id, so the run continues for it. */
async function end({ group, commands, scaleLoop }: Run): Promise<void> {
  const successor = await findSuccessor(group);
  await refuseAll(commands, 'the NodeGroup is gone, or labelled managed=false');
  await condition(() => scaleLoop.isIdle());
  if (successor) await continueAsNew<typeof nodeGroup>(successor);
}

async function refuseAll(commands: QueuedCommand[], message: string): Promise<void> {
  await condition(() => {
    for (const command of commands.splice(0)) command.result = { refused: true, message };
    return allHandlersFinished();
  });
}
