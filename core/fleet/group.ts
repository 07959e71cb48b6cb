import { digest } from '../digest.js';
import { Label } from '../api/names.js';
import type { NodeGroupSpec, NodeGroupStatus } from '../api/node-group.js';
import type { ObjectMeta } from '../api/object.js';
import type { Schedule, ScheduledFields } from '../api/schedule-fields.js';
import type { WindowState } from '../cron-windows.js';
import { answersTo, type Offering } from './offering.js';
import { allowsOnlySpot, meeting, namesSpot } from './requirements.js';

/** A NodeGroup, with what its provider sells. */
export interface Group {
  /** `namespace/name`. */
  key: string;
  /** With the fields that its schedules set at this moment. */
  spec: NodeGroupSpec;
  status: NodeGroupStatus;
  /** Only for a group that has schedules. */
  scheduled?: Scheduled;
  /** Everything on sale to this group, allowed or not. Use `allowedOfferings` to buy. */
  catalogue: Offering[];
  /** The sizes that it names and cannot buy now, and whether each is known to be Spot. */
  unavailable?: { id: string; spot?: boolean }[];
  /** Set while the group may neither buy nor remove. The reason follows "the group ...". */
  halted?: { code: 'Paused' | 'Stopped' | 'Unmanaged' | 'Deleting' | 'Broken'; reason: string };
}

/** What a provider needs to know of a group to say what it can buy. */
export type BuyingGroup = Pick<Group, 'key' | 'spec' | 'status'>;

/** Where a group's schedules stand at one moment. */
export interface Scheduled {
  /** The spec's own values, which hold while no schedule is open. */
  own: ScheduledFields;
  /** The valid schedules. */
  windows: ScheduleWindow[];
  /** What is wrong with the others, which are ignored. */
  problems: string[];
  /** Set while the group is larger than it need be now, so that machines are Ready by this time. */
  readyBy?: number;
  /** When the schedules must next be applied. */
  changesAt: number;
}

export interface ScheduleWindow extends WindowState {
  entry: Schedule;
}

/** What is wrong with a group, as its conditions say it. */
export interface GroupProblem {
  reason: string;
  message: string;
}

export type SizeChoice = Pick<
  NodeGroupSpec,
  'kubeSizeID' | 'offeringIDs' | 'preferredInstanceType' | 'allowMixedInstances' | 'requirements'
> & {
  /** What the provider makes the group's own pools from, as JSON. */
  poolTemplate?: string;
};

export function isManaged(metadata: ObjectMeta): boolean {
  return metadata.labels?.[Label.managed] !== 'false';
}

export function isOursToUpdate({ halted }: Group): boolean {
  return halted?.code !== 'Unmanaged';
}

/** Why a NodeGroup itself says that nothing may be done, if it does. */
export function haltOf(metadata: ObjectMeta, spec: NodeGroupSpec, idle?: string): Group['halted'] {
  if (!isManaged(metadata)) return { code: 'Unmanaged', reason: 'is labelled managed=false' };
  if (metadata.deletionTimestamp) return { code: 'Deleting', reason: 'is being deleted' };
  if (idle) return { code: 'Unmanaged', reason: idle };
  return spec.paused ? { code: 'Paused', reason: 'is paused' } : undefined;
}

/** The fewest and the most machines that the group may have. `replicas` makes both the same. */
export function sizeBounds(spec: NodeGroupSpec): { min: number; max: number } {
  const { minNodes, maxNodes, replicas } = spec;
  if (replicas === undefined) return { min: minNodes, max: maxNodes };
  const pinned = Math.min(Math.max(replicas, minNodes), maxNodes);
  return { min: pinned, max: pinned };
}

/** The sizes that new machines must have: the spec's, unless a rollback overrides them. */
export function sizeChoiceOf(group: Pick<Group, 'spec' | 'status'>): SizeChoice {
  const { rollback, revision } = group.status.rollout ?? {};
  return rollback && revision === revisionOf(group.spec) ? rollback.to : group.spec;
}

