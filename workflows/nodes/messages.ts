// The signals that the `autoscaler` and `nodeGroup` workflows send to each other.
import {
  defineSignal,
  getExternalWorkflowHandle,
  type ExternalWorkflowHandle,
} from '@temporalio/workflow';
import { nameFromKey, type ObjectRef } from '../../core/api/names.js';
import {
  groupsIn,
  type ScaleRequest,
  type ScaleResult,
  type Scaling,
} from '../../core/decisions/scale-requests.js';
import { describeScaling } from '../../core/groups/scaling-summary.js';
import { WorkflowId } from '../ids.js';

/** What has been written for a group, with the new VPSieNodes whose workflows are yet to start. */
export interface Scaled extends Scaling {
  records: ObjectRef[];
}

export const scaleRequestSignal = defineSignal<[ScaleRequest]>('scaleRequest');
export const scaleResultSignal = defineSignal<[ScaleResult]>('scaleResult');
/** A replacement can span groups. One group writes it, and tells the others of their shares. */
export const scaledSignal = defineSignal<[Scaled]>('scaled');

export function groupWorkflow(key: string): ExternalWorkflowHandle {
  return getExternalWorkflowHandle(WorkflowId.nodeGroup(nameFromKey(key)));
}

// A person can send any signal, and code that throws on one would stop its workflow for good. So each
// handler first checks the fields that workflows read. The activities fail safely on the rest.
export function isScaleRequest(request: ScaleRequest): boolean {
  return holds(() => isScaling(request) && typeof request.group === 'string');
}

export function isScaled(scaled: Scaled): boolean {
  return holds(
    () => isScaling(scaled) && scaled.records.every(({ name }) => typeof name === 'string'),
  );
}

export function isScaleResult(result: ScaleResult): boolean {
  return holds(
    () =>
      typeof result.id === 'string' &&
      result.purchases.every(({ group }) => typeof group === 'string'),
  );
}

function isScaling(scaling: Scaling): boolean {
  return (
    describeScaling(scaling) !== '' && groupsIn(scaling).every((key) => typeof key === 'string')
  );
}

function holds(check: () => boolean): boolean {
  try {
    return check();
  } catch {
    return false;
  }
}
