// Terminating: every reason for removing a node comes through here, and so does a Failed machine.
import { isUnproven, phaseOf } from '../../../core/fleet/machine.js';
import { cordon, uncordonFor } from '../../../core/lifecycle/node-marks.js';
import { impliedRetirement } from '../../../core/lifecycle/retirement.js';
import { enterPhase } from '../../../core/lifecycle/transitions.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import type { ObjectRef } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { holdDrain, recordFailure, retryRefusal } from './drain-start.js';
import { awaitDeletable, waitOf } from './empty-node.js';
import { evictAll, readDraining, type DrainBlocker } from './evict.js';
import { updateStatus, view } from './status.js';
import { nextStep } from './next-step.js';
import { editNode, readNode } from './own-node.js';

export interface DrainActivities {
  /** How a Failed machine stands, if its drain is not to start yet. */
  holdFailedMachine: (ref: ObjectRef) => Promise<MachineView | undefined>;
  /** How many milliseconds to let it settle. Undefined when there is nothing to drain. */
  closeNode: (ref: ObjectRef) => Promise<{ settle: number } | undefined>;
  /** Runs until the node is empty or the drain must be given up. */
  evictPods: (ref: ObjectRef) => Promise<{ blocker?: DrainBlocker; deletable?: boolean }>;
  /** Waits for the volumes to detach, and for the controllers that have asked for time. */
  awaitVolumes: (ref: ObjectRef) => Promise<void>;
  /** The last check. A pod that has come meanwhile sends the drain round again. */
  finishDrain: (ref: ObjectRef) => Promise<MachineView | undefined>;
  undoDrain: (ref: ObjectRef, blocker: DrainBlocker) => Promise<MachineView | undefined>;
}

export function createDrainActivities(dependencies: Dependencies): DrainActivities {
  const { records, timings } = dependencies;

  const undoDrain: DrainActivities['undoDrain'] = async (ref, blocker) => {
    const record = await records.read(ref);
    const message = `The drain was undone: ${blocker.reason}`;
    const after =
      record &&
      (await recordFailure(dependencies, record, {
        blocker,
        message,
        from: ['Terminating', 'Failed'],
      }));
    if (after && ['Ready', 'Joining', 'Failed'].includes(phaseOf(after))) {
      await editNode(dependencies, after, uncordonFor);
    }
    return view(dependencies, after);
  };

  /** A Failed machine that never became Ready runs nothing. */
  async function mayRunPods(record: VpsieNode): Promise<boolean> {
    if (isUnproven(record)) return false;
    if (phaseOf(record) !== 'Failed') return true;
    return !record.status?.deletionSentAt && Boolean((await readNode(dependencies, record))?.ready);
  }

  return {
    undoDrain,

    async holdFailedMachine(ref) {
      const stored = await readDraining(dependencies, ref);
      if (!stored || !(await mayRunPods(stored))) return undefined;
      const record = await retryRefusal(dependencies, stored);
      const hold = await holdDrain(dependencies, record, impliedRetirement(record, Date.now()));
      if (!hold) return undefined;
      await editNode(dependencies, record, uncordonFor);
      const seen = await view(dependencies, hold.record);
      return seen && { ...seen, note: hold.note, deadline: hold.until };
    },

    async closeNode(ref) {
      const record = await readDraining(dependencies, ref);
      if (!record || !(await mayRunPods(record))) return undefined;
      const closed = await editNode(dependencies, record, (node) => cordon(node, Date.now()));
      return closed && { settle: Math.max(timings.drainSettle, 1) };
    },

    async evictPods(ref) {
      const blocker = await evictAll(dependencies, ref);
      if (blocker) return { blocker };
      const record = await readDraining(dependencies, ref);
      // A failed look must not undo the drain: `awaitVolumes` looks again, and reports.
      const wait = record && (await waitOf(dependencies, record, 0).catch(() => 'unknown'));
      return { deletable: !wait };
    },

    awaitVolumes: (ref) => awaitDeletable(dependencies, ref),

    async finishDrain(ref) {
      const record = await records.read(ref);
      if (!record || phaseOf(record) !== 'Terminating') return view(dependencies, record);
      const step = await nextStep(dependencies, record);
      if (step.kind === 'abort') return undoDrain(ref, step);
      if (step.kind === 'proceed' || (await waitOf(dependencies, record, Infinity))) {
        return view(dependencies, record);
      }
      const edited = await updateStatus(dependencies, record, ['Terminating'], (current, now) =>
        enterPhase(current, 'Deleting', now),
      );
      return view(dependencies, edited?.after);
    },
  };
}
