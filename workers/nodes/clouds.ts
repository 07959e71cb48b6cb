// Connects to each provider that is turned on.
import { ProviderError } from '../../core/fleet/provider.js';
import type { Cloud, CloudContext, ProviderFor, ProviderModule } from '../../providers/provider.js';
import { moduleFor } from '../../providers/registry.js';
import { enabledProviders, type ProviderSettings } from '../providers.js';

interface CloudsContext extends Pick<CloudContext, 'kube' | 'cache' | 'log' | 'metrics'> {
  options: { providers: ProviderSettings; sweepPeriod?: number };
}

export class Clouds {
  private readonly open = new Map<ProviderModule, Cloud>();
  private readonly listeners: (() => void)[] = [];
  private stopped = false;

  constructor(private readonly context: CloudsContext) {}

  readonly providerFor: ProviderFor = (spec) => {
    const module = moduleFor(spec);
    return this.open.get(module)?.provider ?? absentProvider(module.words.turnedOff);
  };

  async start(): Promise<void> {
    const { options, ...shared } = this.context;
    const modules = enabledProviders(options.providers);
    for (const module of modules) {
      const cloud = await module.open(options.providers[module.name], {
        ...shared,
        sweepPeriod: options.sweepPeriod,
        groupSpecs: () =>
          shared.cache.groups.all().flatMap(({ spec }) => (moduleFor(spec) === module ? spec : [])),
        isOnlyProvider: modules.length === 1,
        onChange: () => this.listeners.forEach((listener) => listener()),
      });
      this.open.set(module, cloud);
      // Another watch may have failed meanwhile, and ours must not keep the process alive.
      if (this.stopped) return this.stop();
    }
  }

  stop(): void {
    this.stopped = true;
    for (const cloud of this.open.values()) cloud.stop();
  }

  /** Credentials have changed, or what is on sale. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  inUse(): Cloud[] {
    return [...this.open.values()].filter((cloud) => cloud.isInUse());
  }

  /** Rejects, with the cause, when a cloud that is in use does not answer to our credentials. */
  async check(): Promise<void> {
    for (const cloud of this.inUse()) await cloud.ping();
  }
}

/** Stands in for a provider that this worker has no credentials for. Every call says so. */
function absentProvider(message: string): Cloud['provider'] {
  const refuse = (): Promise<never> => Promise.reject(new ProviderError('Refused', message));
  return {
    catalogue: refuse,
    prepare: refuse,
    launch: refuse,
    audit: refuse,
    auditPeriod: () => Infinity,
    listMachines: refuse,
    listingOf: () => undefined,
    machineId: () => undefined,
    // With no listing, a successor cannot be ruled out.
    mayHaveSuccessor: () => true,
    delete: refuse,
  };
}
