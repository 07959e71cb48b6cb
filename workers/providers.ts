// Which providers the flags turn on, and what those need of the cluster.
import type { Command } from 'commander';
import type { Access } from '../adapters/kubernetes/client.js';
import { Resource } from '../adapters/kubernetes/paths.js';
import type { SizeChoice } from '../core/fleet/group.js';
import type { ProviderModule } from '../providers/provider.js';
import { PROVIDERS } from '../providers/registry.js';
import { to } from './access.js';

/** Each provider's settings, by its name. One that is off has none. */
export type ProviderSettings = Record<string, unknown>;

export function providerSettings(command: Command): ProviderSettings {
  return Object.fromEntries(PROVIDERS.map((one) => [one.name, one.settings(command.opts())]));
}

export function defaultSizes(command: Command): SizeChoice {
  const named = PROVIDERS.map((one) => one.defaultSizes?.(command.opts()));
  return Object.assign({}, ...named) as SizeChoice;
}

export function enabledProviders(settings: ProviderSettings): ProviderModule[] {
  return PROVIDERS.filter(({ name }) => settings[name] !== undefined);
}

export function providerAccess(settings: ProviderSettings): Access[] {
  return enabledProviders(settings)
    .flatMap((module) => module.access(settings[module.name]))
    .flatMap(({ verbs, resource, ...where }) => to(verbs, Resource[resource], where));
}
