// Every change of a VPSieNode's phase, as the status that it leaves behind.
import { phaseOf } from '../fleet/machine.js';
import { apiErrorOf } from '../fleet/location.js';
import { mergeConditions, type ConditionUpdate } from '../api/conditions.js';
import { Annotation } from '../api/names.js';
import type { Phase } from '../api/phases.js';
import type { DrainFailure } from '../api/removal-fields.js';
import type { VpsieNode, VpsieNodeSpec, VpsieNodeStatus } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { toTimestamp } from '../time.js';

type Stamp = 'provisionedAt' | 'joinedAt' | 'readyAt' | 'terminatingAt';

const ON_ENTRY: Partial<Record<Phase, { stamp?: Stamp; conditions: ConditionUpdate[] }>> = {
  Provisioning: {
    conditions: [
      { type: 'VPSReady', holds: false, reason: 'Provisioning' },
      { type: 'Error', holds: false, reason: 'Provisioning' },
    ],
  },
  Provisioned: {
    stamp: 'provisionedAt',
    conditions: [
      { type: 'VPSReady', holds: true, reason: 'Provisioned' },
      { type: 'Error', holds: false, reason: 'Provisioned' },
    ],
  },
  Joining: {
    stamp: 'joinedAt',
    conditions: [{ type: 'NodeJoined', holds: true, reason: 'Joined' }],
  },
  Ready: { stamp: 'readyAt', conditions: [{ type: 'NodeReady', holds: true, reason: 'Ready' }] },
  Terminating: { stamp: 'terminatingAt', conditions: [] },
  Deleting: { conditions: [{ type: 'Drained', holds: true, reason: 'Deleting' }] },
};

export function enterPhase(record: VpsieNode, phase: Phase, now: number): VpsieNodeStatus {
  const { metadata, status } = record;
  const { stamp, conditions = [] } = ON_ENTRY[phase] ?? {};
  return {
    ...note(record, conditions, now),
    phase,
    observedGeneration: metadata.generation,
    createdAt: status?.createdAt ?? metadata.creationTimestamp,
    ...(stamp && { [stamp]: status?.[stamp] ?? toTimestamp(now) }),
  };
}

export function note(
  record: VpsieNode,
  conditions: ConditionUpdate[],
  now: number,
): VpsieNodeStatus {
  return {
    ...record.status,
    conditions: mergeConditions(record.status?.conditions, conditions, now),
  };
}

/** The status of a Ready machine, with what its Node says now. */
export function withNodeReadiness(
  record: VpsieNode,
  node: Node | undefined,
  now: number,
): VpsieNodeStatus {
  if (!node)
    return note(record, [{ type: 'NodeReady', holds: false, reason: 'NodeNotFound' }], now);
  const reason = node.ready ? 'Ready' : 'NotReady';
  const status = note(record, [{ type: 'NodeReady', holds: node.ready, reason }], now);
  return record.spec.grant?.version ? { ...status, kubeletVersion: node.kubeletVersion } : status;
}

export interface Problem {
  code: string;
  message: string;
}

/** The Go autoscaler's condition reasons for our failure codes. */
const REASONS: Record<string, string> = {
  OutOfStock: 'CapacityLimitReached',
  OverQuota: 'CapacityLimitReached',
};

export function withProblem(record: VpsieNode, problem: Problem, now: number): VpsieNodeStatus {
  const { code, message } = problem;
  const reason = code === 'Refused' ? apiErrorOf(record.spec) : (REASONS[code] ?? code);
  const condition = { type: 'Error', holds: true, reason, message };
  return { ...note(record, [condition], now), lastError: message };
}

export function fail(record: VpsieNode, problem: Problem, now: number): VpsieNodeStatus {
  return {
    ...enterPhase({ ...record, status: withProblem(record, problem, now) }, 'Failed', now),
    failure: { code: problem.code, at: toTimestamp(now) },
  };
}

/** Calls off a removal, and keeps its cause. The node serves again, even that of a Failed machine. */
export function cancelRemoval(
  record: VpsieNode,
  { message, failure }: { message: string; failure?: DrainFailure },
  now: number,
): VpsieNodeStatus {
  const condition = { type: 'Drained', holds: false, reason: 'DrainFailed', message };
  const serving = { phase: record.status?.readyAt ? 'Ready' : 'Joining', lastError: message };
  return {
    ...note(record, [condition], now),
    ...(phaseOf(record) !== 'Failed' && serving),
    drainFailedAt: toTimestamp(now),
    drainFailure: failure,
    retirement: undefined,
    terminatingAt: undefined,
    evictedPods: undefined,
    verdict: undefined,
  };
}

/** Notes the purchase outside the status, which a restore from a backup may leave behind. */
export function asBought(record: VpsieNode, facts: Partial<VpsieNodeSpec>): VpsieNode {
  const { metadata, spec } = record;
  const annotations = { ...metadata.annotations, [Annotation.creationRequested]: 'true' };
  return { ...record, metadata: { ...metadata, annotations }, spec: { ...spec, ...facts } };
}

/** A record that was restored without its status, or written by the Go autoscaler, names its Node. */
export function recoverClaim(record: VpsieNode, now: number): VpsieNodeStatus | undefined {
  const { metadata, spec, status } = record;
  const nodeName = status?.nodeName ?? spec.nodeName;
  const wasBought = metadata.annotations?.[Annotation.creationRequested] === 'true';
  if (status?.hostname || !nodeName || !wasBought) return undefined;
  const arriving = ['Pending', 'Provisioning'].includes(phaseOf(record));
  const entered = arriving ? enterPhase(record, 'Provisioned', now) : status;
  return { ...entered, nodeName, hostname: nodeName };
}
