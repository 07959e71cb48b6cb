import { sleep } from '@temporalio/workflow';
import type { DrainBlocker } from '../../../activities/nodes/machine/evict.js';
import { historyIsLong } from '../../changes.js';
import { remoteSteps, localSteps, unlessFailed } from '../../steps.js';
import type { TrackedNode } from './tracked-node.js';

const { inspectMachine, holdFailedMachine, closeNode, undoDrain, finishDrain, dropRecord } =
  localSteps();
const { deleteMachine } = remoteSteps({ summary: 'Delete the machine, and see it go' });

// It keeps the drain's deadline itself, so that no eviction can follow the undoing.
const { evictPods } = remoteSteps({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8s',
  retry: { initialInterval: '500ms', maximumInterval: '30s', maximumAttempts: 20 },
  summary: 'Evict the pods, tier by tier',
});
const { awaitVolumes } = remoteSteps({
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '8s',
  retry: { maximumAttempts: 3 },
  summary: 'Let the volumes detach, and other controllers finish',
});

const KEPT_FAILING: DrainBlocker = {
  code: 'DrainFailed',
  reason: "evicting kept failing; the worker's log says why",
};

/** Terminating → Deleting, or back to Ready with the blocker named. */
export async function drain(node: TrackedNode): Promise<void> {
  if (!node.isIn('Terminating')) return;
  const blocker = await emptyNode(node);
  await node.do(blocker === undefined ? finishDrain : (ref) => undoDrain(ref, blocker));
}

/** The one way that pods are moved off a node, whatever the reason. Returns what stopped it. */
async function emptyNode(node: TrackedNode): Promise<DrainBlocker | undefined> {
  const terms = await closeNode(node.ref);
  if (terms) {
    await sleep(terms.settle, { summary: 'Let the scheduler and load balancers notice' });
    const evicted = await unlessFailed(evictPods(node.ref));
    if (!evicted || evicted.blocker) return evicted?.blocker ?? KEPT_FAILING;
    if (evicted.deletable) return undefined;
  }
  await unlessFailed(awaitVolumes(node.ref));
  return undefined;
}

/** Deleting → gone. */
export async function release(node: TrackedNode): Promise<void> {
  if (!node.isIn('Deleting')) return;
  await node.do(deleteMachine);
  await node.do(dropRecord);
}

/** A failed machine is deleted at once, or whenever it turns up. Its record stays for a while. */
export async function clearUpFailure(node: TrackedNode): Promise<void> {
  while (node.isIn('Failed') && !historyIsLong()) {
    if (node.view?.billed) {
      await removeFailedMachine(node);
    } else if (await node.changedInTime()) {
      await node.do(inspectMachine);
    } else {
      await node.do(dropRecord);
    }
  }
}

/** One that took pods all the same keeps them, and stays open, until its drain can finish. */
async function removeFailedMachine(node: TrackedNode): Promise<void> {
  const held = await holdFailedMachine(node.ref);
  if (held) {
    node.see(held);
    await node.changedInTime();
    return node.do(inspectMachine);
  }
  const blocker = await emptyNode(node);
  await node.do(blocker === undefined ? deleteMachine : (ref) => undoDrain(ref, blocker));
}
