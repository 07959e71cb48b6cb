import { condition, sleep } from '@temporalio/workflow';
import { nextLookAt } from '../../../core/lifecycle/next-look.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { historyIsLong, timeUntil } from '../../changes.js';
import { plain } from '../../display.js';
import { remoteSteps, localSteps, unlessFailed } from '../../steps.js';
import type { TrackedNode } from './tracked-node.js';

const { inspectMachine, initializeNode, failIfOverdue } = localSteps();

// It is never retried and never local, since a purchase cannot be repeated safely. It has no
// heartbeat, since it may wait long for the rate limit with no progress to report.
const { requestMachine } = remoteSteps({
  startToCloseTimeout: '2m',
  retry: { maximumAttempts: 1 },
  summary: 'Ask the provider for the machine, once',
});

/** Pending → Provisioning → Provisioned. */
export async function launch(node: TrackedNode): Promise<void> {
  while (node.isIn('Pending') && !historyIsLong()) {
    await tryToRequest(node);
    // A provider that turns every request away must not keep pods waiting for this size for ever.
    const isOverdue = Date.now() >= (node.view?.deadline ?? Infinity);
    if (node.isIn('Pending') && isOverdue) await node.do(failIfOverdue);
  }
  while (node.isIn('Provisioning')) {
    await node.do((await node.changedInTime()) ? inspectMachine : failIfOverdue);
  }
}

async function tryToRequest(node: TrackedNode): Promise<void> {
  const { deadline, since = 0 } = node.view ?? {};
  const scheduleToCloseTimeout = deadline && timeUntil(deadline);
  const { prepareRequest } = localSteps({ scheduleToCloseTimeout });
  const prepared = await unlessFailed(prepareRequest(node.ref));
  if (!prepared) {
    // No signal says when a webhook or a provider stops refusing, so a timer brings the next try.
    const retryAt = Math.min(nextLookAt(since, Date.now()), deadline ?? Infinity);
    await node.changes.next(retryAt, 'Preparing the request failed');
    return;
  }
  node.see(prepared.view);
  if (prepared.ready) await request(node);
  else if (prepared.needsPool && node.isIn('Pending')) await awaitPool(node);
  else if (node.isIn('Pending')) await node.changedInTime();
}

/** The retry policy is the poll, and the record's deadline ends it. */
async function awaitPool(node: TrackedNode): Promise<void> {
  const { deadline, offering } = node.view!;
  const { createPool } = remoteSteps({
    scheduleToCloseTimeout: deadline && timeUntil(deadline),
    retry: { initialInterval: '1s', backoffCoefficient: 1.3, maximumInterval: '5s' },
    summary: plain(`Create the node pool ${offering}`),
  });
  const hasEnded = await unlessFailed(createPool(node.ref).then(() => true));
  if (!hasEnded) await sleep('3s', { summary: 'The pool was not created' });
}

/**
 * The record, and not the activity's end, says whether the request went out. If the worker dies
 * during the call, the workflow goes on as soon as the record does, without waiting for a timeout.
 * If another worker finds the record still Pending, the first may have died before it sent anything,
 * so the wait ends. Should both be alive, only the one that marks the record may send.
 */
async function request(node: TrackedNode): Promise<void> {
  let hasEnded = false;
  let accepted: MachineView | undefined;
  const noteEnd = (view?: MachineView): void => {
    hasEnded = true;
    accepted = view;
    if (!view) node.changes.note();
  };
  requestMachine(node.ref).then(noteEnd, () => noteEnd());
  const worker = node.view?.workerStartedAt;
  let isLastLook = false;
  while (node.isIn('Pending') && node.view?.workerStartedAt === worker && !isLastLook) {
    await condition(() => hasEnded || node.changes.isPending);
    // An accepted request brings its record along, and any later change brings a signal.
    if (accepted && !node.changes.isPending) {
      node.see(accepted);
      break;
    }
    await node.changes.next();
    isLastLook = hasEnded;
    await node.do(inspectMachine);
  }
  if (node.isIn('Pending')) await sleep('3s', { summary: 'Nothing was sent' });
}

/** Provisioned → Joining → Ready. */
export async function initialize(node: TrackedNode): Promise<void> {
  if (node.isIn('Provisioned', 'Joining')) await node.do(initializeNode);
  while (node.isIn('Provisioned', 'Joining')) {
    await node.do((await node.changedInTime()) ? initializeNode : failIfOverdue);
  }
}
