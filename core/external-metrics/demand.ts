// Which metrics the cluster wants, and the query that each stands for.
import { ensure } from '../collections.js';
import { UserError } from '../errors.js';
import type { QueryResource } from '../api/metric-queries.js';
import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { parseDuration } from '../time.js';
import { checkDatadogQuery, datadogQuery, TAG_VALUE } from './datadog-query.js';
import { scopeForDatadog, scopeForPrometheus } from './namespaces.js';
import { promql } from './promql.js';
import type { Failure, Query, QuerySettings, SourceName } from './query.js';
import { identityOf, quote, type MetricRequest } from './request.js';

export const ALWAYS_ACTIVE = 'external-metrics.datadoghq.com/always-active';

/** An HPA or a WatermarkPodAutoscaler, cut down to its external metrics. */
export interface Owner extends KubeObject {
  /** `largest` is the largest value that this owner reads correctly. */
  requests: (MetricRequest & { largest?: number })[];
}

export interface Want {
  request: MetricRequest;
  owners: KubeObject[];
  query: Query | Failure;
  /** Set when the query comes from a DatadogMetric or a PrometheusMetric. */
  reference?: string;
}

export interface Rules extends QuerySettings {
  /** The values that `%%name%%` in a query can stand for. */
  templates: ReadonlyMap<string, string>;
}

type Resources = Map<string, QueryResource>;

const REFERENCE = /^(datadog|prometheus)metric@(.*)$/s;
const PROMETHEUS_PREFIX = /^prometheus@/i;

/** The wanted metrics, keyed by the identity of their request. */
export function demandOf(
  owners: Owner[],
  resources: QueryResource[],
  rules: Rules,
): Map<string, Want> {
  const byName: Resources = new Map(resources.map((each) => [referenceTo(each), each]));
  const wants = new Map<string, Want>();
  for (const owner of [...owners, ...resources.flatMap(selfOwned)]) {
    for (const request of owner.requests) {
      const want = ensure(wants, identityOf(request), () => wantOf(request, byName, rules));
      if (!want.owners.includes(owner)) want.owners.push(owner);
      if (want.request.name !== request.name && !REFERENCE.test(request.name.toLowerCase())) {
        want.query = { error: 'Another metric in this namespace has the same name but for case' };
      }
      const { largest = Infinity } = request;
      if ('text' in want.query && largest < (want.query.largest?.value ?? Infinity)) {
        want.query.largest = { value: largest, hpa: owner.metadata.name };
      }
    }
  }
  return wants;
}

/** The name by which an autoscaler asks for it. */
export function referenceTo({ kind, metadata }: QueryResource): string {
  return `${kind.toLowerCase()}@${metadata.namespace}:${metadata.name}`;
}

export function sourceOf({ kind }: QueryResource): SourceName {
  return kind === 'DatadogMetric' ? 'Datadog' : 'Prometheus';
}

/** A query resource that is always active counts as an owner of its own metric. */
function selfOwned(resource: QueryResource): Owner[] {
  const { apiVersion, kind, metadata } = resource;
  if (metadata.annotations?.[ALWAYS_ACTIVE] !== 'true') return [];
  const requests = [{ namespace: metadata.namespace, name: referenceTo(resource) }];
  return [{ apiVersion, kind, metadata, requests }];
}

function wantOf(request: MetricRequest, resources: Resources, rules: Rules): Want {
  const named = resources.get(request.name.toLowerCase());
  const resource = mayRead(request, named?.metadata.namespace, rules) ? named : undefined;
  const query = resource ? queryOf(resource, rules) : attempt(() => queryByName(request, rules));
  return { request, owners: [], query, reference: resource && referenceTo(resource) };
}

function mayRead(request: MetricRequest, namespace: string | undefined, rules: Rules): boolean {
  return !rules.isolateNamespaces || namespace === request.namespace;
}

