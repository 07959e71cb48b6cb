import { Annotation, keyOf } from '../api/names.js';
import { PHASES, type Phase } from '../api/phases.js';
import type { RemovalStatus } from '../api/removal-fields.js';
import type { Grant, VpsieNode } from '../api/vpsie-node.js';
import { pick } from '../collections.js';
import { fromTimestamp } from '../time.js';

/**
 * What a machine means to a plan.
 *
 * | State      | Room for pods | In the group's size | Against caps |
 * | ---------- | ------------- | ------------------- | ------------ |
 * | arriving   | yes           | yes                 | yes          |
 * | serving    | yes           | yes                 | yes          |
 * | unresolved | no            | no                  | yes          |
 * | leaving    | no            | no                  | yes          |
 * | gone       | no            | no                  | no           |
 */
type MachineState = 'arriving' | 'serving' | 'unresolved' | 'leaving' | 'gone';

/** A VPSieNode, as the planners see it. Times are epoch milliseconds. */
export interface Machine extends Omit<RemovalStatus, 'drainFailedAt'> {
  /** `namespace/name` of the VPSieNode. */
  key: string;
  uid?: string;
  /** `namespace/name` of its NodeGroup. */
  group: string;
  state: MachineState;
  offering: string;
  zone?: string;
  monthlyPrice: number;
  cpu: number;
  memoryMB: number;
  createdAt: number;
  readyAt?: number;
  nodeName?: string;
  nodeUid?: string;
  grant?: Grant;
  /** It is granted, and the provider has yet to be asked for it. */
  unrequested?: boolean;
  /** It may be someone else's, so it is never removed. */
  unproven?: boolean;
  /** It may be billed though no Node was ever matched to it, so its size is not bought again. */
  unmatched?: boolean;
  /** Its request got no clear answer, and left no trace at the provider. */
  requestLost?: boolean;
  /** When it became clear that nothing came of a request that the provider answered with an error. */
  erredAt?: number;
  /** The provider lists it no more, so waiting for it to recover is pointless. */
  vanished?: boolean;
  /** The provider is repairing or upgrading it, so its Node may be away for a while. */
  rebuildingSince?: number;
  kubeletVersion?: string;
  failure?: { code: string; at: number };
  drainFailedAt?: number;
  isDraining?: boolean;
  /** Its drain is over, and it is being deleted. */
  isDrained?: boolean;
}

export function toMachine(record: VpsieNode): Machine {
  const { metadata, spec, status = {} } = record;
  return {
    key: keyOf(metadata),
    uid: metadata.uid,
    group: groupKeyOf(record),
    state: stateOf(record),
    offering: spec.instanceType,
    zone: spec.grant?.zone,
    monthlyPrice: spec.grant?.monthlyPrice ?? 0,
    cpu: spec.grant?.cpu ?? status.resources?.cpu ?? 0,
    memoryMB: spec.grant?.memoryMB ?? status.resources?.memoryMB ?? 0,
    createdAt: Date.parse(status.createdAt ?? metadata.creationTimestamp),
    readyAt: fromTimestamp(status.readyAt),
    nodeName: status.nodeName,
    nodeUid: status.nodeUID,
    grant: spec.grant,
    unrequested: phaseOf(record) === 'Pending' && !status.request && !spec.nodeName,
    unproven: isUnproven(record),
    unmatched: isUnmatched(record),
    requestLost: status.request?.outcome === 'Unresolved' && !status.hostname,
    erredAt: status.request?.erred ? fromTimestamp(status.request.unresolvedAt) : undefined,
    vanished: status.vanished,
    rebuildingSince: fromTimestamp(status.rebuildingSince),
    kubeletVersion: status.kubeletVersion,
    failure: status.failure && { code: status.failure.code, at: Date.parse(status.failure.at) },
    ...pick(status, ['verdict', 'retirement', 'evictedPods', 'drainFailure', 'taintDrain']),
    drainFailedAt: fromTimestamp(status.drainFailedAt),
    isDraining: status.phase === 'Terminating',
    isDrained: status.phase === 'Deleting' || status.deletionSentAt !== undefined,
  };
}

function stateOf(record: VpsieNode): MachineState {
  const { metadata, spec, status = {} } = record;
  const phase = phaseOf(record);
  if (status.deletedAt) return 'gone';
  if (!PHASES.includes(phase)) return 'unresolved';
  if (phase === 'Failed') return status.hostname || isUnmatched(record) ? 'leaving' : 'gone';
  if (phase === 'Terminating' || phase === 'Deleting') return 'leaving';
  // The garbage collector may delete a restored record before we have seen it, and its machine stays.
  const isRestored = status.phase
    ? phase === 'Provisioned' && status.claim?.restored
    : spec.nodeName;
  if (isRestored) return 'arriving';
  if (metadata.deletionTimestamp || status.retirement) return 'leaving';
  if (phase === 'Ready') return 'serving';
  return status.request?.outcome === 'Unresolved' && !status.hostname ? 'unresolved' : 'arriving';
}

export function groupKeyOf({ metadata, spec }: VpsieNode): string {
  return keyOf({ namespace: metadata.namespace, name: spec.nodeGroupName });
}

export function phaseOf(record: VpsieNode): Phase {
  return (record.status?.phase ?? 'Pending') as Phase;
}

export function isUnproven(record: VpsieNode): boolean {
  const { metadata, status } = record;
  if (isDisputed(record)) return true;
  return status?.unproven === true && metadata.annotations?.[Annotation.confirmed] !== 'true';
}

/** A person says that its machine is not ours, which outweighs the evidence and earlier answers. */
export function isDisputed({ metadata, status = {} }: VpsieNode): boolean {
  const { claim, deletionSentAt, deletedAt } = status;
  const answer = metadata.annotations?.[Annotation.confirmed]?.trim().toLowerCase();
  if (!claim || !answer || deletionSentAt || deletedAt) return false;
  return answer === 'false' || (claim.otherCandidates ?? []).includes(answer);
}

/**
 * It failed with no machine, and the provider may be billing one for it all the same. Where we
 * chose the machine's name, a listing without that name proves that there is none.
 */
export function isUnmatched({ status }: VpsieNode): boolean {
  const { phase, hostname, request } = status ?? {};
  if (phase !== 'Failed' || hostname || !request || request.closedAt) return false;
  return request.stalled === true || (request.outcome === 'Accepted' && !request.name);
}

export function countsTowardSize({ state }: Machine): boolean {
  return state === 'arriving' || state === 'serving';
}

export function countsAgainstCaps({ state }: Machine): boolean {
  return state !== 'gone';
}
