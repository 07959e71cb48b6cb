import { continueAsNew, sleep } from '@temporalio/workflow';
import type { RemovalSummary } from '../../core/lifecycle/removal-summary.js';
import type { ObjectRef } from '../../core/api/names.js';
import { PHASES } from '../../core/api/phases.js';
import { historyIsLong } from '../changes.js';
import { join, provision } from './machine/arrive.js';
import { clearUpFailure, drain, release } from './machine/leave.js';
import { TrackedNode } from './machine/tracked-node.js';
import { localSteps } from '../steps.js';

const { inspectMachine, tendNode, retainMachine } = localSteps();

/**
 * The life of one machine. Each step returns at once unless the VPSieNode is in its phase, so a
 * restarted or reset run carries on from wherever the record stands, and an undone drain goes
 * round to serve again.
 */
export async function vpsieNode(ref: ObjectRef): Promise<RemovalSummary | undefined> {
  const node = new TrackedNode(ref);
  await node.do(inspectMachine);
  while (node.view) {
    await provision(node);
    await join(node);
    await serveUntilRetired(node);
    await drain(node);
    await release(node);
    await clearUpFailure(node);
    await waitOutUnknownPhase(node);
    if (node.view?.unchecked) await node.do(inspectMachine);
    if (node.view?.retained) await node.do(retainMachine);
    if (node.view && historyIsLong()) await continueAsNew<typeof vpsieNode>(ref);
  }
  return node.farewell();
}

async function serveUntilRetired(node: TrackedNode): Promise<void> {
  if (node.isIn('Ready')) await node.do(tendNode);
  while (node.isIn('Ready') && !historyIsLong()) {
    await node.changedInTime();
    await node.do(tendNode);
  }
}

/** A person or a later release may have written such a phase. Nothing is safe to do in it. */
async function waitOutUnknownPhase(node: TrackedNode): Promise<void> {
  if (!node.view || node.view.retained || PHASES.includes(node.view.phase)) return;
  await sleep('30s', { summary: 'The phase is not one that this release knows' });
  await node.do(inspectMachine);
}
