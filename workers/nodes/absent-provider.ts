import { ProviderError } from '../../core/fleet/provider.js';
import type { Provider } from '../../providers/provider.js';

/** Stands in for a provider that this worker has no credentials for. Every call says so. */
export function absentProvider(message: string): Provider {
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
