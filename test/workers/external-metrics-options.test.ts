// Nothing here sends a request.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { AgentConfig } from '../../adapters/datadog/agent-config.js';
import { accountsOf } from '../../adapters/datadog/settings.js';
import { externalMetricOptions } from '../../workers/external-metrics/options.js';
import { addWorkerFlags } from '../../workers/options.js';

const folder = mkdtempSync(join(tmpdir(), 'vpsie-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));

const KEYS = { DD_API_KEY: 'general-api', DD_APP_KEY: 'general-app' };
const OWN = 'DD_EXTERNAL_METRICS_PROVIDER';

function fileOf(content) {
  writeFileSync(join(folder, 'datadog.yaml'), content);
  return join(folder, 'datadog.yaml');
}

function parse(line, env = {}, yaml?) {
  const file = yaml === undefined ? [] : ['--datadog-config', fileOf(yaml)];
  const args = [...line.split(' ').filter(Boolean), ...file];
  return externalMetricOptions(addWorkerFlags(new Command()).parse(args, { from: 'user' }), env);
}
const on = (env = {}, yaml?) => parse('--external-metrics', { ...KEYS, ...env }, yaml);
const accounts = (env, yaml = '') => accountsOf(new AgentConfig(env, fileOf(yaml)));

test('the feature is off unless the flag or the agent turns it on, and the flag wins', () => {
  const enabled = { ...KEYS, [`${OWN}_ENABLED`]: 'true' };
  expect(parse('', { ...KEYS, [`${OWN}_MAX_AGE`]: 'nonsense' })).toBeUndefined();
  expect(parse('', enabled)).toBeDefined();
  expect(parse('', KEYS, 'external_metrics_provider: {enabled: yes}')).toBeDefined();
  expect(parse('--external-metrics=false', enabled)).toBeUndefined();
});

test("the defaults are the agent's, and the options hold no key", () => {
  expect(on()).toMatchObject({
    sources: ['Datadog'],
    datadogUrls: ['https://api.datadoghq.com'],
    port: 8443,
    refreshPeriod: 30_000,
    gcPeriod: 300_000,
    maxAge: 120_000,
    bucketSize: 300_000,
    rollup: 30_000,
    validityPeriod: 30_000,
    maxTimeWindow: 86_400_000,
    aggregator: 'avg',
    chunkSize: 35,
    maxParallelQueries: 10,
    followWatermarks: false,
    plainDatadogNames: true,
    inertSettings: [],
  });
  expect(JSON.stringify(on())).not.toContain('general-');
});

test('a variable overrides the file, whose keys may be nested, dotted, quoted or in capitals', () => {
  const yaml = [
    'logs_enabled: true',
    'external_metrics_provider: {max_age: 900, Rollup: "60", wpa_controller: true, port: }',
    'external_metrics.aggregator: sum',
    'hpa_configmap_name: values',
  ].join('\r\n');
  const options = on({ [`${OWN}_MAX_AGE`]: '600' }, Buffer.from(`\uFEFF${yaml}`, 'utf16le'));
  expect(options).toMatchObject({ maxAge: 600_000, rollup: 60_000, aggregator: 'sum', port: 8443 });
  expect(options).toMatchObject({ followWatermarks: true, storeName: 'values' });
  expect(parse('--external-metrics --watermark', KEYS).followWatermarks).toBe(true);
});

test("each of the provider's own keys comes before the general one, and is trimmed", () => {
  expect(accounts(KEYS, 'external_metrics_provider: {api_key: " own\\n", app_key: " "}')).toEqual([
    { url: 'https://api.datadoghq.com', apiKey: 'own', appKey: 'general-app' },
  ]);
});

test('the endpoint comes before DATADOG_HOST, and that before the site', () => {
  const site = { ...KEYS, DD_SITE: 'datadoghq.eu' };
  const host = { ...site, DATADOG_HOST: 'https://host.test/' };
  expect(accounts(site)[0].url).toBe('https://api.datadoghq.eu');
  expect(accounts(host)[0].url).toBe('https://host.test');
  expect(accounts(host, 'external_metrics_provider.endpoint: https://own.test')[0].url).toBe(
    'https://own.test',
  );
});

test('redundant endpoints follow the primary, with keys of their own', () => {
  const yaml =
    'external_metrics_provider.endpoints: [{url: "https://b.test", api_key: a, app_key: b}]';
  expect(accounts(KEYS, yaml).slice(1)).toEqual([
    { url: 'https://b.test', apiKey: 'a', appKey: 'b' },
  ]);
});

test('settings that do nothing are named', () => {
  const yaml = 'external_metrics_provider: {batch_window: 5, max_aeg: 5}';
  expect(on({ [`${OWN}_ROLUP`]: '5' }, yaml).inertSettings).toEqual([
    'external_metrics_provider.batch_window (values are written at once)',
    'external_metrics_provider.max_aeg (no such setting)',
    `${OWN}_ROLUP (no such setting)`,
  ]);
});

test.each([
  [{ DD_API_KEY: '', DD_APP_KEY: '' }, '', /need a source: set DD_API_KEY and DD_APP_KEY/],
  [{ DD_APP_KEY: ' ' }, '', /set DD_APP_KEY, or app_key in --datadog-config/],
  [{ DD_API_KEY: 'two words' }, '', /^DD_API_KEY must be one key and nothing else/],
  [{ DD_API_KEY: 'ENC[handle]' }, '', /no secret backend/],
  [{ DD_API_KEY: '' }, 'api_key: 0123', /yaml:1: api_key must be one key .* in quotes/],
  [{ DD_SITE: 'https://datadoghq.eu' }, '', /DD_SITE must be a site such as/],
  [{ DATADOG_HOST: 'https://me:hunter2@host.test' }, '', /^DATADOG_HOST must be an http[^2]*$/],
  [{ [`${OWN}_REFRESH_PERIOD`]: '0' }, '', /REFRESH_PERIOD must be a whole number from 1/],
  [{ [`${OWN}_CHUNK_SIZE`]: '36' }, '', /from 1 to 35/],
  [{ [`${OWN}_ENDPOINTS`]: '[]' }, '', /must be given in --datadog-config/],
  [{ DD_EXTERNAL_METRICS_AGGREGATOR: 'avg:x{*},sum' }, '', /avg, sum, max or min/],
  [{}, '\nhpa_watcher_gc_period: 5m', /yaml:2: hpa_watcher_gc_period must be a whole number/],
  [{}, 'external_metrics_provider: {endpoints: []}', /endpoints must be a list of at least one/],
  [
    {},
    'external_metrics_provider.endpoints: [{url: "http://b.test"}]',
    /\[0\].api_key must be set/,
  ],
  [{}, 'site: a.test\nSITE: b.test', /site is given twice/],
  [{}, 'site: a.test\n---\nsite: b.test', /one document/],
  [{}, 'apiVersion: v1\nkind: ConfigMap', /expected the keys of datadog.yaml/],
])('start-up stops for %j %j', (env, yaml, message) =>
  expect(() => on(env, yaml)).toThrow(message),
);

test('Prometheus needs no Datadog keys', () => {
  expect(parse('--external-metrics --prometheus-url=http://prometheus.test/p/')).toMatchObject({
    sources: ['Prometheus'],
    prometheus: { url: 'http://prometheus.test/p' },
  });
});

test.each([
  ['--prometheus-username=me', /need --prometheus-url/],
  ['--prometheus-url=prometheus:9090', /must be an http/],
  ['--prometheus-url=http://p.test --prometheus-username=me', /go together/],
  ['--prometheus-url=https://p.test --prometheus-tls-key=k', /go together/],
  ['--prometheus-url=http://p.test --prometheus-tls-ca=ca', /need an https/],
  [`--prometheus-url=http://p.test --prometheus-bearer-token-file=${folder}/none`, /Cannot read/],
  ['--query-env=REGION,UNSET', /names UNSET, which is not set/],
  ['--query-env=DD_API_KEY', /looks like a secret/],
  ['--query-env=GITHUB_TOKEN', /looks like a secret/],
  ['--query-env=COPY', /names COPY, which looks like a secret/],
])('start-up stops for %s', (flags, message) => {
  const env = { ...KEYS, REGION: 'eu', GITHUB_TOKEN: 't', COPY: `is-${KEYS.DD_APP_KEY}` };
  expect(() => parse(`--external-metrics ${flags}`, env)).toThrow(message);
});

test('a source without the feature is a mistake', () => {
  expect(() => parse('--prometheus-url=http://p.test')).toThrow(/need --external-metrics/);
});
