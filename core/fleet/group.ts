import { digest } from '../digest.js';
import { Label } from '../api/names.js';
import type { NodeGroupSpec, NodeGroupStatus } from '../api/node-group.js';
import type { ObjectMeta } from '../api/object.js';
import { answersTo, type Offering } from './offering.js';

/** A NodeGroup, with what its provider sells. */
export interface Group {
  /** `namespace/name`. */
  key: string;
  spec: NodeGroupSpec;
  status: NodeGroupStatus;
  /** Everything on sale to this group, allowed or not. Use `allowedOfferings` to buy. */
  catalogue: Offering[];
  /** The sizes that it names and cannot buy now, and whether each is known to be Spot. */
  unavailable?: { id: string; spot?: boolean }[];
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

interface SpotPolicy {
  /** False rules Spot machines out. Whether any is bought is for `asksForSpot` to say. */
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

type Buyer = Pick<Group, 'spec' | 'status' | 'catalogue' | 'unavailable'>;

/** It names only Spot sizes. A name that the provider does not know may be an on-demand one. */
export function isAllSpot(group: Buyer): boolean {
  const { kubeSizeID, offeringIDs = [] } = sizeChoiceOf(group);
  const names = kubeSizeID === undefined ? offeringIDs : [String(kubeSizeID)];
  const isSpot = (name: string): boolean | undefined =>
    (
      group.catalogue.find((offering) => answersTo(offering, name)) ??
      group.unavailable?.find(({ id }) => id === name)
    )?.spot;
  return names.length > 0 ? names.every(isSpot) : group.catalogue.every(({ spot }) => spot);
}

/** Spot machines can vanish at any time, so they are bought only for a group that asks for them. */
export function asksForSpot(group: Buyer): boolean {
  return group.spec.spotConfig ? spotPolicy(group.spec).enabled : isAllSpot(group);
}

/** What the group may buy. */
export function allowedOfferings(group: Buyer): Offering[] {
  if (asksForSpot(group)) return namedOfferings(group);
  return namedOfferings({ ...group, catalogue: group.catalogue.filter(({ spot }) => !spot) });
}

/** What the group's machines may go on being. Only `enabled: false` rules out its Spot machines. */
export function permittedOfferings(group: Buyer): Offering[] {
  const kept = spotPolicy(group.spec).enabled ? namedOfferings(group) : [];
  return [...new Set([...allowedOfferings(group), ...kept])];
}

/** What the group could buy if it asked for Spot. */
export function namedOfferings(group: Buyer): Offering[] {
  const { catalogue } = group;
  const choice = sizeChoiceOf(group);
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
