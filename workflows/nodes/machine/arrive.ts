import { sleep } from '@temporalio/workflow';
import { historyIsLong, timeUntil } from '../../changes.js';
import { remoteSteps, localSteps, unlessFailed } from '../../steps.js';
import type { TrackedNode } from './tracked-node.js';

const { inspectMachine, admitNode, giveUpOnMachine } = localSteps();

// Never retried and never local: a purchase cannot be repeated safely.
const { requestMachine } = remoteSteps({
  startToCloseTimeout: '2m',
  retry: { maximumAttempts: 1 },
  summary: 'Ask the provider for the machine, once',
});

/** Pending → Provisioning → Provisioned. */
export async function provision(node: TrackedNode): Promise<void> {
  while (node.isIn('Pending') && !historyIsLong()) {
    if (await readyToRequest(node)) await request(node);
    else if (node.isIn('Pending') && !(await node.changedInTime())) await node.do(giveUpOnMachine);
  }
  while (node.isIn('Provisioning')) {
    await node.do((await node.changedInTime()) ? inspectMachine : giveUpOnMachine);
  }
}

/** Does what can be repeated before the one call that cannot, until the phase runs out. */
async function readyToRequest(node: TrackedNode): Promise<boolean> {
  const deadline = node.view?.deadline;
  const scheduleToCloseTimeout = deadline && timeUntil(deadline);
  const { prepareRequest } = localSteps({ scheduleToCloseTimeout });
  const prepared = await unlessFailed(prepareRequest(node.ref));
  if (prepared) node.see(prepared.view);
  return prepared?.ready ?? false;
}

/** Whatever became of the activity, the record says whether the request may have gone out. */
async function request(node: TrackedNode): Promise<void> {
  const view = await unlessFailed(requestMachine(node.ref));
  node.see(view ?? (await inspectMachine(node.ref)));
  if (!node.isIn('Pending')) return;
  await sleep('3s', { summary: 'Nothing was sent' });
  // A provider that turns every request away must not keep the pods waiting for this size for ever.
  if (Date.now() >= (node.view?.deadline ?? Infinity)) await node.do(giveUpOnMachine);
}

/** Provisioned → Joining → Ready. */
export async function join(node: TrackedNode): Promise<void> {
  if (node.isIn('Provisioned', 'Joining')) await node.do(admitNode);
  while (node.isIn('Provisioned', 'Joining')) {
    const changed = await node.changedInTime();
    await node.do(admitNode);
    if (!changed) await node.do(giveUpOnMachine);
  }
}
