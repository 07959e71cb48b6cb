import { workflowInfo } from '@temporalio/workflow';
import type { Handover, handoverActivities } from '../activities/handover.js';
import type { RunMemo } from './history-format.js';
import { localSteps } from './steps.js';

const { readHandover } = localSteps<typeof handoverActivities>({
  summary: 'Take over the signals that the replaced run had not applied',
});

/** What is left to do of a run that an upgrade ended in favour of this one, if there was one. */
export async function takeOverCommands(): Promise<Handover | undefined> {
  const { replacesRun }: RunMemo = workflowInfo().memo ?? {};
  return replacesRun ? readHandover(replacesRun) : undefined;
}
