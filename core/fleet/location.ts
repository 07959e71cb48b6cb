import type { GkeSite } from '../api/gke-fields.js';

/** Where a group's machines live, as recorded on each of its VPSieNodes. */
export interface ProviderLocation {
  resourceIdentifier?: string;
  datacenterID?: string;
  gke?: GkeSite;
}

export type ProviderName = 'vpsie' | 'gke';

/** The one place where a NodeGroup's or a VPSieNode's spec picks its provider. */
export function providerOf(spec: { gke?: unknown }): ProviderName {
  return spec.gke ? 'gke' : 'vpsie';
}

/** For messages, and for the reason of a condition when its API fails. */
export const PROVIDER_WORDS: Record<ProviderName, { title: string; apiError: string }> = {
  vpsie: { title: 'VPSie', apiError: 'VPSieAPIError' },
  gke: { title: 'GKE', apiError: 'GoogleAPIError' },
};

export function apiErrorOf(spec: { gke?: unknown }): string {
  return PROVIDER_WORDS[providerOf(spec)].apiError;
}

/** Names a provider's cluster, and the workflow that keeps its ledger. */
export function locationKey({ resourceIdentifier, gke }: ProviderLocation): string | undefined {
  if (gke) return `gke/${gke.project}/${gke.location}/${gke.cluster}`;
  return resourceIdentifier ? `vpsie/${resourceIdentifier}` : undefined;
}
