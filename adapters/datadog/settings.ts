// The keys of the Cluster Agent's external metrics provider, with its defaults and priorities.
import { UserError } from '../../core/errors.js';
import type { Schedule } from '../../core/external-metrics/entries.js';
import type { QuerySettings } from '../../core/external-metrics/query.js';
import { isRecord } from '../../core/manifests/document.js';
import { SECOND } from '../../core/time.js';
import { baseUrlOf, BASE_URL } from '../http/base-url.js';
import { hostsIn, proxiesOf, proxyUrlOf, type Proxies } from '../http/proxies.js';
import { refuse, textOf, type AgentConfig, type Setting } from './agent-config.js';
import type { Account } from './endpoint.js';
import type { Batching } from './source.js';

/** The settings that Datadog's agent does not have. */
type OwnKeys = 'sources' | 'namespaceLabel' | 'isolateNamespaces';

/** Holds no secret. */
export interface ProviderSettings extends Omit<QuerySettings, OwnKeys>, Schedule, Batching {
  port: number;
  storeName: string;
  followWatermarks: boolean;
  hpaLabelSelector?: string;
  clusterName?: string;
}

const SECTION = 'external_metrics_provider';
const own = (key: string): string => `${SECTION}.${key}`;
const WEEK_SECONDS = 7 * 24 * 3600;
const HONOURED = [
  'enabled',
  'port',
  'wpa_controller',
  'refresh_period',
  'max_age',
  'bucket_size',
  'rollup',
  'chunk_size',
  'max_parallel_queries',
  'endpoint',
  'endpoints',
  'api_key',
  'app_key',
  'use_datadogmetric_crd',
  'enable_datadogmetric_autogen',
  'max_time_window',
  'query_validity_period',
  'hpa_label_selector',
].map(own);
const INERT = {
  [own('local_copy_refresh_rate')]: 'every replica watches the store',
  [own('batch_window')]: 'values are written at once',
  [own('num_workers')]: 'statuses are written side by side',
  [own('split_batches_with_backoff')]: 'a bad query is always isolated',
  [own('config')]: 'the server has flags of its own',
  skip_ssl_validation: 'certificates are always checked',
};

export function isEnabled(config: AgentConfig): boolean {
  return config.boolean(own('enabled'), false);
}

export function providerSettings(config: AgentConfig): ProviderSettings {
  const seconds = (key: string, fallback: number, least = 1): number =>
    config.integer(key, fallback, least, WEEK_SECONDS) * SECOND;
  const text = (key: string, pattern = /^/, expected = ''): string | undefined => {
    const setting = config.get(key);
    return setting && (pattern.test(textOf(setting)) ? textOf(setting) : refuse(setting, expected));
  };
  const aggregator = /^(avg|sum|max|min)$/;
  const name = /^[a-z0-9][-a-z0-9]{0,59}(?<!-)$/;
  return {
    port: config.integer(own('port'), 8443, 0, 65535),
    refreshPeriod: seconds(own('refresh_period'), 30),
    gcPeriod: seconds('hpa_watcher_gc_period', 300),
    maxAge: seconds(own('max_age'), 120),
    bucketSize: seconds(own('bucket_size'), 300),
    rollup: seconds(own('rollup'), 30),
    maxTimeWindow: seconds(own('max_time_window'), 86_400),
    validityPeriod: seconds(own('query_validity_period'), 30, 0),
    chunkSize: config.integer(own('chunk_size'), 35, 1, 35),
    maxParallelQueries: config.integer(own('max_parallel_queries'), 10, 1, 100),
    aggregator: text('external_metrics.aggregator', aggregator, 'avg, sum, max or min') ?? 'avg',
    storeName:
      text('hpa_configmap_name', name, 'up to 60 lower-case letters, digits and -') ??
      'vpsie-autoscaler-metrics',
    followWatermarks: config.boolean(own('wpa_controller'), false),
    plainDatadogNames:
      !config.boolean(own('use_datadogmetric_crd'), false) ||
      config.boolean(own('enable_datadogmetric_autogen'), true),
    hpaLabelSelector: text(own('hpa_label_selector')),
    clusterName: text('cluster_name'),
  };
}

