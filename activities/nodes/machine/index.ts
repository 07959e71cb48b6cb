import type { Dependencies } from '../dependencies.js';
import { cordonNode, finishDrain, holdFailedMachine, undoDrain } from './drain.js';
import { drainRound } from './drain-round.js';
import { failIfOverdue, initializeNode, inspectMachine } from './initialization.js';
import { prepareRequest, requestMachine } from './launch.js';
import { createPool } from './own-pool.js';
import { reconcileNode } from './reconcile.js';
import { retainMachine } from './retain.js';
import { confirmDeletion, dropRecord, requestDeletion } from './termination.js';

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- It defines the type.
export function createMachineActivities(
  launching: Dependencies,
  stepping = launching,
  removing = launching,
) {
  return {
    inspectMachine: inspectMachine.bind(null, launching),
    prepareRequest: prepareRequest.bind(null, launching),
    createPool: createPool.bind(null, launching),
    requestMachine: requestMachine.bind(null, launching),
    initializeNode: initializeNode.bind(null, launching),
    failIfOverdue: failIfOverdue.bind(null, launching),
    reconcileNode: reconcileNode.bind(null, stepping),
    holdFailedMachine: holdFailedMachine.bind(null, stepping),
    cordonNode: cordonNode.bind(null, stepping),
    drainRound: drainRound.bind(null, removing),
    finishDrain: finishDrain.bind(null, stepping),
    undoDrain: undoDrain.bind(null, stepping),
    requestDeletion: requestDeletion.bind(null, removing),
    confirmDeletion: confirmDeletion.bind(null, removing),
    dropRecord: dropRecord.bind(null, stepping),
    retainMachine: retainMachine.bind(null, stepping),
  };
}
