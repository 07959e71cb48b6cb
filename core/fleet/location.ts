import { moduleFor } from '../../providers/registry.js';
import type { ProviderLocation } from './provider.js';

/** The reason of a condition when the provider's API fails. */
export function apiErrorOf(spec: object): string {
  return moduleFor(spec).words.apiErrorReason;
}

/** Names a provider's cluster, and is the id of its inventory workflow. */
export function locationKey(location: ProviderLocation): string | undefined {
  return moduleFor(location).locationKey(location);
}