function queryByName(request: MetricRequest, rules: Rules): Query {
  const [, kind, target = ''] = REFERENCE.exec(request.name.toLowerCase()) ?? [];
  if (kind) {
    const source = kind === 'datadog' ? 'Datadog' : 'Prometheus';
    requireSource(source, rules);
    const [, namespace, name] = /^([a-z0-9-]+):([a-z0-9.-]+)$/.exec(target) ?? [];
    if (!name) throw new UserError(`Write the name as ${kind}metric@<namespace>:<name>`);
    if (!mayRead(request, namespace, rules)) {
      throw new UserError(
        `This installation keeps namespaces apart: refer to a ${source}Metric in ${request.namespace}`,
      );
    }
    throw new UserError(`There is no ${source}Metric ${keyOf({ namespace, name })}`);
  }
  if (PROMETHEUS_PREFIX.test(request.name) || !rules.sources.includes('Datadog')) {
    const name = request.name.replace(PROMETHEUS_PREFIX, '');
    const { request: scoped, ifNoData } = scopeForPrometheus({ ...request, name }, rules);
    return { ...forPrometheus(promql(scoped, rules.maxAge), rules), ifNoData };
  }
  if (!rules.plainDatadogNames) {
    throw new UserError('enable_datadogmetric_autogen is false: refer to a DatadogMetric');
  }
  const { request: scoped, ifNoData } = scopeForDatadog(request, rules);
  return { ...forDatadog(datadogQuery(scoped, rules), {}, rules), ifNoData };
}

export function queryOf(resource: QueryResource, rules: Rules): Query | Failure {
  const { spec } = resource;
  return attempt(() => {
    const text = fillTemplates(spec.query ?? '', rules.templates).trim();
    return sourceOf(resource) === 'Datadog'
      ? forDatadog(text, spec, rules)
      : forPrometheus(text, rules);
  });
}

function forDatadog(text: string, spec: QueryResource['spec'], rules: Rules): Query {
  requireSource('Datadog', rules);
  checkDatadogQuery(text);
  // The newest point is skipped, so the one that is used can be nearly three rollups old.
  const maxAge = durationOf('maxAge', spec.maxAge) || Math.max(rules.maxAge, 3 * rules.rollup);
  const asked = durationOf('timeWindow', spec.timeWindow) || maxAge;
  const window = Math.min(Math.max(asked, rules.bucketSize, rules.maxAge), rules.maxTimeWindow);
  return { source: 'Datadog', text, window, maxAge };
}

function forPrometheus(text: string, rules: Rules): Query {
  requireSource('Prometheus', rules);
  if (text === '') throw new UserError('The query is empty');
  return { source: 'Prometheus', text, window: 0, maxAge: rules.maxAge };
}

/** Datadog's own CRD, which may be the one installed, takes any text here. */
function durationOf(field: string, text = '0'): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new UserError(`spec.${field} must be a duration such as 90s`);
  return ms;
}

function requireSource(source: SourceName, { sources }: Rules): void {
  if (sources.includes(source)) return;
  const missing = source === 'Datadog' ? 'Datadog keys' : '--prometheus-url';
  throw new UserError(`The autoscaler was started with no ${missing}`);
}

function fillTemplates(text: string, templates: Rules['templates']): string {
  return text.replace(/%%(\w+)%%/g, (template, name: string) => {
    const value = templates.get(name);
    if (value && TAG_VALUE.test(value)) return value;
    const cause = value ? 'holds more than letters, digits and _./:-' : whyUnset(name);
    throw new UserError(`${quote(template)} ${cause}`);
  });
}

/** Says the same whether or not the variable exists, so that a query cannot probe for it. */
function whyUnset(name: string): string {
  if (name === 'tag_kube_cluster_name') return 'needs DD_CLUSTER_NAME';
  return name.startsWith('env_') ? 'is not listed in --query-env' : 'is not a known template';
}

function attempt(build: () => Query): Query | Failure {
  try {
    return build();
  } catch (error) {
    if (error instanceof UserError) return { error: error.message };
    throw error;
  }
}
