// Connects to each provider that is turned on.
import { absentProvider } from '../../providers/absent-provider.js';
import type { GoogleClient } from '../../providers/gke/google/client.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import type { ClusterCache } from '../../adapters/kubernetes/cluster-cache.js';
import { chooseFrom, type Provider, type ProviderFor } from '../../providers/provider.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { VpsieClient } from '../../providers/vpsie/client.js';
import { VpsieProvider } from '../../providers/vpsie/provider.js';
import { VpsieSecret } from '../../providers/vpsie/secret.js';
import type { Named } from '../../providers/vpsie/worker-ids.js';
import { VPSIE_DRIVER } from '../../core/manifests/vpsie-volumes.js';
import { SECOND } from '../../core/time.js';
import { openGoogle } from '../google.js';
import type { ClusterOptions } from '../options.js';
import { vpsieObserver } from './gauges.js';

export interface Surroundings {
  kube: KubeClient;
  cache: ClusterCache;
  options: ClusterOptions & { sweepPeriod?: number };
  log: Logger;
  metrics?: Metrics;
}

const POOLS_LIFE = 30 * SECOND;
const NO_VPSIE = 'VPSie is turned off by --vpsie=false. A NodeGroup for GKE needs spec.gke.';
const NO_GKE = 'GKE is turned off. Pass --google-secret-name or --google-workload-identity.';

export class Clouds {
  google?: GoogleClient;
  private vpsie?: { client: VpsieClient; secret: VpsieSecret };
  private readonly providers = { vpsie: absentProvider(NO_VPSIE), gke: absentProvider(NO_GKE) };
  readonly providerFor: ProviderFor = chooseFrom(this.providers);
  private readonly listeners: (() => void)[] = [];
  private readonly watches: { stop(): void }[] = [];
  private stopped = false;

  constructor(private readonly around: Surroundings) {}

  async start(): Promise<void> {
    const { vpsie, google } = this.around.options;
    if (vpsie) this.providers.vpsie = await this.openVpsie();
    if (google) this.providers.gke = await this.openGke(google);
    // Another watch may have failed meanwhile, and ours must not keep the process alive.
    if (this.stopped) this.stop();
  }

  stop(): void {
    this.stopped = true;
    for (const watch of this.watches) watch.stop();
  }

  /** Credentials have changed, or what is on sale. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Undefined in an installation for GKE alone, which nothing should nag about VPSie. */
  vpsieInUse(): Clouds['vpsie'] {
    const isWanted =
      !this.google ||
      this.vpsie?.secret.exists ||
      this.around.cache.groups.all().some(({ spec }) => !spec.gke);
    return isWanted ? this.vpsie : undefined;
  }

  /** The projects of the groups on GKE. */
  googleProjects(): string[] {
    return [
      ...new Set(this.around.cache.groups.all().flatMap(({ spec }) => spec.gke?.project ?? [])),
    ];
  }

  /** Rejects, with the cause, when a cloud that is in use does not answer to our credentials. */
  async check(): Promise<void> {
    await this.vpsieInUse()?.client.listClusters();
    for (const project of this.googleProjects()) await this.google?.container.listClusters(project);
  }

  private readonly changed = (): void => this.listeners.forEach((listener) => listener());

  private async openVpsie(): Promise<Provider> {
    const { kube, cache, options, log, metrics } = this.around;
    const { vpsieSecretNamespace: namespace, vpsieRateLimit: requestsPerMinute } = options;
    const secret = new VpsieSecret(kube, { namespace, name: options.vpsieSecretName }, log);
    const credentials = secret.credentials.bind(secret);
    const observer = metrics && vpsieObserver(metrics);
    const csiNodes = (): Named[] =>
      cache.cluster.csiNodes
        .all()
        .map(({ name, nodeIds }) => ({ hostname: name, identifier: nodeIds?.[VPSIE_DRIVER] }));
    const client = new VpsieClient({ credentials, requestsPerMinute, observer, log, csiNodes });
    const provider = new VpsieProvider({
      client,
      requestsPerMinute,
      defaults: () => ({
        resourceIdentifier: options.resourceIdentifier ?? credentials().resourceIdentifier,
        datacenterId: options.defaultDatacenterId ?? credentials().datacenterId,
      }),
      prices: options.vpsiePrices,
      isOnlyBuyer: options.vpsieOnlyBuyer,
      onChange: this.changed,
      nodeNames: () => cache.cluster.nodes.all().map(({ name }) => name),
    });
    secret.onChange(() => provider.forgetCatalogues());
    secret.onChange(this.changed);
    this.vpsie = { client, secret };
    this.watches.push(secret);
    await secret.start();
    return provider;
  }

  private async openGke(settings: NonNullable<ClusterOptions['google']>): Promise<Provider> {
    const { kube, cache, options, log, metrics } = this.around;
    const { GkeProvider } = await import('../../providers/gke/provider.js');
    const google = await openGoogle(kube, settings, { log, metrics });
    this.watches.push(google);
    const provider = new GkeProvider({
      client: google.client,
      records: () => cache.records.all(),
      catalogueLife: Math.min(POOLS_LIFE, options.sweepPeriod ?? Infinity),
      onChange: this.changed,
    });
    google.onCredentialsChange(() => provider.forgetCatalogues());
    google.onCredentialsChange(this.changed);
    this.google = google.client;
    return provider;
  }
}
