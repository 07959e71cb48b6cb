import { continueAsNew, sleep } from '@temporalio/workflow';
import type { ObjectRef } from '../../core/api/names.js';
import { PHASES } from '../../core/api/phases.js';
import type { RemovalSummary } from '../../core/lifecycle/removal-summary.js';
import { historyIsLong } from '../changes.js';
import { isResumable } from '../drain/drain.js';
import { localSteps, remoteSteps } from '../steps.js';
import { initialize, launch } from './machine/launch.js';
import { cleanUpFailure, drainMachine, terminate } from './machine/termination.js';
import type { MachineDrainState } from './machine/termination.js';
import { TrackedNode } from './machine/tracked-node.js';

const { inspectMachine, reconcileNode } = localSteps();
// Once the record is gone, only the history says that its machine was kept, so that is stored first.
const { retainMachine } = remoteSteps();

/**
 * The life of one machine. Each step returns at once unless the VPSieNode is in its phase, so a
 * restarted or reset run carries on from the record's phase, and an undone drain returns to Ready.
 *
 * @param unfinishedDrain Only a run that continues as new during a drain passes this.
 */
export async function vpsieNode(
  ref: ObjectRef,
  unfinishedDrain?: MachineDrainState,
): Promise<RemovalSummary | undefined> {
  const node = new TrackedNode(ref);
  node.see(await inspectMachine(ref, { isFirstLook: true }));
  const mayBeDraining = node.isIn('Terminating', 'Failed') && node.view?.billed;
  if (mayBeDraining && isResumable(unfinishedDrain)) await drainMachine(node, unfinishedDrain);
  while (node.view) {
    await launch(node);
    await initialize(node);
    await serveUntilRetired(node);
    if (node.isIn('Terminating')) await drainMachine(node);
    await terminate(node);
    await cleanUpFailure(node);
    await waitOutUnknownPhase(node);
    if (node.view?.unchecked) await node.do(inspectMachine);
    if (node.view?.retained) await node.do(retainMachine);
    if (node.view && historyIsLong()) await continueAsNew<typeof vpsieNode>(ref);
  }
  return node.removalSummary();
}

async function serveUntilRetired(node: TrackedNode): Promise<void> {
  if (node.isIn('Ready')) await node.do(reconcileNode);
  while (node.isIn('Ready') && !historyIsLong()) {
    await node.changedInTime();
    await node.do(reconcileNode);
  }
}

/** A person or a later release may have written such a phase. Nothing is safe to do in it. */
async function waitOutUnknownPhase(node: TrackedNode): Promise<void> {
  if (!node.view || node.view.retained || PHASES.includes(node.view.phase)) return;
  await sleep('30s', { summary: 'The phase is not one that this release knows' });
  await node.do(inspectMachine);
}
