// Turns a stored NodeGroup and what its provider said into the Group that plans use.
import { moduleFor } from '../../providers/registry.js';
import type { Terms } from '../config/policy.js';
import {
  allowedOfferings,
  describeSizeChoice,
  listedOfferings,
  listedSizes,
  namedOfferings,
  haltOf,
  sizeChoiceOf,
  spotPolicy,
  type Group,
  type GroupProblem,
  type SizeChoice,
} from '../fleet/group.js';
import { answersTo } from '../fleet/offering.js';
import type { Catalogue, Unavailable } from '../fleet/provider.js';
import { apiErrorOf } from '../fleet/location.js';
import { whyNoneMeets } from '../fleet/requirements.js';
import { keyOf } from '../api/names.js';
import { nodeGroupSpec, type NodeGroup, type NodeGroupSpec } from '../api/node-group.js';

export interface ResolvedGroup extends Group {
  resource: NodeGroup;
  source?: Catalogue;
  problem?: GroupProblem;
  /** The sizes that it names and cannot buy now. */
  unavailable: Unavailable[];
}

interface ResolveInput {
  /** What the provider sells, or why that is not known. */
  catalogue: Catalogue | { error: string };
  /** The sizes for a group that names none. */
  defaultSizes: SizeChoice;
  stopped: boolean;
  /** Default: the stored spec, as it is. */
  terms?: Terms;
}

export const STOPPED = { code: 'Stopped', reason: 'is held by the stop switch' } as const;

/** The spec with its sizes filled in, as its provider reads them from the spec or the worker's flags. */
export function withSizes(spec: NodeGroupSpec, defaultSizes: SizeChoice): NodeGroupSpec {
  return { ...spec, ...moduleFor(spec).sizesOf(spec, defaultSizes) };
}

export function resolveGroup(resource: NodeGroup, input: ResolveInput): ResolvedGroup {
  const { metadata, status = {} } = resource;
  const { spec: own = resource.spec, idle } = input.terms ?? {};
  const spec = withSizes(own, input.defaultSizes);
  const source = 'error' in input.catalogue ? undefined : input.catalogue;
  const named = sizeChoiceOf({ spec, status }).offeringIDs ?? [];
  const unavailable =
    source?.unavailable?.filter((one) => one.concernsGroup ?? named.includes(one.id)) ?? [];
  const catalogue = source?.offerings ?? [];
  const group = { key: keyOf(metadata), spec, status, catalogue, resource, source, unavailable };
  const problem = validationProblem(own) ?? problemOf(group, input.catalogue);
  const halted = input.stopped
    ? STOPPED
    : (haltOf(metadata, spec, idle) ??
      (problem && ({ code: 'Broken', reason: `cannot scale: ${problem.message}` } as const)));
  return { ...group, halted, problem };
}

/** No watch says when a provider is back or a size can be bought again, so we must look. */
export function awaitsProvider({ problem, unavailable }: ResolvedGroup): boolean {
  return unavailable.length > 0 || (problem !== undefined && problem.reason !== 'ValidationFailed');
}

export function describeUnavailable(all: Unavailable[]): GroupProblem | undefined {
  const messages = new Set(all.map(({ message }) => message));
  return all[0] && { reason: all[0].reason, message: [...messages].join(' ') };
}

function validationProblem(spec: NodeGroupSpec): GroupProblem | undefined {
  // A bad disruption budget or schedule does not stop the group, and has a condition of its own.
  const mistake = nodeGroupSpec
    .safeParse({ ...spec, schedules: undefined })
    .error?.issues.find(
      ({ code, path }) => code !== 'unrecognized_keys' && path[0] !== 'disruption',
    );
  return mistake && invalid(`spec.${mistake.path.join('.')}: ${mistake.message}`);
}

function invalid(message: string): GroupProblem {
  return { reason: 'ValidationFailed', message };
}

function problemOf(
  group: ResolvedGroup,
  catalogue: ResolveInput['catalogue'],
): GroupProblem | undefined {
  if ('error' in catalogue) return { reason: apiErrorOf(group.spec), message: catalogue.error };
  const { deletable } = catalogue;
  if (deletable?.holds === false) return { reason: deletable.reason, message: deletable.message };
  if (allowedOfferings(group).length > 0) return undefined;
  if (group.unavailable.length > 0) return describeUnavailable(group.unavailable);
  if (!spotPolicy(group.spec).enabled && namedOfferings(group).length > 0) {
    return invalid('spotConfig.enabled is false, and the group has only spot machines to buy.');
  }
  const unmet = unmetRequirements(group);
  if (unmet) return { reason: 'RequirementsUnmet', message: unmet };
  const asked = describeSizeChoice(group.spec);
  return invalid(`No size on offer matches ${asked}. Choose from: ${describeSizes(group)}.`);
}

/** Says which requirement leaves the group nothing to buy, if one does. */
export function unmetRequirements(group: Group): string | undefined {
  const { requirements = [] } = sizeChoiceOf(group);
  const listed = listedOfferings(group);
  if (listed.length === 0 || requirements.length === 0) return undefined;
  if (allowedOfferings(group).length > 0) return undefined;
  const cause = spotPolicy(group.spec).enabled
    ? 'the group does not ask for Spot'
    : 'spotConfig.enabled is false';
  return (
    whyNoneMeets(requirements, listed) ?? `Only Spot machines meet the requirements, and ${cause}.`
  );
}

function describeSizes({ catalogue }: Group): string {
  const sizes = catalogue.map(({ id, cpu, memoryMB }) => `${id} (${cpu} CPU, ${memoryMB} MB)`);
  return [...new Set(sizes)].slice(0, 30).join(', ') || 'none';
}

/** Names in the spec that match no size, in a group that has others to buy. */
export function unknownSizes({ spec, catalogue, unavailable }: ResolvedGroup): string[] {
  if (catalogue.length === 0) return [];
  return (listedSizes(spec) ?? []).filter(
    (name) =>
      !catalogue.some((offering) => answersTo(offering, name)) &&
      !unavailable.some(({ id }) => id === name),
  );
}
