// A request gets no room for pods that its namespace's ResourceQuotas would refuse.
import type { KubeObject } from '../api/object.js';
import { sumOf } from '../collections.js';
import type { Quantities, RawContainer, RawPod, Requirement } from '../scheduling/objects.js';
import { formatAmount, toAmount } from '../scheduling/quantity.js';
import { requestsOf } from '../scheduling/requests.js';
import type { PodSet } from './pod-sets.js';

export interface RawQuota extends KubeObject {
  spec?: {
    hard?: Quantities;
    scopes?: string[];
    scopeSelector?: { matchExpressions?: (Omit<Requirement, 'key'> & { scopeName: string })[] };
  };
  status?: { used?: Quantities };
}

/** One entry of a ResourceQuota's `hard`. */
export interface QuotaLimit {
  namespace: string;
  quota: string;
  /** As the quota names it, such as `requests.cpu`. */
  entry: string;
  left: number;
  scopes: Requirement[];
}

export function toQuotaLimits({ metadata, spec = {}, status }: RawQuota): QuotaLimit[] {
  const selected = spec.scopeSelector?.matchExpressions ?? [];
  const scopes = [
    ...(spec.scopes ?? []).map((key) => ({ key, operator: 'Exists' })),
    ...selected.map(({ scopeName, operator, values }) => ({ key: scopeName, operator, values })),
  ];
  return Object.entries(spec.hard ?? {}).map(([entry, hard]) => {
    const resource = resourceOf(entry);
    const left = toAmount(resource, hard) - toAmount(resource, status?.used?.[entry] ?? 0);
    return {
      namespace: metadata.namespace ?? 'default',
      quota: metadata.name,
      entry,
      left,
      scopes,
    };
  });
}

/** Why the pods would pass one of the limits, as a sentence. */
export function quotaProblem(limits: QuotaLimit[], podSets: PodSet[]): string | undefined {
  for (const limit of limits) {
    const { quota, entry, left } = limit;
    const needed = usageOf(limit, podSets);
    if (needed === 0 || needed <= left) continue;
    const amount = formatAmount(resourceOf(entry), needed);
    return `Its pods need ${amount} of ${entry}, which is more than the ResourceQuota ${quota} has left.`;
  }
  return undefined;
}

export function quotasAfter(limits: QuotaLimit[], podSets: PodSet[]): QuotaLimit[] {
  return limits.map((limit) => ({ ...limit, left: limit.left - usageOf(limit, podSets) }));
}

function usageOf({ namespace, entry, scopes }: QuotaLimit, podSets: PodSet[]): number {
  const counted = podSets.filter(
    ({ pod }) =>
      pod.metadata.namespace === namespace && scopes.every((scope) => isInScope(pod, scope)),
  );
  return sumOf(counted, ({ pod, count }) => count * amountIn(pod, entry));
}

function amountIn(pod: RawPod, entry: string): number {
  if (entry === 'pods' || entry === 'count/pods') return 1;
  const amounts = requestsOf(entry.startsWith('limits.') ? withLimitsAsRequests(pod) : pod);
  return amounts[resourceOf(entry)] ?? 0;
}

function resourceOf(entry: string): string {
  return entry.replace(/^(requests|limits)\./, '');
}

/** A container with no limit counts as its request, which is the least that a default could be. */
function withLimitsAsRequests({ metadata, spec = {} }: RawPod): RawPod {
  const raised = <T extends Pick<RawContainer, 'resources'>>(owner: T): T => {
    const { requests, limits } = owner.resources ?? {};
    return { ...owner, resources: { requests: { ...requests, ...limits } } };
  };
  const containers = spec.containers?.map(raised);
  const initContainers = spec.initContainers?.map(raised);
  return { metadata, spec: { ...raised(spec), containers, initContainers } };
}

function isInScope(pod: RawPod, { key, operator, values = [] }: Requirement): boolean {
  const spec: RawPod['spec'] & { activeDeadlineSeconds?: number } = pod.spec ?? {};
  const { cpu, memory } = requestsOf(pod);
  const className = spec.priorityClassName ?? '';
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  switch (key) {
    case 'Terminating':
      return spec.activeDeadlineSeconds !== undefined;
    case 'NotTerminating':
      return spec.activeDeadlineSeconds === undefined;
    case 'BestEffort':
      return !cpu && !memory;
    case 'NotBestEffort':
      return Boolean(cpu) || Boolean(memory);
    case 'CrossNamespacePodAffinity':
      return [podAffinity, podAntiAffinity]
        .flatMap((rules) => [
          ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
          ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(
            ({ podAffinityTerm }) => podAffinityTerm,
          ),
        ])
        .some(
          ({ namespaces = [], namespaceSelector }) => namespaces.length > 0 || namespaceSelector,
        );
    case 'PriorityClass':
      if (operator === 'Exists') return className !== '';
      if (operator === 'DoesNotExist') return className === '';
      return values.includes(className) === (operator === 'In');
    default:
      return false;
  }
}
