// HPAs on external metrics, and what the cluster's API serves for them.
import { DEPLOYMENTS, until, type Stage } from './stage.js';

export const HPAS = '/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers';
export const QUERIES = {
  DatadogMetric: '/apis/datadoghq.com/v1alpha1/namespaces/default/datadogmetrics',
  PrometheusMetric: '/apis/autoscaler.vpsie.com/v1alpha1/namespaces/default/prometheusmetrics',
};
const API = '/apis/external.metrics.k8s.io/v1beta1/namespaces';
const AT_ONCE = {
  stabilizationWindowSeconds: 0,
  policies: [{ type: 'Pods', value: 20, periodSeconds: 1 }],
};

export function metricsOn(stage: Stage) {
  /** The value, or the error. */
  const read = (metric, labelSelector = '', namespace = 'default') =>
    stage.api.get(`${API}/${namespace}/${metric}?${new URLSearchParams({ labelSelector })}`).then(
      ({ items }) => items.map(({ value }) => value).join(' '),
      (error) => error.message.replace(/^GET \S+ /, ''),
    );
  const replicas = async (name) => (await stage.api.get(`${DEPLOYMENTS}/${name}`)).spec.replicas;

  /** One pod for every 10 of the metric. Without a Deployment of its name, it only asks. */
  const autoscale = (name, ...metrics) =>
    stage.api.apply({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name },
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
        maxReplicas: 20,
        behavior: { scaleUp: AT_ONCE, scaleDown: AT_ONCE },
        metrics: metrics.map((metric) => ({
          type: 'External',
          external: {
            metric: typeof metric === 'string' ? { name: metric } : metric,
            target: { type: 'AverageValue', averageValue: '10' },
          },
        })),
      },
    });

  return {
    read,
    replicas,
    autoscale,
    define: (kind, name, query, annotations = {}) =>
      stage.api.create(QUERIES[kind], {
        apiVersion: QUERIES[kind].split('/').slice(2, 4).join('/'),
        kind,
        metadata: { name, annotations },
        spec: { query },
      }),
    untilServed: (metric, value) =>
      until(`${metric} to be ${value}`, async () => (await read(metric)) === String(value)),
    untilReplicas: (name, count) =>
      until(`${count} replicas of ${name}`, async () => (await replicas(name)) === count),
    /** The status, with each condition by its type, once it matches. */
    untilStatus: (kind, name, matches) =>
      until(`the status of ${name}`, async () => {
        const { status } = await stage.api.get(`${QUERIES[kind]}/${name}`);
        const byType = status?.conditions.map((condition) => [condition.type, condition]);
        const view = status && { ...status, ...Object.fromEntries(byType) };
        return view && matches(view) && view;
      }),
    async clear() {
      for (const collection of [HPAS, ...Object.values(QUERIES)])
        await stage.api.delete(collection);
    },
  };
}
