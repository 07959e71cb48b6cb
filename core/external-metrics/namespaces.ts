// Which namespaces' series a plain metric name covers.
import type { QuerySettings } from './query.js';
import { requirementsOf, type MetricRequest } from './request.js';

type Settings = Pick<QuerySettings, 'namespaceLabel' | 'isolateNamespaces'>;

interface Scoped {
  request: MetricRequest;
  ifNoData?: string;
}

/** The tag that Datadog's agent gives to whatever it collects from a pod. */
const DATADOG_TAG = 'kube_namespace';
const ISOLATED = 'This installation keeps namespaces apart';

/** As in prometheus-adapter, the autoscaler's own namespace, unless its selector names others. */
export function scopeForPrometheus(request: MetricRequest, settings: Settings): Scoped {
  const { namespaceLabel: key, isolateNamespaces } = settings;
  const namesOthers = requirementsOf(request.selector).some((each) => each.key === key);
  if (namesOthers && !isolateNamespaces) return { request };
  const advice = isolateNamespaces ? ISOLATED : `For others, name ${key} in the selector`;
  return {
    // To Prometheus, a label that a series lacks is empty.
    request: narrowed(request, key, [request.namespace, '']),
    ifNoData: `Only series whose ${key} is ${request.namespace} or unset count. ${advice}`,
  };
}

/** As in Datadog's Cluster Agent, every namespace, unless they are kept apart. */
export function scopeForDatadog(request: MetricRequest, { isolateNamespaces }: Settings): Scoped {
  if (!isolateNamespaces) return { request };
  return {
    request: narrowed(request, DATADOG_TAG, [request.namespace]),
    ifNoData: `Only series tagged ${DATADOG_TAG}:${request.namespace} count. ${ISOLATED}`,
  };
}

function narrowed(request: MetricRequest, key: string, values: string[]): MetricRequest {
  const { selector } = request;
  const matchExpressions = [...(selector?.matchExpressions ?? []), { key, operator: 'In', values }];
  return { ...request, selector: { ...selector, matchExpressions } };
}
