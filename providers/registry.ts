// Decisions and workflows import this file, so it and every module.ts hold only pure, light code.
import { gke } from './gke/module.js';
import type { OfflinePrices, ProviderModule } from './provider.js';
import { vpsie } from './vpsie/module.js';

export const PROVIDERS: ProviderModule[] = [vpsie, gke];

/** The CRDs give a spec that has no provider's field to VPSie. */
const DEFAULT_PROVIDER: ProviderModule = vpsie;

/** The provider of a NodeGroup's spec, of a VPSieNode's, or of a location. */
export function moduleFor(spec: object): ProviderModule {
  const selects = ({ specField }: ProviderModule): boolean =>
    specField !== undefined && Boolean(Reflect.get(spec, specField));
  return PROVIDERS.find(selects) ?? DEFAULT_PROVIDER;
}

export type BuiltInPrices = Map<ProviderModule, OfflinePrices>;

/** For commands that have neither credentials nor a file of offerings. */
export async function loadBuiltInPrices(): Promise<BuiltInPrices> {
  const loaded: BuiltInPrices = new Map();
  for (const module of PROVIDERS) {
    if (module.offlinePrices) loaded.set(module, await module.offlinePrices());
  }
  return loaded;
}
