// Tells the VPSieNodes that we made from those that we take over.
import { Annotation } from '../resources/names.js';
import type { VpsieNode } from '../resources/vpsie-node.js';

/** Ours all have a grant. One written by hand has none of these marks, and is refused. */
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
  return isAdopted(record) && !record.status?.adoptedAt;
}

export function wasRequested({ metadata, spec }: VpsieNode): boolean {
  const annotated = metadata.annotations?.[Annotation.creationRequested] === 'true';
  return annotated || Boolean(spec.vpsieInstanceID);
}
