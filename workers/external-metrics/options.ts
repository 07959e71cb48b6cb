import type { Command } from 'commander';
import { AgentConfig } from '../../adapters/datadog/agent-config.js';
import { accountsOf, inertSettings, isEnabled } from '../../adapters/datadog/settings.js';
import { providerSettings, type ProviderSettings } from '../../adapters/datadog/settings.js';
import { BASE_URL, baseUrlOf } from '../../adapters/http/base-url.js';
import { loadCredentials, type PrometheusSettings } from '../../adapters/prometheus/credentials.js';
import { UserError } from '../../core/errors.js';
import type { SourceName } from '../../core/external-metrics/query.js';
import { textOf } from '../flag-values.js';

/** Holds no secret, so that it can be logged whole. */
export interface ExternalMetricOptions extends ProviderSettings {
  sources: SourceName[];
  namespaceLabel: string;
  isolateNamespaces: boolean;
  storeNamespace: string;
  datadogConfig?: string;
  datadogUrls: string[];
  prometheus?: PrometheusSettings;
  queryEnv: string[];
  inertSettings: string[];
}

interface Flags {
  externalMetrics: boolean;
  externalMetricsNamespace: string;
  externalMetricsIsolateNamespaces: boolean;
  prometheusNamespaceLabel: string;
  watermark: boolean;
  queryEnv?: string[];
}

const SECRET_NAME = /(^|_)(\w*KEYS?|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)/i;

/** Undefined when the feature is off. Finds every mistake that needs no network. */
export function externalMetricOptions(
  command: Command,
  env = process.env,
): ExternalMetricOptions | undefined {
  const flags = command.opts<Flags>();
  const given = command.getOptionValueSource('externalMetrics') === 'cli';
  if (given && !flags.externalMetrics) return undefined;
  const datadogConfig = textOf(command, 'datadogConfig');
  const config = new AgentConfig(env, datadogConfig);
  const prometheus = prometheusSettings(command);
  if (!given && !isEnabled(config)) {
    if (!datadogConfig && !prometheus) return undefined;
    refuse('--datadog-config and --prometheus-url need --external-metrics');
  }

  const accounts = accountsOf(config);
  if (accounts.length === 0 && !prometheus) {
    refuse(
      'External metrics need a source: set DD_API_KEY and DD_APP_KEY (or api_key and app_key in ' +
        '--datadog-config), or pass --prometheus-url',
    );
  }
  const queryEnv = flags.queryEnv ?? [];
  const secrets = [
    ...accounts.flatMap(({ apiKey, appKey }) => [apiKey, appKey]),
    ...(prometheus ? loadCredentials(prometheus).secrets : []),
  ];
  for (const name of queryEnv) checkTemplateVariable(name, env[name], secrets);

  const settings = providerSettings(config);
  return {
    ...settings,
    sources: [
      ...(accounts.length > 0 ? (['Datadog'] as const) : []),
      ...(prometheus ? (['Prometheus'] as const) : []),
    ],
    followWatermarks: settings.followWatermarks || flags.watermark,
    namespaceLabel: flags.prometheusNamespaceLabel,
    isolateNamespaces: flags.externalMetricsIsolateNamespaces,
    storeNamespace: flags.externalMetricsNamespace,
    datadogUrls: accounts.map(({ url }) => url),
    inertSettings: inertSettings(config),
    datadogConfig,
    prometheus,
    queryEnv,
  };
}

/** Whoever may write a query can read the variable back, through the error in its status. */
function checkTemplateVariable(name: string, value: string | undefined, secrets: string[]): void {
  if (!value) refuse(`--query-env names ${name}, which is not set`);
  if (SECRET_NAME.test(name) || secrets.some((secret) => value.includes(secret))) {
    refuse(`--query-env names ${name}, which looks like a secret: queries can show it`);
  }
}

function prometheusSettings(command: Command): PrometheusSettings | undefined {
  const text = (key: string): string | undefined => textOf(command, `prometheus${key}`);
  const auth = {
    bearerTokenFile: text('BearerTokenFile'),
    username: text('Username'),
    passwordFile: text('PasswordFile'),
    headersDir: text('HeadersDir'),
  };
  const tls = {
    caFile: text('TlsCa'),
    certFile: text('TlsCert'),
    keyFile: text('TlsKey'),
    serverName: text('TlsServerName'),
  };
  const address = text('Url');
  if (!address && !Object.values({ ...auth, ...tls }).some(Boolean)) return undefined;

  if (!address) refuse('The --prometheus-* flags need --prometheus-url');
  const url = baseUrlOf(address) ?? refuse(`--prometheus-url must be ${BASE_URL}`);
  if (!auth.username !== !auth.passwordFile) {
    refuse('--prometheus-username and --prometheus-password-file go together: pass both');
  }
  if (auth.username && auth.bearerTokenFile) {
    refuse('Pass --prometheus-bearer-token-file or --prometheus-username, not both');
  }
  if (!tls.certFile !== !tls.keyFile) {
    refuse('--prometheus-tls-cert and --prometheus-tls-key go together: pass both');
  }
  if (url.startsWith('http:') && Object.values(tls).some(Boolean)) {
    refuse('The --prometheus-tls-* flags need an https:// address');
  }
  return { url, ...auth, ...tls };
}

function refuse(message: string): never {
  throw new UserError(`${message}.`);
}
