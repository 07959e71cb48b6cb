import {
  allHandlersFinished,
  condition,
  continueAsNew,
  defineQuery,
  ParentClosePolicy,
  setCurrentDetails,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { GroupReport } from '../../activities/nodes/group/review.js';
import type { Command, RecentPatch } from '../../core/groups/commands.js';

import { keyOf, type ObjectRef } from '../../core/api/names.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain, showFacets } from '../display.js';
import { acceptCommands, type QueuedCommand } from './group/commands.js';
import { groupDetails } from './group/details.js';
import { takeOverCommands } from '../handover.js';
import { WorkflowId } from '../ids.js';
import { remoteSteps, localSteps, unlessFailed } from '../steps.js';
import { appendToLog, type RecentLog } from '../details.js';

const { adoptGroup, findSuccessor, reviewGroup } = localSteps();

export const groupStatusQuery = defineQuery<GroupReport>('status');

/** What one run hands to the next. */
interface Memory {
  /** Names the series that commands are numbered in. Default: the id of the first run. */
  chain?: string;
  commandCount: number;
  recentPatch?: RecentPatch;
  report: GroupReport;
  /** Signals that the last run had not got to. */
  unapplied?: Command[];
  diary?: RecentLog;
}

/**
 * Runs one NodeGroup: takes people's commands, keeps its status and rollout up to date, and
 * releases its machines when it is deleted.
 *
 * @param input A NodeGroup manifest, or `{namespace, name}`.
 */
export async function nodeGroup(
  input: unknown,
  memory: Memory = { commandCount: 0, report: { paused: false } },
): Promise<void> {
  const changes = new Changes();
  const commands = acceptCommands(() => changes.note());
  setHandler(groupStatusQuery, () => memory.report, { description: "The group's status" });
  Object.assign(memory, await takeOverCommands());
  commands.unshift(...(memory.unapplied ?? []));

  // A reset run must not bring back a group that has since been deleted.
  const { runId, firstExecutionRunId } = workflowInfo();
  const group = await adoptGroup(input, { mayCreate: runId === firstExecutionRunId });
  if (!group) return refuseAll(commands, 'the NodeGroup is gone');
  if (workflowInfo().workflowId !== WorkflowId.nodeGroup(group)) {
    await handOver(group);
    return refuseAll(commands, `send this to the workflow ${WorkflowId.nodeGroup(group)}`);
  }
  showFacets({ NodeGroup: keyOf(group) });

  while (!isTimeForNewRun()) {
    await applyInOrder(group, commands, memory);
    const review = await reviewGroup(group, memory.recentPatch);
    if (!review) return end(group, commands);
    memory.report = review.report;
    memory.recentPatch = review.recentPatch;
    appendToLog((memory.diary ??= []), review.summary.join(' '));
    setCurrentDetails(groupDetails(review, memory.diary));
    if (!historyIsLong()) await changes.next(review.recheckAt, 'Next review');
  }
  await continueAsNew<typeof nodeGroup>(group, { ...memory, unapplied: commands });
}

/** An update's caller waits on this run. Signals are handed on, so that no stream of them holds it. */
function isTimeForNewRun(): boolean {
  return historyIsLong() && allHandlersFinished();
}

async function applyInOrder(
  group: ObjectRef,
  commands: QueuedCommand[],
  memory: Memory,
): Promise<void> {
  while (commands[0] && !isTimeForNewRun()) {
    const command = commands[0];
    commands.shift();
    const chain = memory.chain ?? workflowInfo().firstExecutionRunId;
    const serial = { chain, number: ++memory.commandCount };
    // Not local: a chain of local steps is one workflow task, which a stream of signals would fail.
    const { applyCommand } = remoteSteps({ summary: `Apply ${command.name}` });
    const outcome = await applyCommand(group, command, serial);
    memory.recentPatch = outcome.recentPatch ?? memory.recentPatch;
    memory.report.paused = outcome.paused ?? memory.report.paused;
    appendToLog((memory.diary ??= []), `Signal ${command.name}: ${outcome.message}`);
    command.result = outcome;
  }
}

/** It is no fault if the watches have started the canonical workflow first. */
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

/** A namesake's signals come to this id, so its run follows at once. */
async function end(group: ObjectRef, commands: QueuedCommand[]): Promise<void> {
  const successor = await findSuccessor(group);
  await refuseAll(commands, 'the NodeGroup is gone, or labelled managed=false');
  if (successor) await continueAsNew<typeof nodeGroup>(successor);
}

async function refuseAll(commands: QueuedCommand[], message: string): Promise<void> {
  await condition(() => {
    for (const command of commands.splice(0)) command.result = { refused: true, message };
    return allHandlersFinished();
  });
}
