// Finds the commands that a run had accepted and not applied when an upgrade ended it.
import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { countCompleted, messagesIn, startOf, type History } from '../adapters/temporal/history.js';
import { sumOf } from '../core/collections.js';
import { isCommand, type Command } from '../core/groups/command-input.js';

/** What the ended run would have handed on, had it continued as new. */
export interface Handover {
  /** With `commandCount`, it lets a group's journal recognize a command that was half applied. */
  chain: string;
  commandCount: number;
  unapplied: Command[];
}

/** Each command is one activity, of `nodeGroup` or of `watermark`. */
const APPLYING_ACTIVITIES = ['applyCommand', 'setWatermarkPaused'];

export const handoverActivities = { readHandover };

async function readHandover(runId: string): Promise<Handover | undefined> {
  const { client, info } = Context.current();
  const handle = client.workflow.getHandle(info.workflowExecution?.workflowId ?? '', runId);
  const history = await handle.fetchHistory().catch(unlessExpired);
  if (!history) return undefined;
  // That run may itself have replaced another, and been ended before it got to its commands.
  const { memo, isContinued } = startOf(history);
  const replaced = isContinued ? undefined : memo.replacesRun;
  const earlier = typeof replaced === 'string' ? await readHandover(replaced) : undefined;
  return handoverOf(history, earlier);
}

export function handoverOf(history: History, earlier?: Handover): Handover {
  const { args, firstRunId } = startOf(history);
  const start = earlier ?? (args[1] as Partial<Handover> | null | undefined);
  const commands = [...(start?.unapplied ?? []), ...messagesIn(history).filter(isCommand)];
  const applied = sumOf(APPLYING_ACTIVITIES, (type) => countCompleted(history, type));
  return {
    chain: start?.chain ?? firstRunId,
    commandCount: (start?.commandCount ?? 0) + applied,
    unapplied: commands.slice(applied),
  };
}

/** For `.catch()` on a call about a run that Temporal may no longer have. */
export function unlessExpired(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
