import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { findPrograms } from '../../programs/find.js';
import { LOOPBACK, reservePort } from '../../programs/ports.js';
import { supervise, untilReady } from '../../programs/process.js';

interface PrometheusOptions {
  /** Each is `host:port`, and is scraped at /metrics. */
  targets: string[];
  job?: string;
  /** Between scrapes, and between evaluations of the rules. */
  interval?: string;
  /** Absolute paths. */
  ruleFiles?: string[];
  /** The content of a `--web.config.file`: `basic_auth_users`, `tls_server_config`. */
  webConfig?: Record<string, unknown>;
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;

/** A real Prometheus on loopback. It takes up its targets some five seconds after it starts. */
export async function startPrometheus(options: PrometheusOptions) {
  const { prometheus: command } = await findPrograms(['prometheus']);
  const folder = await mkdtemp(join(tmpdir(), 'vpsie-prometheus-'));
  const address = `${LOOPBACK}:${await reservePort()}`;
  await writeFile(join(folder, 'prometheus.yaml'), stringify(configOf(options)));
  await writeFile(join(folder, 'web.yaml'), stringify(options.webConfig ?? {}));

  const child = supervise({
    command,
    args: [
      `--config.file=${join(folder, 'prometheus.yaml')}`,
      `--web.config.file=${join(folder, 'web.yaml')}`,
      `--web.listen-address=${address}`,
      `--storage.tsdb.path=${join(folder, 'data')}`,
    ],
  });
  const stop = async () => {
    await child.stop(0);
    await rm(folder, { recursive: true, force: true });
  };
  try {
    await untilReady(child, () => child.logs().includes('ready to receive web requests'));
  } catch (error) {
    await stop();
    throw error;
  }

  const url = `${options.webConfig?.tls_server_config ? 'https' : 'http'}://${address}`;
  /** Asks the HTTP API, with neither credentials nor a CA of its own. */
  const api = async (path: string, parameters: Record<string, string> = {}) => {
    const response = await fetch(`${url}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { status, data, error } = await response.json();
    if (status !== 'success') throw new Error(`${JSON.stringify(parameters)}: ${error}`);
    return data;
  };
  const query = async (expression: string) => {
    const { result } = await api('query', { query: expression });
    return result.map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }));
  };
  return { url, api, query, stop, logs: () => child.logs() };
}

function configOf({
  targets,
  job = 'test',
  interval = '500ms',
  ruleFiles = [],
}: PrometheusOptions) {
  return {
    global: { scrape_interval: interval, evaluation_interval: interval },
    rule_files: ruleFiles,
    scrape_configs: [{ job_name: job, static_configs: [{ targets }] }],
  };
}
