// Which changes a machine's workflow is signalled about. Each signal costs a workflow task, so the
// changes that the workflow made itself are left out.
import { PROVIDERS } from '../../providers/registry.js';
import { differs } from '../differs.js';
import { isUnproven, phaseOf } from '../fleet/machine.js';
import { isUnchecked } from '../inventory/claims.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { isHoldTaint } from '../scheduling/taints.js';
import { isScaleInTaint } from './scale-in-taint.js';

const NOT_READY = 'node.kubernetes.io/not-ready';
/** A Node may become usable by one of these alone, with no new label. */
const READY_ANNOTATIONS = PROVIDERS.flatMap(({ readyAnnotation }) => readyAnnotation ?? []);

/** A drain and a deletion run on timers and retries, so they need no signal. */
export function listens(record: VpsieNode): boolean {
  return !['Terminating', 'Deleting'].includes(phaseOf(record));
}

export function recordNeedsSignal(
  before: VpsieNode | undefined,
  after: VpsieNode | undefined,
): boolean {
  if (!before) return true;
  // A workflow gets no signal during a drain, so it needs one when the drain is undone.
  if (!listens(before)) return after !== undefined && listens(after);
  if (after && !listens(after)) return false;
  // The activity that takes a request back may have outlived the run that was waiting for it.
  const takenBack = before.status?.request !== undefined && !after?.status?.request;
  return takenBack || differs(before, after, recordFacts);
}

export function nodeNeedsSignal(before: Node | undefined, after: Node | undefined): boolean {
  return differs(before, after, nodeFacts);
}

function recordFacts(record: VpsieNode): unknown {
  const { metadata, spec, status = {} } = record;
  return [
    [metadata.deletionTimestamp, spec.deletionPolicy, isUnproven(record), status.doubt],
    [
      status.turn,
      status.hostname,
      isUnchecked(record),
      status.nodeUID,
      status.retirement?.requestedAt,
    ],
    [status.request?.overdueAt, status.request?.closedAt, status.failure],
  ];
}

/** The not-ready taint follows the condition by a moment, and the two count as one change. */
function nodeFacts(node: Node): unknown {
  const { ready, taints, labels, annotations, allocatable, kubeletVersion } = node;
  const isReady = ready && !taints.some(({ key }) => key === NOT_READY);
  const others = taints.filter(
    (taint) => taint.key !== NOT_READY && !isHoldTaint(taint) && !isScaleInTaint(taint),
  );
  const readyMarks = READY_ANNOTATIONS.map((key) => annotations[key]);
  return [isReady, others, labels, readyMarks, allocatable, kubeletVersion];
}
