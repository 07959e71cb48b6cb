// The paths and documents of external.metrics.k8s.io/v1beta1.
import { messageOf } from '../../core/errors.js';
import type { MetricRequest } from '../../core/external-metrics/request.js';
import { faultOf } from '../../core/external-metrics/values.js';
import { parseSelector } from '../../core/scheduling/selector-text.js';
import { toTimestamp } from '../../core/time.js';
import type { Action } from './authorizer.js';
import { MetricError, type MetricReader } from './reader.js';

const GROUP = 'external.metrics.k8s.io';
const VERSION = 'v1beta1';
const KIND = 'ExternalMetricValueList';
const GROUP_VERSION = `${GROUP}/${VERSION}`;
export const API_SERVICE_NAME = `${VERSION}.${GROUP}`;

const METRIC_PATH = /^\/apis\/external\.metrics\.k8s\.io\/v1beta1\/namespaces\/([^/]+)\/([^/]+)$/;

const VERSIONS = [{ groupVersion: GROUP_VERSION, version: VERSION }];
const API_GROUP = { name: GROUP, versions: VERSIONS, preferredVersion: VERSIONS[0] };
const DISCOVERY: Record<string, object> = {
  '/apis': { kind: 'APIGroupList', apiVersion: 'v1', groups: [API_GROUP] },
  [`/apis/${GROUP}`]: { kind: 'APIGroup', apiVersion: 'v1', ...API_GROUP },
  [`/apis/${GROUP_VERSION}`]: {
    kind: 'APIResourceList',
    apiVersion: 'v1',
    groupVersion: GROUP_VERSION,
    // This is a placeholder. An empty list breaks clients, and the real list changes all the time.
    resources: [
      { name: 'externalmetrics', singularName: '', namespaced: true, kind: KIND, verbs: ['get'] },
    ],
  },
};

const FAILURE_STATUS = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure' };
const REASONS = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  406: 'NotAcceptable',
  500: 'InternalError',
  503: 'ServiceUnavailable',
};

interface Route {
  /** What the caller must be allowed to do, if anything. */
  action?: Action;
  answer(): object | Promise<object>;
}

export function routeOf(target: string, accept: string, read: MetricReader): Route {
  const [rawPath = '', ...rest] = target.split('?');
  const path = rawPath.replace(/(?<=.)\/$/, '');
  const [, namespace, name] = METRIC_PATH.exec(path) ?? [];
  if (!namespace || !name) return discoveryRoute(path, accept);
  const query = new URLSearchParams(rest.join('?'));
  if (/^(1|true)$/.test(query.get('watch') ?? '')) {
    throw new MetricError(405, 'Metrics cannot be watched');
  }
  const selector = selectorOf(query.get('labelSelector') ?? '');
  return metricRoute({ namespace: decoded(namespace), name: decoded(name), selector }, read);
}

export function failure(code: keyof typeof REASONS, message: string): object {
  return { ...FAILURE_STATUS, reason: REASONS[code], message, code };
}

function discoveryRoute(path: string, accept: string): Route {
  const document = path.startsWith('/') ? DISCOVERY[path] : undefined;
  if (!document) throw new MetricError(404, 'The server could not find the requested resource');
  if (path === '/apis' && accept.includes('APIGroupDiscoveryList')) {
    // The aggregator then reads the version's own document.
    throw new MetricError(406, 'Aggregated discovery is not served');
  }
  // These hold no secret, and the aggregator asks for them as a user that has no rights.
  return { answer: () => document };
}

function metricRoute(request: MetricRequest, read: MetricReader): Route {
  const { namespace, name } = request;
  return {
    action: { namespace, verb: 'list', group: GROUP, version: VERSION, resource: name },
    async answer() {
      const { value, at } = await read(request);
      const fault = faultOf(value);
      if (fault) throw new MetricError(503, fault);
      const item = {
        metricName: name,
        metricLabels: null,
        timestamp: toTimestamp(at),
        value: quantityOf(value),
      };
      return { kind: KIND, apiVersion: GROUP_VERSION, metadata: {}, items: [item] };
    },
  };
}

/** Removes floating-point error, as in 0.1 + 0.2, because clients round up to thousandths. */
function quantityOf(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

function selectorOf(text: string): MetricRequest['selector'] {
  try {
    return parseSelector(text);
  } catch (error) {
    throw new MetricError(400, messageOf(error));
  }
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new MetricError(400, 'The path is not properly percent-encoded');
  }
}
