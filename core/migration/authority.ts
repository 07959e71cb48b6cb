// Whether a VPSieNode may have the machine that it names, when we did not see it bought. Anyone can
// write a VPSieNode, so the Node must name it, which takes a cluster-wide right to edit.
import { moduleFor } from '../../providers/registry.js';
import { claimOf, isUnchecked } from '../inventory/claims.js';
import { doubtMarkedOn } from '../inventory/unproven-mark.js';
import type { MarkedNode } from '../lifecycle/node-marks.js';
import { fail, recoverClaim } from '../lifecycle/transitions.js';
import { Label, type ObjectName } from '../api/names.js';
import type { Doubt, VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { ADOPTED_FROM_GO } from './go-records.js';

export interface Evidence {
  nodes: Node[];
  records: VpsieNode[];
  /** The UIDs of the Go autoscaler's records at our first start. */
  inherited: string[];
}

const REFUSAL =
  'The autoscaler did not buy a machine for this VPSieNode, and no Node names it, so it touches none. To put a worker in a group: vpsie-autoscaler adopt';
const NO_EVIDENCE: Doubt = { reason: 'EvidenceLost', candidates: [] };

/** The labels by which a Node names its VPSieNode. */
export function naming(node: MarkedNode, { namespace, name }: ObjectName): MarkedNode {
  const ours = { [Label.vpsieNode]: name, [Label.nodeGroupNamespace]: namespace };
  return { ...node, metadata: { ...node.metadata, labels: { ...node.metadata.labels, ...ours } } };
}

export function mayClaim(
  { metadata }: VpsieNode,
  hostname: string | undefined,
  { nodes, records, inherited }: Evidence,
): boolean {
  if (inherited.includes(metadata.uid)) return true;
  const labels = nodes.find(({ name }) => name === hostname)?.labels;
  if (labels?.[Label.vpsieNode] !== metadata.name) return false;
  const namespace = labels[Label.nodeGroupNamespace];
  if (namespace !== undefined) return namespace === metadata.namespace;
  // The Go autoscaler's labels name no namespace, so of records with one name the oldest counts.
  return !records.some(
    ({ metadata: other }) =>
      other.name === metadata.name &&
      other.uid !== metadata.uid &&
      (inherited.includes(other.uid) || other.creationTimestamp < metadata.creationTimestamp),
  );
}

/** Whether the record names a machine, in its status or its spec, and has no claim to it yet. */
export function needsCheck(record: VpsieNode): boolean {
  const { request, failure } = record.status ?? {};
  return isUnchecked(record) || (!request && !failure && recoverClaim(record, 0) !== undefined);
}

/** The status of one of our own records that came from a backup or an earlier release. */
export function afterCheck(
  record: VpsieNode,
  evidence: Evidence,
  now: number,
): VpsieNodeStatus | undefined {
  if (!needsCheck(record)) return undefined;
  const { metadata, status = {} } = record;
  if (status.claim?.recordUID === metadata.uid) {
    const { hostname } = status.claim;
    return { ...status, hostname, nodeName: hostname };
  }
  const recovered = { ...record, status: recoverClaim(record, now) ?? status };
  const hostname = recovered.status.hostname?.toLowerCase();
  const isNamedByNode = mayClaim(record, hostname, { ...evidence, inherited: [] });
  const isTaken = evidence.records.some(
    (other) =>
      other.metadata.uid !== metadata.uid &&
      !other.status?.deletedAt &&
      // One that the garbage collector has deleted may be handing its machine on to this one.
      !(other.metadata.deletionTimestamp && other.status?.claim?.restored && isNamedByNode) &&
      claimOf(other)?.hostname === hostname,
  );
  if (!hostname || isTaken) return refusal(record, now);
  const node = evidence.nodes.find(({ name }) => name === hostname);
  const claimed = withClaimTo(recovered, hostname, node, { restored: !hasOwnStatus(record) });
  const doubted = { ...claimed, unproven: true, doubt: status.doubt ?? NO_EVIDENCE };
  if (isNamedByNode) return node && mayBeHandWritten(record, node) ? doubted : claimed;

  // If no Node names the record, the only evidence is a status that we wrote ourselves.
  if (!status.hostname || !(status.request ?? status.adoptedAt)) return refusal(record, now);
  const isOriginal = !status.claim && hasOwnStatus(record);
  if (isOriginal && !node) return claimed;
  if (!isOriginal && node) return refusal(record, now);
  return doubted;
}

/**
 * The first release took over any record that looked like the Go autoscaler's, and labelled its
 * Node. A real one is older than its Node, since the Go autoscaler wrote it before it bought.
 */
function mayBeHandWritten({ metadata, spec, status }: VpsieNode, node: Node): boolean {
  const wasTakenOver = spec.grant?.reason === ADOPTED_FROM_GO && status?.adoptedAt && !status.claim;
  return Boolean(wasTakenOver) && node.createdAt < Date.parse(metadata.creationTimestamp);
}

/** A request in a status that came from another object is no evidence that we sent it. */
export function doubtAboutRequest(record: VpsieNode, inherited: string[]): Doubt | undefined {
  return hasOwnStatus(record) || inherited.includes(record.metadata.uid) ? undefined : NO_EVIDENCE;
}

/** Our first status notes when the object was created, which a copy does not share. */
function hasOwnStatus({ metadata, status }: VpsieNode): boolean {
  return status?.createdAt === metadata.creationTimestamp;
}

export function withClaimTo(
  { metadata, spec, status }: VpsieNode,
  hostname: string,
  node: Node | undefined,
  { restored = !status?.phase }: { restored?: boolean } = {},
): VpsieNodeStatus {
  const doubt = node && doubtMarkedOn(node);
  return {
    ...(doubt && { unproven: true, doubt }),
    ...status,
    hostname,
    nodeName: hostname,
    // Where we chose the name, a rebuilt machine's Node is ours too.
    nodeUID: moduleFor(spec).choosesMachineNames ? undefined : node?.uid,
    claim: { recordUID: metadata.uid, hostname, restored: restored || undefined },
  };
}

/** Nothing that the status said is kept, since we cannot tell who wrote it. */
export function refusal(record: VpsieNode, now: number): VpsieNodeStatus {
  return fail({ ...record, status: undefined }, { code: 'NotOurs', message: REFUSAL }, now);
}
