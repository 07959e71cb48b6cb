import { AgentConfig } from '../../adapters/datadog/agent-config.js';
import { DatadogEndpoint, type EndpointOptions } from '../../adapters/datadog/endpoint.js';
import { FallbackApi } from '../../adapters/datadog/fallback.js';
import { accountsOf, datadogProxies } from '../../adapters/datadog/settings.js';
import { DatadogSource } from '../../adapters/datadog/source.js';
import type { SourceOptions } from '../../adapters/external-metrics/exchange.js';
import type { MetricSource } from '../../adapters/external-metrics/source.js';
import { proxiesOf } from '../../adapters/http/proxies.js';
import { PrometheusSource } from '../../adapters/prometheus/source.js';
import type { SourceName } from '../../core/external-metrics/query.js';
import type { WorkerContext } from '../feature.js';
import type { ExternalMetricOptions } from './options.js';

type Telemetry = Pick<WorkerContext, 'log' | 'metrics'>;

export function createSources(settings: ExternalMetricOptions, on: Telemetry): MetricSource[] {
  const { sources, prometheus, maxParallelQueries } = settings;
  const options = {
    maxParallelQueries,
    proxies: proxiesOf(),
    onRequest: observer('Prometheus', on),
  };
  return [
    ...(sources.includes('Datadog') ? [createDatadog(settings, on)] : []),
    ...(prometheus ? [new PrometheusSource(prometheus, options)] : []),
  ];
}

function createDatadog(settings: ExternalMetricOptions, on: Telemetry): MetricSource {
  const config = new AgentConfig(process.env, settings.datadogConfig);
  const accounts = accountsOf(config);
  const options: EndpointOptions = {
    proxies: datadogProxies(config),
    onRequest: observer('Datadog', on),
    onRateLimit: (endpoint, left) => on.metrics.datadogRateLimitRemaining.set({ endpoint }, left),
  };
  const endpoints = accounts.map((account) => new DatadogEndpoint(account, options));
  const [primary, ...redundant] = endpoints;
  if (primary && redundant.length === 0) return new DatadogSource(primary, settings);
  const fallback = new FallbackApi(endpoints, {
    shortestInterval: settings.refreshPeriod,
    onFailure: (index, message) =>
      on.log.warn({ endpoint: accounts[index]?.url }, `A Datadog endpoint failed: ${message}`),
  });
  return new DatadogSource(fallback, settings);
}

function observer(source: SourceName, { metrics }: Telemetry): SourceOptions['onRequest'] {
  return ({ endpoint, status, seconds }) => {
    metrics.metricSourceRequestsTotal.inc({ source, endpoint, status });
    metrics.metricSourceRequestDurationSeconds.observe({ source }, seconds);
  };
}
