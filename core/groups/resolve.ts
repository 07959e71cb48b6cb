// Turns a stored NodeGroup and what its provider said into the Group that plans use.
import type { Terms } from '../config/policy.js';
import { allowedOfferings, haltOf, type Group, type SizeChoice } from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import type { Catalogue } from '../fleet/provider.js';
import { keyOf } from '../resources/names.js';
import { nodeGroupSpec, type NodeGroup } from '../resources/node-group.js';

export interface GroupProblem {
  reason: 'ValidationFailed' | 'VPSieAPIError';
  message: string;
}

export interface ResolvedGroup extends Group {
  resource: NodeGroup;
  source?: Catalogue;
  problem?: GroupProblem;
}

export interface Surroundings {
  /** What the provider sells, or why that is not known. */
  catalogue: Catalogue | { error: string };
  /** The sizes for a group that names none. */
  defaultSizes: SizeChoice;
  stopped: boolean;
  /** Default: the stored spec, as it is. */
  terms?: Terms;
}

export const STOPPED = { code: 'Stopped', reason: 'is held by the stop switch' } as const;

export function resolveGroup(resource: NodeGroup, around: Surroundings): ResolvedGroup {
  const { metadata, status = {} } = resource;
  const { spec: own = resource.spec, idle } = around.terms ?? {};
  const namesSizes = own.kubeSizeID !== undefined || own.offeringIDs?.length;
  const spec = namesSizes ? own : { ...own, ...around.defaultSizes };
  const source = 'error' in around.catalogue ? undefined : around.catalogue;
  const group = { key: keyOf(metadata), spec, status, catalogue: source?.offerings ?? [] };
  const problem = problemOf(group, around.catalogue);
  const halted = around.stopped
    ? STOPPED
    : (haltOf(metadata, spec, idle) ??
      (problem && ({ code: 'Broken', reason: `cannot scale: ${problem.message}` } as const)));
  return { ...group, halted, resource, source, problem };
}

function problemOf(group: Group, catalogue: Surroundings['catalogue']): GroupProblem | undefined {
  // A bad disruption budget stops disruption alone, and has a condition of its own.
  const mistake = nodeGroupSpec
    .safeParse(group.spec)
    .error?.issues.find(
      ({ code, path }) => code !== 'unrecognized_keys' && path[0] !== 'disruption',
    );
  if (mistake) {
    const message = `spec.${mistake.path.join('.')}: ${mistake.message}`;
    return { reason: 'ValidationFailed', message };
  }
  if ('error' in catalogue) return { reason: 'VPSieAPIError', message: catalogue.error };
  if (allowedOfferings(group).length > 0) return undefined;
  const { kubeSizeID, offeringIDs = [] } = group.spec;
  const asked = kubeSizeID ? `kubeSizeID ${kubeSizeID}` : `offeringIDs [${offeringIDs.join(', ')}]`;
  return {
    reason: 'ValidationFailed',
    message: `No size on offer matches ${asked}. Choose from: ${describeSizes(group)}.`,
  };
}

export function describeSizes({ catalogue }: Group): string {
  const sizes = catalogue.map(({ id, cpu, memoryMB }) => `${id} (${cpu} CPU, ${memoryMB} MB)`);
  return [...new Set(sizes)].slice(0, 30).join(', ') || 'none';
}

/** Names in the spec that match no size, in a group that has others to buy. */
export function unknownSizes({ spec, catalogue }: Group): string[] {
  if (spec.kubeSizeID !== undefined || catalogue.length === 0) return [];
  return (spec.offeringIDs ?? []).filter(
    (name) => !catalogue.some((offering) => answersTo(offering, name)),
  );
}
