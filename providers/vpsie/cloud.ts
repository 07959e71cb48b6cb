import type { Metrics } from '../../adapters/telemetry/metrics.js';
import type { Check } from '../../core/checks.js';
import type { Catalogue } from '../../core/fleet/provider.js';
import { VPSIE_DRIVER } from '../../core/scheduling/storage.js';
import type { Cloud, CloudContext } from '../provider.js';
import { VpsieClient } from './client.js';
import type { VpsieObserver } from './connection.js';
import { checkVpsie } from './doctor.js';
import type { VpsieSettings } from './module.js';
import { VpsieProvider } from './provider.js';
import { VpsieSecret } from './secret.js';

export class VpsieCloud implements Cloud {
  readonly client: VpsieClient;
  readonly provider: VpsieProvider;
  readonly secret: VpsieSecret;

  constructor(
    settings: VpsieSettings,
    private readonly context: CloudContext,
  ) {
    const { kube, cache, log, metrics, onChange } = context;
    this.secret = new VpsieSecret(kube, settings.secret, log);
    const credentials = this.secret.credentials.bind(this.secret);
    this.client = new VpsieClient({
      credentials,
      requestsPerMinute: settings.requestsPerMinute,
      observer: metrics && observerOf(metrics),
      log,
      csiNodes: () =>
        cache.cluster.csiNodes
          .all()
          .map(({ name, nodeIds }) => ({ hostname: name, identifier: nodeIds?.[VPSIE_DRIVER] })),
    });
    this.provider = new VpsieProvider({
      ...settings,
      client: this.client,
      defaults: () => ({
        resourceIdentifier: settings.resourceIdentifier ?? credentials().resourceIdentifier,
        datacenterId: settings.datacenterId ?? credentials().datacenterId,
      }),
      nodeNames: () => this.nodeNames(),
      onChange,
    });
  }

  async start(): Promise<this> {
    const onChange = (): void => {
      this.provider.forgetCatalogues();
      this.context.onChange();
    };
    await this.secret.start(onChange).catch((error: unknown) => {
      this.stop();
      throw error;
    });
    return this;
  }

  stop(): void {
    this.secret.stop();
  }

  isInUse(): boolean {
    const { isOnlyProvider, groupSpecs } = this.context;
    return isOnlyProvider || this.secret.exists || groupSpecs().length > 0;
  }

  checkCredentials(): void {
    this.secret.credentials();
  }

  async ping(): Promise<void> {
    await this.client.listClusters();
  }

  defaultCatalogue(): Promise<Catalogue> {
    return this.provider.catalogue({});
  }

  diagnose(): Promise<Check[]> {
    const specs = this.context.groupSpecs();
    return checkVpsie({
      client: this.client,
      provider: this.provider,
      // With no group yet, it checks what a first one would get.
      specs: specs.length > 0 ? specs : [{}],
      nodeNames: this.nodeNames(),
    });
  }

  private nodeNames(): string[] {
    return this.context.cache.cluster.nodes.all().map(({ name }) => name);
  }
}

function observerOf(metrics: Metrics): VpsieObserver {
  // So that a graph of it shows zero, not "No data".
  metrics.vpsieApiRateLimitedTotal.inc({ method: 'GET' }, 0);
  return {
    onRequest({ method, status, seconds, errorType }) {
      metrics.vpsieApiRequestsTotal.inc({ method, status });
      metrics.vpsieApiRequestDurationSeconds.observe({ method }, seconds);
      if (errorType) metrics.vpsieApiErrorsTotal.inc({ method, error_type: errorType });
    },
    onRateLimited: (method) => metrics.vpsieApiRateLimitedTotal.inc({ method }),
  };
}
