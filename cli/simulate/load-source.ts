// Where `simulate` gets its load: a CSV file, or Prometheus.
import type { Command } from 'commander';
import { parseTable } from '../../adapters/files/csv.js';
import { nameOf, readText } from '../../adapters/files/read.js';
import { BASE_URL, baseUrlOf } from '../../adapters/http/base-url.js';
import { proxiesOf } from '../../adapters/http/proxies.js';
import { readReplicaHistory } from '../../adapters/prometheus/replicas.js';
import { UserError } from '../../core/errors.js';
import { DAY, MAX_DAYS, type Load } from '../../core/load/load.js';
import { fromPodTrace, POD_TRACE } from '../../core/load/pod-trace.js';
import { fromReplicaCounts, REPLICA_COUNTS } from '../../core/load/replica-counts.js';
import type { SimulateFlags } from './command.js';
import { Progress } from '../progress.js';

const DEFAULT_SINCE = 7 * DAY;

/** Checks the flags at once, and returns what reads the load. */
export function loadSourceOf(command: Command): () => Promise<Load> {
  const flags = command.opts<SimulateFlags>();
  const { load, prometheus, since = DEFAULT_SINCE } = flags;
  if (load !== undefined) {
    refusePrometheusFlags(command);
    return () => readLoadFile(load);
  }
  if (prometheus === undefined) throw new UserError('Give the load, with --load or --prometheus.');
  // This is not left to the flag's reader, whose error would quote a password in the address.
  const url = baseUrlOf(prometheus);
  if (!url) throw new UserError(`--prometheus must be ${BASE_URL}.`);
  if (since > MAX_DAYS * DAY) throw new UserError(`--since may be ${MAX_DAYS}d at most.`);
  return () => readPrometheus(url, since, flags);
}

function refusePrometheusFlags(command: Command): void {
  const given = command.options.find(
    (option) =>
      /^--(prometheus|since)/.test(option.long ?? '') &&
      command.getOptionValue(option.attributeName()) !== undefined,
  );
  if (given)
    throw new UserError(`${given.long} is for a load from Prometheus: drop it, or drop --load.`);
}

async function readLoadFile(path: string): Promise<Load> {
  const table = parseTable(await readText(path), nameOf(path), [REPLICA_COUNTS, POD_TRACE]);
  return table.layout === POD_TRACE ? fromPodTrace(table) : fromReplicaCounts(table);
}

async function readPrometheus(url: string, sinceMs: number, flags: SimulateFlags): Promise<Load> {
  const settings = {
    url,
    bearerTokenFile: flags.prometheusBearerTokenFile,
    headersDir: flags.prometheusHeadersDir,
    caFile: flags.prometheusTlsCa,
  };
  const progress = new Progress('Reading Prometheus');
  return readReplicaHistory(settings, {
    now: Date.now(),
    sinceMs,
    labels: flags.prometheusLabel,
    proxies: proxiesOf(),
    onProgress: (share) => progress.show(share),
  }).finally(() => progress.clear());
}
