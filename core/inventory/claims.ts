// A claim is a VPSieNode's right to drain and delete one machine. It is in the status, which we
// write, and names the VPSieNode's UID, so neither an edit of the spec nor a copy gains one.
import { isUnproven } from '../fleet/machine.js';
import { Annotation, keyOf, Label } from '../api/names.js';
import type { ObjectMeta } from '../api/object.js';
import type { VpsieNode, VpsieNodeStatus } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { hasOpenAdd } from './requests.js';

export function claimOf({ metadata, status }: VpsieNode): VpsieNodeStatus['claim'] {
  const { claim, hostname, nodeName = hostname } = status ?? {};
  const isItsOwn = claim?.recordUID === metadata.uid;
  const names = [hostname, nodeName].map((name) => name?.toLowerCase());
  return isItsOwn && names.every((name) => name === claim.hostname) ? claim : undefined;
}

/** It has a machine that is not yet deleted, or a request that may have made one. */
export function mayHaveMachine(record: VpsieNode): boolean {
  return !record.status?.deletedAt && (hasOpenAdd(record) || claimOf(record) !== undefined);
}

/** It names a machine that is still billed, and has no claim to it. */
export function isUnchecked(record: VpsieNode): boolean {
  const { hostname, nodeName, deletedAt } = record.status ?? {};
  return Boolean(hostname ?? nodeName) && !deletedAt && !claimOf(record);
}

/** The id by which to tell its machine from a later one of the same name. */
export function knownIdOf(record: VpsieNode): string | undefined {
  const claim = claimOf(record);
  // The Node's label proves a restored record's hostname, but nothing proves the id in its spec.
  return claim?.id ?? (claim?.restored ? undefined : record.spec.vpsieNodeIdentifier);
}

/** The record as a provider may see it: with the claimed id, whatever the spec says. */
export function asClaimed(record: VpsieNode): VpsieNode {
  return { ...record, spec: { ...record.spec, vpsieNodeIdentifier: claimOf(record)?.id } };
}

/**
 * Whether the Node has been given back, or passed on to another VPSieNode. A step that read the
 * record before that happened must not put the record's labels on the Node again.
 */
export function hasGivenUp(record: VpsieNode, { labels, annotations }: ObjectMeta): boolean {
  const { metadata, status } = record;
  const holder = labels?.[Label.vpsieNode] ?? metadata.name;
  if (holder !== metadata.name && status?.claim?.restored) return true;
  const mayGiveBack = isUnproven(record) || metadata.deletionTimestamp !== undefined;
  return mayGiveBack && annotations?.[Annotation.retained] === keyOf(metadata);
}

/** A Node that had a VPSieNode once is not new, whatever an earlier listing showed. */
export function wasOursBefore(node: Node | undefined): boolean {
  return !!node && (Label.vpsieNode in node.labels || Annotation.retained in node.annotations);
}
