// How the GKE node pool feature reaches Google: with the GKE provider's flags and client.
import type { Command } from 'commander';
import type { Access } from '../adapters/kubernetes/client.js';
import type { openGoogle as open } from '../providers/gke/google/open.js';
import { gke, type GkeSettings } from '../providers/gke/module.js';
import { providerAccess } from './providers.js';

export type GoogleOptions = GkeSettings;

/** Undefined when GKE is off. */
export function googleOptions(command: Command): GoogleOptions | undefined {
  return gke.settings(command.opts());
}

/** What `openGoogle` needs of the cluster. */
export function googleAccess({ google }: { google?: GoogleOptions }): Access[] {
  return providerAccess({ [gke.name]: google });
}

/** Loads the client only now, so that an installation without GKE does not pay for it. */
export const openGoogle: typeof open = async (...args) =>
  (await import('../providers/gke/google/open.js')).openGoogle(...args);