/** The names of the sizes that new machines must have. With none, any size will do. */
export function sizeNamesOf(group: Pick<Group, 'spec' | 'status'>): string[] {
  const { kubeSizeID, offeringIDs } = sizeChoiceOf(group);
  return kubeSizeID === undefined ? (offeringIDs ?? []) : [String(kubeSizeID)];
}

/** The sizes that a choice lists. Undefined if it fixes a single one, which overrules the list. */
export function listedSizes({ kubeSizeID, offeringIDs = [] }: SizeChoice): string[] | undefined {
  return kubeSizeID === undefined ? offeringIDs : undefined;
}

export function describeSizeChoice({ kubeSizeID, offeringIDs = [] }: SizeChoice): string {
  return kubeSizeID ? `kubeSizeID ${kubeSizeID}` : `offeringIDs [${offeringIDs.join(', ')}]`;
}

export function overruledSizes({ kubeSizeID, offeringIDs }: SizeChoice): string[] {
  return kubeSizeID && offeringIDs ? ['offeringIDs (kubeSizeID alone decides the size)'] : [];
}

/** Tells one choice of sizes from another. */
export function revisionOf(choice: SizeChoice): string {
  const { kubeSizeID, offeringIDs = [], preferredInstanceType, allowMixedInstances } = choice;
  const mixed = allowMixedInstances ?? true;
  const sizes = [kubeSizeID, offeringIDs, preferredInstanceType, mixed];
  const required = (choice.requirements ?? []).map(({ key, operator, values = [] }) =>
    [key, operator, ...values.toSorted()].join(),
  );
  // Revisions are stored, so the newer fields count only where they are set.
  return digest(
    JSON.stringify([...sizes, ...required.sort(), ...[choice.poolTemplate ?? []].flat()]),
  );
}

interface SpotPolicy {
  /** False rules Spot machines out. `asksForSpot` says whether any are bought. */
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

/** Whether the group names only Spot sizes. A name that the provider does not know is not Spot. */
export function isAllSpot(group: Buyer): boolean {
  if (allowsOnlySpot(sizeChoiceOf(group).requirements)) return true;
  const names = sizeNamesOf(group);
  const isSpot = (name: string): boolean | undefined =>
    (
      group.catalogue.find((offering) => answersTo(offering, name)) ??
      group.unavailable?.find(({ id }) => id === name)
    )?.spot;
  return names.length > 0 ? names.every(isSpot) : group.catalogue.every(({ spot }) => spot);
}

/** Spot machines can vanish at any time, so they are bought only for a group that asks for them. */
export function asksForSpot(group: Buyer): boolean {
  if (group.spec.spotConfig) return spotPolicy(group.spec).enabled;
  return namesSpot(sizeChoiceOf(group).requirements) || isAllSpot(group);
}

/** What the group may buy. */
export function allowedOfferings(group: Buyer): Offering[] {
  if (asksForSpot(group)) return namedOfferings(group);
  return namedOfferings({ ...group, catalogue: group.catalogue.filter(({ spot }) => !spot) });
}

/** The offerings whose machines the group may keep. Only `enabled: false` rules out its Spot machines. */
export function permittedOfferings(group: Buyer): Offering[] {
  const kept = spotPolicy(group.spec).enabled ? namedOfferings(group) : [];
  return [...new Set([...allowedOfferings(group), ...kept])];
}

/** What the group's names leave of the catalogue, before its requirements are applied. */
export function listedOfferings(group: Buyer): Offering[] {
  const { catalogue } = group;
  const names = sizeNamesOf(group);
  if (names.length === 0) return catalogue.filter(({ onlyIfNamed }) => !onlyIfNamed);
  return [...new Set(names.flatMap((name) => catalogue.filter((one) => answersTo(one, name))))];
}

/** What the group could buy if it asked for Spot. */
export function namedOfferings(group: Buyer): Offering[] {
  const choice = sizeChoiceOf(group);
  const allowed = meeting(choice.requirements, listedOfferings(group));
  if (choice.kubeSizeID !== undefined || choice.allowMixedInstances !== false) return allowed;
  const only =
    allowed.find((offering) => answersTo(offering, choice.preferredInstanceType ?? '')) ??
    allowed[0];
  return allowed.filter(({ id }) => id === only?.id);
}