/** Settings that were given and do nothing, each with the reason. */
export function inertSettings(config: AgentConfig): string[] {
  const known = [...HONOURED, ...Object.keys(INERT)];
  return [
    ...Object.entries(INERT).flatMap(([key, why]) => (config.get(key) ? `${key} (${why})` : [])),
    ...config.unknownKeysIn(SECTION, known).map((name) => `${name} (no such setting)`),
  ];
}

/** The primary account, then the redundant ones. Empty when there is no sign of Datadog at all. */
export function accountsOf(config: AgentConfig): Account[] {
  const [apiKey, appKey] = ['api_key', 'app_key'].map((k) => config.get(own(k)) ?? config.get(k));
  const endpoint = config.get(own('endpoint'));
  const redundant = redundantAccounts(config);
  if (!apiKey && !appKey && !endpoint && redundant.length === 0) return [];
  if (!apiKey || !appKey) {
    const missing = [!apiKey && 'api_key', !appKey && 'app_key'].filter((key) => key !== false);
    const variables = missing.map((key) => `DD_${key.toUpperCase()}`).join(' and ');
    throw new UserError(
      `Datadog needs an API key and an application key: set ${variables}, or ${missing.join(' and ')} in --datadog-config.`,
    );
  }
  const given = endpoint ?? config.variable('DATADOG_HOST');
  const url = given ? urlOf(given) : `https://api.${siteOf(config)}`;
  return [{ url, apiKey: keyOf(apiKey), appKey: keyOf(appKey) }, ...redundant];
}

/** As in the agent, DD_PROXY_* comes first, then the standard proxy variables, then the file. */
export function datadogProxies(config: AgentConfig): Proxies {
  const usual = proxiesOf(config.env);
  const proxy = (key: 'http' | 'https'): string | undefined => {
    const setting = config.get(`proxy.${key}`);
    const isOverridden = usual[key] && setting === config.fileKey(`proxy.${key}`);
    return setting && !isOverridden ? proxyUrlOf(textOf(setting), setting.origin()) : usual[key];
  };
  const noProxy = [config.get('proxy.no_proxy')?.value].flat().join(' ');
  return {
    http: proxy('http'),
    https: proxy('https'),
    noProxy: [...(usual.noProxy ?? []), ...hostsIn(noProxy)],
  };
}

function redundantAccounts(config: AgentConfig): Account[] {
  const variable = config.variable('DD_EXTERNAL_METRICS_PROVIDER_ENDPOINTS');
  if (variable) refuse(variable, 'given in --datadog-config, not as a variable');
  const list = config.fileKey(own('endpoints'));
  if (!list) return [];
  if (!Array.isArray(list.value) || list.value.length === 0) {
    refuse(list, 'a list of at least one {url, api_key, app_key}, or left out');
  }
  return list.value.map((item: unknown, index) => {
    const field = (name: string): Setting => {
      const value = isRecord(item) ? item[name] : undefined;
      const setting = { value, origin: () => `${list.origin()}[${index}].${name}` };
      return value ? setting : refuse(setting, 'set: an endpoint inherits nothing');
    };
    return {
      url: urlOf(field('url')),
      apiKey: keyOf(field('api_key')),
      appKey: keyOf(field('app_key')),
    };
  });
}

function siteOf(config: AgentConfig): string {
  const site = config.get('site');
  if (!site) return 'datadoghq.com';
  const valid = /^([a-z0-9-]+\.)+[a-z]+$/i.test(textOf(site));
  return valid ? textOf(site).toLowerCase() : refuse(site, 'a site such as datadoghq.eu');
}

function urlOf(setting: Setting): string {
  return baseUrlOf(textOf(setting)) ?? refuse(setting, BASE_URL);
}

/** YAML reads a bare key of digits as a number, and loses some of them. */
function keyOf(setting: Setting): string {
  const key = typeof setting.value === 'string' ? textOf(setting) : '';
  if (key.startsWith('ENC[')) refuse(setting, 'the key itself: there is no secret backend here');
  return /^[!-~]+$/.test(key)
    ? key
    : refuse(setting, 'one key and nothing else, in quotes in YAML');
}
