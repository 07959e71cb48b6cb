// No field is silently ignored: whatever is set and does nothing is named in a condition.
import { allowedOfferings } from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import type { Finding } from '../resources/conditions.js';
import { unknownSizes, type ResolvedGroup } from './resolve.js';

const INERT = [
  'project',
  'osImageID',
  'sshKeyIDs',
  'tags',
  'spotConfig',
  'multiRegion',
  'scaleUpPolicy.stabilizationWindowSeconds',
  'scaleUpPolicy.cpuThreshold',
  'scaleUpPolicy.memoryThreshold',
  'costOptimization.strategy',
  'costOptimization.optimizationInterval',
  'costOptimization.maxPerformanceImpact',
];

export function ineffectiveFields(group: ResolvedGroup): Finding[] {
  const { spec } = group.resource;
  const ignored = [
    ...inertFieldsIn(spec),
    ...(spec.kubeSizeID && spec.offeringIDs
      ? ['offeringIDs (kubeSizeID alone decides the size)']
      : []),
    ...(isPreferenceMoot(group) ? ['preferredInstanceType (the group may not buy that size)'] : []),
    ...unknownSizes(group).map((name) => `the size "${name}" (it is not on offer)`),
  ];
  return [
    ignoredFinding(ignored),
    versionFinding(spec.kubernetesVersion, group.source?.kubernetesVersion),
  ];
}

export function inertFieldsIn(spec: object): string[] {
  const valueAt = (path: string): unknown =>
    path
      .split('.')
      .reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], spec);
  return INERT.filter((path) => valueAt(path) !== undefined);
}

export function ignoredFinding(fields: string[]): Finding {
  const type = 'FieldsIgnored';
  return fields.length > 0
    ? { type, holds: true, reason: 'NoEffect', message: `No effect: ${fields.join(', ')}.` }
    : { type, holds: false, reason: 'AllInEffect' };
}

function isPreferenceMoot(group: ResolvedGroup): boolean {
  const preferred = group.spec.preferredInstanceType;
  if (!preferred || group.problem) return false;
  return !allowedOfferings(group).some((offering) => answersTo(offering, preferred));
}

function versionFinding(wanted: string | undefined, actual: string | undefined): Finding {
  const type = 'VersionIgnored';
  if (!wanted || wanted === actual) return { type, holds: false, reason: 'SameAsCluster' };
  const message =
    `kubernetesVersion is ${wanted}, but VPSie gives each new worker its cluster's version` +
    `${actual ? ` (${actual})` : ''}, so no node is replaced. Upgrade the cluster at VPSie.`;
  return { type, holds: true, reason: 'ProviderDecides', message };
}
