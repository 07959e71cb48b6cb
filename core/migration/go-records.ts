// Tells the VPSieNodes that we made from those that we take over.
import { Annotation } from '../api/names.js';
import type { VpsieNode } from '../api/vpsie-node.js';

/** The grant's reason on a record that was taken over. The first release stored it too. */
export const ADOPTED_FROM_GO = 'adopted from the Go autoscaler';

/** Our own records all have a grant. Anyone can write these fields, so they prove nothing by themselves. */
export function isGoRecord(record: VpsieNode): boolean {
  const { spec, status } = record;
  if (spec.grant || status?.failure) return false;
  return wasRequested(record) || Boolean(status?.phase || spec.vpsieGroupID || spec.project);
}

/** Its machine was bought by someone else: the Go autoscaler, or whoever ran `adopt`. */
export function isAdopted(record: VpsieNode): boolean {
  return record.spec.grant?.adoptedUnder !== undefined || isGoRecord(record);
}

export function awaitsAdoption(record: VpsieNode): boolean {
  // Only we write these, so an edit of the spec cannot have a record taken over a second time.
  const { adoptedAt, claim, request, failure } = record.status ?? {};
  return isAdopted(record) && !(adoptedAt ?? claim ?? request ?? failure);
}

export function wasRequested({ metadata, spec }: VpsieNode): boolean {
  const annotated = metadata.annotations?.[Annotation.creationRequested] === 'true';
  return annotated || Boolean(spec.vpsieInstanceID);
}
