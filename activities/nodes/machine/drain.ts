// The start and the end of a machine's drain, whether it is Terminating or Failed.
import type { ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Cordoned, DrainBlocker } from '../../../core/drain/rounds.js';
import { isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { cordon, uncordonFor } from '../../../core/lifecycle/node-marks.js';
import { impliedRetirement } from '../../../core/lifecycle/retirement.js';
import { isStoppingPods } from '../../../core/lifecycle/shutdown.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { SECOND } from '../../../core/time.js';
import { checkEmptyNode, type EmptyNodeCheck } from '../../drain/empty-node.js';
import type { Dependencies } from '../dependencies.js';
import { holdDrain, recordFailure, retryRefusal } from './drain-start.js';
import { applyEffects } from './effects.js';
import { nextStep } from './next-step.js';
import { editNode, readNode } from './own-node.js';
import { view } from './status.js';

/** No signal tells a machine's workflow that its pods have stopped. */
const POLL_WHILE_PODS_STOP = 3 * SECOND;

/** What the workflow keeps from one round to the next. */
export interface MachineDrainMemory {
  isCordoned: boolean;
  /** The key of the pod that held up the last round. */
  blockingPod?: string;
  /** How far into the drain the node was found empty. */
  emptyAt?: number;
  /** The Event about volumes that do not detach has been recorded. */
  hasWarned?: boolean;
}

export async function readDraining(
  { records }: Dependencies,
  ref: ObjectRef,
): Promise<VpsieNode | undefined> {
  const record = await records.read(ref);
  return record && ['Terminating', 'Failed'].includes(phaseOf(record)) ? record : undefined;
}

/** Resolves to a Failed machine's view if its drain is not to start yet. */
export async function holdFailedMachine(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const stored = await readDraining(dependencies, ref);
  if (!stored) return undefined;
  if (!(await mayRunPods(dependencies, stored))) return awaitShutdown(dependencies, stored);
  const record = await retryRefusal(dependencies, stored);
  const retirement = impliedRetirement(record, dependencies.clock.now());
  const hold = await holdDrain(dependencies, record, retirement);
  if (!hold) return undefined;
  await editNode(dependencies, record, uncordonFor);
  const seen = await view(dependencies, hold.record);
  return seen && { ...seen, note: hold.note, deadline: hold.until };
}

/** A preempted machine keeps its notice period for as long as its pods need it. */
async function awaitShutdown(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<MachineView | undefined> {
  const { cache, clock } = dependencies;
  const node = await readNode(dependencies, record);
  if (!node || !isStoppingPods(node, cache.podsOn(node.name), clock.now())) return undefined;
  const seen = await view(dependencies, record);
  const deadline = clock.now() + POLL_WHILE_PODS_STOP;
  return (
    seen && { ...seen, note: 'Its node is shutting down, and its pods are stopping', deadline }
  );
}

export async function cordonNode(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<Cordoned<MachineDrainMemory> | undefined> {
  const { clock, timings } = dependencies;
  const record = await readDraining(dependencies, ref);
  if (!record) return undefined;
  const isCordoned =
    (await mayRunPods(dependencies, record)) &&
    (await editNode(dependencies, record, (node) => cordon(node, clock.now()))) !== undefined;
  return { settle: isCordoned ? timings.drainSettle : 0, memory: { isCordoned } };
}

/** The last check. If a pod has come meanwhile, the phase stays and the drain runs again. */
export async function finishDrain(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const record = await dependencies.records.read(ref);
  if (!record || phaseOf(record) !== 'Terminating') return view(dependencies, record);
  const step = await nextStep(dependencies, record);
  if (step.kind === 'abort') return undoDrain(dependencies, ref, step);
  if (step.kind === 'proceed' || (await checkDeletable(dependencies, record)).reason) {
    return view(dependencies, record);
  }
  const effect = { kind: 'enterPhase', from: ['Terminating'], phase: 'Deleting' } as const;
  return view(dependencies, await applyEffects(dependencies, record, [effect]));
}

export async function undoDrain(
  dependencies: Dependencies,
  ref: ObjectRef,
  blocker: DrainBlocker,
): Promise<MachineView | undefined> {
  const record = await dependencies.records.read(ref);
  if (!record) return undefined;
  const after = await recordFailure(dependencies, record, {
    blocker,
    message: `The drain was undone: ${blocker.reason}`,
    from: ['Terminating', 'Failed'],
  });
  if (after && ['Ready', 'Joining', 'Failed'].includes(phaseOf(after))) {
    await editNode(dependencies, after, uncordonFor);
  }
  // The record forgets the pods of an undone drain, and the workflow's history is to keep them.
  const { evictedPods } = record.status ?? {};
  return view(dependencies, after && { ...after, status: { ...after.status, evictedPods } });
}

/** `emptyFor` is in milliseconds. Without it, only the waits that have no timeout count. */
export async function checkDeletable(
  dependencies: Dependencies,
  record: VpsieNode,
  emptyFor = Infinity,
): Promise<EmptyNodeCheck> {
  const { kube, providerFor, timings } = dependencies;
  const { nodeName, vanished, deletionSentAt } = record.status ?? {};
  if (!nodeName || vanished || deletionSentAt || isUnproven(record)) return {};
  return checkEmptyNode(kube, nodeName, {
    node: await readNode(dependencies, record),
    mustDetach: providerFor(record.spec).needsVolumesDetached ?? false,
    elapsed: emptyFor,
    detachTimeout: timings.detachTimeout,
  });
}

/** The last check of a Failed machine, which may have been given pods or volumes all the same. */
export async function isEmptied(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
  const node = await readNode(dependencies, record);
  const step = node?.ready ? await nextStep(dependencies, record, { afresh: true }) : undefined;
  if (step && step.kind !== 'done') return false;
  return !(await checkDeletable(dependencies, record)).reason;
}

/** A Failed machine whose Node is not Ready runs nothing. */
async function mayRunPods(dependencies: Dependencies, record: VpsieNode): Promise<boolean> {
  if (isUnproven(record)) return false;
  if (phaseOf(record) !== 'Failed') return true;
  return !record.status?.deletionSentAt && Boolean((await readNode(dependencies, record))?.ready);
}
