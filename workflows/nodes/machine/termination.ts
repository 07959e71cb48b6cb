import { continueAsNew, sleep } from '@temporalio/workflow';
import type { MachineDrainMemory } from '../../../activities/nodes/machine/drain.js';
import type { SentDeletion } from '../../../activities/nodes/machine/termination.js';
import { historyIsLong, timeUntil } from '../../changes.js';
import { drain, type DrainState } from '../../drain/drain.js';
import { remoteSteps, localSteps, unlessFailed } from '../../steps.js';
import type { TrackedNode } from './tracked-node.js';

export type MachineDrainState = DrainState<MachineDrainMemory>;

const { inspectMachine, holdFailedMachine, cordonNode, undoDrain, finishDrain, dropRecord } =
  localSteps();
const { drainRound } = remoteSteps({ summary: 'Evict the pods that are due' });
const { requestDeletion } = remoteSteps({ summary: 'Ask the provider to delete the machine' });

/** Terminating → Deleting, or back to Ready with the blocker named. A Failed machine is deleted. */
export async function drainMachine(node: TrackedNode, resumed?: MachineDrainState): Promise<void> {
  const { ref, changes } = node;
  const outcome = await drain<MachineDrainMemory, undefined>(
    {
      cordon: () => cordonNode(ref),
      round: (request) => drainRound(ref, request),
      continueAsNew: (state) => continueAsNew(ref, state),
      changes,
    },
    resumed,
  );
  if (outcome.kind === 'blocked') node.see(await undoDrain(ref, outcome.blocker));
  else if (node.isIn('Failed')) await deleteMachine(node);
  else await node.do(finishDrain);
}

/** Deleting → gone. */
export async function terminate(node: TrackedNode): Promise<void> {
  if (!node.isIn('Deleting')) return;
  await deleteMachine(node);
  await node.do(dropRecord);
}

/** A failed machine is deleted at once, or whenever it turns up. Its record stays for a while. */
export async function cleanUpFailure(node: TrackedNode): Promise<void> {
  while (node.isIn('Failed') && !historyIsLong()) {
    if (node.view?.billed) await removeFailedMachine(node);
    else await node.do((await node.changedInTime()) ? inspectMachine : dropRecord);
  }
}

/** A Failed machine that runs pods keeps them, uncordoned, until its drain can finish. */
async function removeFailedMachine(node: TrackedNode): Promise<void> {
  const held = await holdFailedMachine(node.ref);
  if (!held) return drainMachine(node);
  node.see(held);
  await node.changedInTime();
  await node.do(inspectMachine);
}

/** A provider can accept a deletion and not carry it out, so it is repeated until a listing agrees. */
async function deleteMachine(node: TrackedNode): Promise<void> {
  for (let isRepeat = false; !historyIsLong(); isRepeat = true) {
    const requested = await unlessFailed(requestDeletion(node.ref, { isRepeat }));
    if (!requested) {
      await sleep('30s', { summary: 'The deletion failed, and the VPSieNode says why' });
      return node.do(inspectMachine);
    }
    node.see(requested.view);
    if (!requested.sent) return;
    const repeatAt = Date.now() + requested.sent.repeatAfter;
    if (await isConfirmedGone(node, requested.sent)) return;
    // An error that is not retryable ends the wait early, and must not make this loop spin.
    await sleep(Math.min(timeUntil(repeatAt), 30_000), { summary: 'Ask again to delete it' });
  }
}

async function isConfirmedGone(node: TrackedNode, sent: SentDeletion): Promise<boolean> {
  const { confirmDeletion } = remoteSteps({
    summary: 'Wait until the provider lists the machine no more',
    scheduleToCloseTimeout: Math.max(sent.repeatAfter, 1000),
    retry: { initialInterval: '500ms', backoffCoefficient: 1.3, maximumInterval: '10s' },
  });
  const confirmed = await unlessFailed(confirmDeletion(node.ref, sent.hostname));
  if (confirmed) node.see(confirmed.view);
  return confirmed !== undefined;
}
