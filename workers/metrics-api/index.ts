import { pause } from '../../adapters/abort.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Authorizer } from '../../adapters/metrics-api/authorizer.js';
import { expiryOf, folderSource } from '../../adapters/metrics-api/certificates.js';
import { FRONT_PROXY_CONFIG, toFrontProxy } from '../../adapters/metrics-api/front-proxy.js';
import { OwnCertificate } from '../../adapters/metrics-api/own-certificate.js';
import type { MetricReader } from '../../adapters/metrics-api/reader.js';
import { MetricsApiServer } from '../../adapters/metrics-api/server.js';
import { messageOf, UserError } from '../../core/errors.js';
import { keyOf } from '../../core/api/names.js';
import type { ConfigMap } from '../../core/api/object.js';
import { SECOND } from '../../core/time.js';
import { listen } from '../endpoints.js';
import type { WorkerContext } from '../feature.js';

export interface MetricsApi {
  stop(): void;
}

const CERTIFICATE_CHECK = 3 * SECOND;

/** Serves external.metrics.k8s.io. It depends on the API server alone, never on Temporal. */
export async function startMetricsApi(
  context: WorkerContext,
  read: MetricReader,
  defaultPort = 8443,
): Promise<MetricsApi> {
  const { kube, log, metrics, options } = context;
  const { address = { port: defaultPort } } = options.metricsApi;
  if (address === 'off') return { stop: () => undefined };

  const server = new MetricsApiServer({ read, authorizer: new Authorizer(kube), log, metrics });
  const stopped = new AbortController();
  const stop = (): void => {
    stopped.abort();
    server.close();
  };
  try {
    await followFrontProxy(context, server, stopped.signal);
    await followCertificate(context, server, stopped.signal);
    const port = await listen(server.https, address, '--external-metrics-addr');
    log.info({ port }, 'Serving the external metrics API');
    return { stop };
  } catch (error) {
    stop();
    throw error;
  }
}

async function followFrontProxy(
  { kube, log }: WorkerContext,
  server: MetricsApiServer,
  until: AbortSignal,
): Promise<void> {
  const config = new Informer(kube, Resource.configMaps, {
    namespace: FRONT_PROXY_CONFIG.namespace,
    fieldSelector: `metadata.name=${FRONT_PROXY_CONFIG.name}`,
    convert: ({ data }: ConfigMap) => toFrontProxy(data),
    log,
  });
  config.onChange((_, proxy) => server.trust(proxy));
  until.addEventListener('abort', () => config.stop());
  await config.start();
  if (config.all().length > 0) return;
  throw new UserError(
    `The cluster has no aggregation layer: ConfigMap ${keyOf(FRONT_PROXY_CONFIG)} has no requestheader-client-ca-file. Start the API server with its --requestheader-* and --proxy-client-* flags.`,
  );
}

/** Rejects if no certificate can be loaded at the start. After that, a failure keeps the last one. */
async function followCertificate(
  { kube, log, metrics, options }: WorkerContext,
  server: MetricsApiServer,
  until: AbortSignal,
): Promise<void> {
  const { certDir, service } = options.metricsApi;
  const own = new OwnCertificate(kube, service, log);
  const current = certDir ? folderSource(certDir) : () => own.current();
  const expiry = metrics.metricsApiCertificateExpiryTimestampSeconds;
  let presented: string | undefined;
  let lastProblem: string | undefined;

  async function refresh(): Promise<void> {
    const pair = await current();
    lastProblem = undefined;
    if (pair.cert === presented) return;
    server.present(pair);
    presented = pair.cert;
    expiry.set({ source: certDir ? 'folder' : 'own' }, expiryOf(pair.cert) / SECOND);
  }
  function warn(error: unknown): void {
    if (until.aborted || messageOf(error) === lastProblem) return;
    lastProblem = messageOf(error);
    log.warn(`Keeping the metrics API's certificate: ${lastProblem}`);
  }
  async function keepFresh(): Promise<void> {
    while (!until.aborted) {
      await pause(CERTIFICATE_CHECK, until);
      if (!until.aborted) await refresh().catch(warn);
    }
  }

  await refresh();
  void keepFresh();
}
