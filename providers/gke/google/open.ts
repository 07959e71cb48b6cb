import { keyOf } from '../../../core/api/names.js';
import type { KubeClient } from '../../../adapters/kubernetes/client.js';
import { watchSecret } from '../../../adapters/kubernetes/secret.js';
import type { Logger } from '../../../adapters/telemetry/logger.js';
import type { Metrics } from '../../../adapters/telemetry/metrics.js';
import type { GkeSettings } from '../module.js';
import { GoogleClient } from './client.js';
import type { GoogleRequestReport } from './connection.js';
import { parseKeySecret, type GoogleCredentials } from './credentials.js';

interface Google {
  client: GoogleClient;
  onCredentialsChange(listener: () => void): void;
  stop(): void;
}

/** A missing or bad Secret fails each call, not the opening: it is read again when it changes. */
export async function openGoogle(
  kube: KubeClient,
  { secret, urls }: GkeSettings,
  { log, metrics }: { log: Logger; metrics?: Metrics },
): Promise<Google> {
  const watch = secret && watchSecret(kube, secret, log);
  await watch?.start();
  let known: GoogleCredentials | undefined;
  watch?.onChange(() => (known = undefined));
  const credentials = (): GoogleCredentials =>
    (known ??= secret ? parseKeySecret(watch?.get(keyOf(secret)), secret) : 'workload-identity');
  const onRequest = ({ api, method, status, seconds, failure }: GoogleRequestReport): void => {
    metrics?.googleApiRequestsTotal.inc({ api, method, status });
    metrics?.googleApiRequestDurationSeconds.observe({ api, method }, seconds);
    if (!failure) return;
    metrics?.googleApiErrorsTotal.inc({ api, reason: failure.reason });
    // Callers pass over some failures, such as an operation that cannot be read.
    log.debug(failure.message);
  };
  return {
    client: new GoogleClient({ urls, credentials, onRequest }),
    onCredentialsChange: (listener) => watch?.onChange(listener),
    stop: () => watch?.stop(),
  };
}
