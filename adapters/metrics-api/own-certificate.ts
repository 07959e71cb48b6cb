// The default: replicas share a certificate through a Secret, and tell the APIService to trust it.
import { UserError } from '../../core/errors.js';
import { keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { isStatus, type KubeClient } from '../kubernetes/client.js';
import { Resource } from '../kubernetes/paths.js';
import type { Logger } from '../telemetry/logger.js';
import { otherProviderOf, readApiService, type ApiService } from './api-service.js';
import { isFresh, isTrusted, issue, unexpired, type KeyPair } from './certificates.js';
import { API_SERVICE_NAME } from './routes.js';

interface Secret extends KubeObject {
  data?: Record<string, string>;
}

export function secretOf({ namespace, name }: ObjectName): ObjectName {
  return { namespace, name: `${name}-tls` };
}

export class OwnCertificate {
  private presented?: KeyPair;
  private lastWarning?: string;

  constructor(
    private readonly kube: KubeClient,
    private readonly service: ObjectName,
    private readonly log: Logger,
  ) {}

  /** Renews the certificate if due, and returns the one to serve. Replicas may call it at once. */
  async current(now = Date.now()): Promise<KeyPair> {
    const { pair, bundle } = await this.renewed(now);
    const justPublished = await this.publish(bundle);
    // The API server needs a moment to learn a new CA, so the old certificate serves one more round.
    if (justPublished && this.presented && isTrusted(this.presented, bundle, now)) {
      return this.presented;
    }
    return (this.presented = pair);
  }

  private async renewed(now: number): Promise<{ pair: KeyPair; bundle: string }> {
    const ref = secretOf(this.service);
    const secret = await this.kube.get<Secret>(Resource.secrets, ref);
    if (!secret) {
      throw new UserError(
        `The Secret ${keyOf(ref)}, for the metrics API's certificate, is missing: create it empty, or pass --external-metrics-cert-dir.`,
      );
    }
    const stored = (key: string): string => atob(secret.data?.[key] ?? '');
    const pair = { cert: stored('tls.crt'), key: stored('tls.key') };
    const bundle = stored('ca.crt');
    const host = `${this.service.name}.${this.service.namespace}.svc`;
    if (isFresh(pair, bundle, host, now)) return { pair, bundle };

    const { ca, cert, key } = await issue(host, now);
    // Other replicas still present the old certificate, so its CA stays until it expires.
    const cas = [ca, ...unexpired(bundle, now).slice(0, 1)].map((each) => String(each).trim());
    const both = `${cas.join('\n')}\n`;
    const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key), 'ca.crt': btoa(both) };
    try {
      await this.kube.replace(Resource.secrets, { ...secret, data });
    } catch (error) {
      if (isStatus(error, 409)) return this.renewed(now);
      throw error;
    }
    this.log.info({ secret: keyOf(ref) }, 'Issued a certificate for the metrics API');
    return { pair: { cert, key }, bundle: both };
  }

  /** Whether the APIService had to be changed. */
  private async publish(bundle: string): Promise<boolean> {
    const ref = { name: API_SERVICE_NAME };
    const found = await readApiService(this.kube);
    const obstacle = this.obstacle(found);
    if (obstacle && obstacle !== this.lastWarning) {
      this.log.warn(`The APIService ${API_SERVICE_NAME} ${obstacle}`);
    }
    this.lastWarning = obstacle;
    const caBundle = btoa(bundle);
    if (!found || obstacle || found.spec.caBundle === caBundle) return false;
    const metadata = { resourceVersion: found.metadata.resourceVersion };
    try {
      await this.kube.patch(Resource.apiServices, ref, { metadata, spec: { caBundle } });
    } catch (error) {
      if (isStatus(error, 409)) return this.publish(bundle);
      throw error;
    }
    return true;
  }

  private obstacle(found: ApiService | undefined): string | undefined {
    if (!found) return 'does not exist, so no HPA can reach us yet';
    const other = otherProviderOf(found, this.service);
    if (other) return `points at ${other}, not ${keyOf(this.service)}, and is left alone`;
    const { insecureSkipTLSVerify } = found.spec;
    return insecureSkipTLSVerify ? 'skips TLS verification, so it gets no caBundle' : undefined;
  }
}
