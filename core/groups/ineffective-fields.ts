// No field is silently ignored: whatever is set and does nothing is named in a condition.
import { moduleFor } from '../../providers/registry.js';
import {
  allowedOfferings,
  asksForSpot,
  isAllSpot,
  namedOfferings,
  overruledSizes,
  spotPolicy,
  type Group,
} from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import { compareVersions } from '../fleet/version.js';
import type { ConditionUpdate } from '../api/conditions.js';
import { valueAt } from '../manifests/validate.js';
import { describeUnavailable, unknownSizes, type ResolvedGroup } from './resolve.js';

const INERT = [
  'project',
  'osImageID',
  'sshKeyIDs',
  'tags',
  'spotConfig.interruptionGracePeriod',
  'spotConfig.allowedInterruptionRate',
  'multiRegion',
  'scaleUpPolicy.stabilizationWindowSeconds',
  'scaleUpPolicy.cpuThreshold',
  'scaleUpPolicy.memoryThreshold',
  'costOptimization.strategy',
  'costOptimization.optimizationInterval',
  'costOptimization.maxPerformanceImpact',
];

export function ineffectiveFields(group: ResolvedGroup): ConditionUpdate[] {
  const { spec } = group.resource;
  const ignored = [
    ...inertFieldsIn(spec),
    ...overruledSizes(spec),
    ...ignoredPreference(group),
    ...ignoredDeviceSizes(group),
    ...unaskedSpot(group),
    ...spotNotes(group),
    ...unknownSizes(group).map((name) => `the size "${name}" (it is not on offer)`),
  ];
  return [ignoredCondition(ignored), versionCondition(group), availabilityCondition(group)];
}

export function inertFieldsIn(spec: object): string[] {
  return INERT.filter((path) => valueAt(spec, path.split('.')) !== undefined);
}

export function ignoredCondition(fields: string[]): ConditionUpdate {
  const type = 'FieldsIgnored';
  return fields.length > 0
    ? { type, holds: true, reason: 'NoEffect', message: `No effect: ${fields.join(', ')}.` }
    : { type, holds: false, reason: 'AllInEffect' };
}

function ignoredPreference(group: ResolvedGroup): string[] {
  const preferred = group.spec.preferredInstanceType;
  if (!preferred || group.problem) return [];
  const isAllowed = allowedOfferings(group).some((offering) => answersTo(offering, preferred));
  return isAllowed ? [] : ['preferredInstanceType (the group may not buy that size)'];
}

function ignoredDeviceSizes({ spec, catalogue }: Group): string[] {
  if (catalogue.length === 0) return [];
  return [...new Set(spec.devices?.flatMap(({ offerings }) => offerings ?? []))]
    .filter((name) => !catalogue.some((offering) => answersTo(offering, name)))
    .map((name) => `the devices of the size "${name}" (it is not on offer)`);
}

/** The Spot sizes that a group with no spotConfig names beside others, and so does not buy. */
export function unaskedSpot(group: Group): string[] {
  if (group.spec.spotConfig || asksForSpot(group)) return [];
  const mixed = { ...group, spec: { ...group.spec, allowMixedInstances: true } };
  const sizes = new Set(namedOfferings(mixed).flatMap(({ id, spot }) => (spot ? `"${id}"` : [])));
  if (sizes.size === 0) return [];
  const noun = `${moduleFor(group.spec).words.offering}${sizes.size > 1 ? 's' : ''}`;
  return [
    `the Spot ${noun} ${[...sizes].join(' and ')} (Spot is bought only when asked for: ` +
      'set spotConfig.enabled to true, or name nothing but Spot)',
  ];
}

function spotNotes(group: ResolvedGroup): string[] {
  if (!group.spec.spotConfig || !group.source || group.unavailable.length > 0) return [];
  const spot = namedOfferings(group).filter((offering) => offering.spot);
  if (spot.length === 0) return ['spotConfig (the group has no spot machines to buy)'];
  if (spotPolicy(group.spec).enabled) {
    const isIgnored = (group.spec.spotConfig.maxSpotPercentage ?? 100) < 100 && isAllSpot(group);
    return isIgnored
      ? ['spotConfig.maxSpotPercentage (the group has only spot machines to buy)']
      : [];
  }
  const sizes = [...new Set(spot.map(({ id }) => id))];
  return sizes.map((id) => `the spot size "${id}" (spotConfig.enabled is false)`);
}

function versionCondition(group: ResolvedGroup): ConditionUpdate {
  const type = 'VersionIgnored';
  const wanted = group.spec.kubernetesVersion;
  const versions = allowedOfferings(group).map(({ version }) => version);
  const actual = [...new Set([...versions, group.source?.kubernetesVersion])].filter(
    (version) => version !== undefined,
  );
  const isWanted = (version: string): boolean => compareVersions(version, wanted ?? '') === 0;
  if (!wanted || (actual.length > 0 && actual.every(isWanted))) {
    return { type, holds: false, reason: 'SameAsCluster' };
  }
  const { title } = moduleFor(group.spec).words;
  const message =
    `kubernetesVersion is ${wanted}, but ${title} decides the version of each new node` +
    `${actual[0] ? ` (${actual.join(', ')})` : ''}, so no node is replaced. Upgrade at ${title}.`;
  return { type, holds: true, reason: 'ProviderDecides', message };
}

function availabilityCondition({ unavailable }: ResolvedGroup): ConditionUpdate {
  const problem = describeUnavailable(unavailable);
  return { type: 'OfferingsUnavailable', holds: !!problem, reason: 'AllAvailable', ...problem };
}
