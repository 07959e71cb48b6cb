import { digest } from '../digest.js';
import { Label } from '../resources/names.js';
import type { NodeGroupSpec, NodeGroupStatus } from '../resources/node-group.js';
import type { ObjectMeta } from '../resources/object.js';
import { answersTo, type Offering } from './offering.js';

/** A NodeGroup, with what its provider sells. */
export interface Group {
  /** `namespace/name`. */
  key: string;
  spec: NodeGroupSpec;
  status: NodeGroupStatus;
  /** Everything on sale to this group, allowed or not. Use `allowedOfferings` to buy. */
  catalogue: Offering[];
  /** Set while the group may neither buy nor remove. The reason follows "the group ...". */
  halted?: { code: 'Paused' | 'Stopped' | 'Unmanaged' | 'Deleting' | 'Broken'; reason: string };
}

export type SizeChoice = Pick<
  NodeGroupSpec,
  'kubeSizeID' | 'offeringIDs' | 'preferredInstanceType' | 'allowMixedInstances'
>;

export function isManaged(metadata: ObjectMeta): boolean {
  return metadata.labels?.[Label.managed] !== 'false';
}

/** Why a NodeGroup itself says that nothing may be done, if it does. */
export function haltOf(metadata: ObjectMeta, spec: NodeGroupSpec, idle?: string): Group['halted'] {
  if (!isManaged(metadata)) return { code: 'Unmanaged', reason: 'is labelled managed=false' };
  if (metadata.deletionTimestamp) return { code: 'Deleting', reason: 'is being deleted' };
  if (idle) return { code: 'Unmanaged', reason: idle };
  return spec.paused ? { code: 'Paused', reason: 'is paused' } : undefined;
}

/** The sizes that the group may have. A pin makes both ends the same. */
export function sizeBounds({ minNodes, maxNodes, replicas }: NodeGroupSpec): {
  min: number;
  max: number;
} {
  if (replicas === undefined) return { min: minNodes, max: maxNodes };
  const pinned = Math.min(Math.max(replicas, minNodes), maxNodes);
  return { min: pinned, max: pinned };
}

/** The sizes that new machines must have: the spec's, unless a rollback overrides them. */
export function sizeChoiceOf(group: Pick<Group, 'spec' | 'status'>): SizeChoice {
  const { rollback, revision } = group.status.rollout ?? {};
  return rollback && revision === revisionOf(group.spec) ? rollback.to : group.spec;
}

/** Tells one choice of sizes from another. */
export function revisionOf(choice: SizeChoice): string {
  const { kubeSizeID, offeringIDs = [], preferredInstanceType, allowMixedInstances } = choice;
  const mixed = allowMixedInstances ?? true;
  return digest(JSON.stringify([kubeSizeID, offeringIDs, preferredInstanceType, mixed]));
}

export interface SpotPolicy {
  enabled: boolean;
  /** From 0 to 1. */
  maxShare: number;
  fallback: boolean;
}

export function spotPolicy({ spotConfig }: NodeGroupSpec): SpotPolicy {
  return {
    enabled: spotConfig?.enabled ?? true,
    maxShare: spotConfig ? (spotConfig.maxSpotPercentage ?? 80) / 100 : 1,
    fallback: spotConfig?.fallbackToOnDemand ?? true,
  };
}

/** It is meant to have spot machines alone. A size that is off sale may be an on-demand one. */
export function isAllSpot(group: Group): boolean {
  const allowed = allowedOfferings(group);
  const isListed = (name: string): boolean => allowed.some((one) => answersTo(one, name));
  return (
    allowed.every(({ spot }) => spot) && (sizeChoiceOf(group).offeringIDs ?? []).every(isListed)
  );
}

export function allowedOfferings(group: Pick<Group, 'spec' | 'status' | 'catalogue'>): Offering[] {
  const choice = sizeChoiceOf(group);
  const catalogue = spotPolicy(group.spec).enabled
    ? group.catalogue
    : group.catalogue.filter(({ spot }) => !spot);
  const named = (name: string): Offering[] =>
    catalogue.filter((offering) => answersTo(offering, name));
  if (choice.kubeSizeID !== undefined) return named(String(choice.kubeSizeID));
  const allowed = choice.offeringIDs?.length
    ? [...new Set(choice.offeringIDs.flatMap(named))]
    : catalogue;
  if (choice.allowMixedInstances !== false) return allowed;
  const only =
    allowed.find((offering) => answersTo(offering, choice.preferredInstanceType ?? '')) ??
    allowed[0];
  return allowed.filter(({ id }) => id === only?.id);
}
