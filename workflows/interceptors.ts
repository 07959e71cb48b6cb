import { condition, upsertMemo, workflowInfo } from '@temporalio/workflow';
import type { WorkflowInterceptors } from '@temporalio/workflow';
import { HISTORY_FORMAT, type RunMemo } from './history-format.js';

const FORMAT = { historyFormat: HISTORY_FORMAT } satisfies RunMemo;

/** Has every run note the format of its history. Only the run knows which release executes it. */
export function interceptors(): WorkflowInterceptors {
  return {
    inbound: [
      {
        async execute(input, next) {
          await noteFormat();
          return next(input);
        },
      },
    ],
    outbound: [
      {
        // By itself, the next run would get the memo that this one began with, which has no format.
        continueAsNew: (input, next) =>
          next({ ...input, options: { ...input.options, memo: FORMAT } }),
      },
    ],
  };
}

async function noteFormat(): Promise<void> {
  const { memo, continuedFromExecutionRunId, attempt } = workflowInfo();
  if (memo?.historyFormat === HISTORY_FORMAT) return;
  // Another release wrote this run's arguments, so it waits for the leader to replace it.
  if (continuedFromExecutionRunId && attempt === 1) await condition(() => false);
  upsertMemo(FORMAT);
}
