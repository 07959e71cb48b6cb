// What a pool that exists should look like: its spec, laid over whatever the spec leaves to the pool.
import type { NodePool, PoolAutoscaling } from '../../providers/gke/core/api.js';
import type { GkeNodePool, GkeNodePoolSpec } from '../api/gke-node-pool.js';
import { pick } from '../collections.js';
import { declaredEntries, desiredPool, type DesiredPool, type Entries } from './desired.js';
import { appliedAfter, keysOf, mergeEntries, type Applied } from './entries.js';
import { isAdopted } from './origin.js';

export function wantedPool(resource: GkeNodePool, actual: NodePool): DesiredPool {
  const adopted = isAdopted(resource, actual);
  return overlay(resource, actual, { adopted, ours: appliedTo(resource, actual) });
}

/** The entries of the pool that are ours, for the status. */
export function appliedTo(resource: GkeNodePool, actual: NodePool): Applied {
  const adopted = isAdopted(resource, actual);
  const declared = declaredEntries(resource, { adopted });
  const before = resource.status?.applied ?? keysOf(declared);
  return appliedAfter(before, { declared, actual: actual.config, adopted });
}

export function overlay(
  resource: GkeNodePool,
  actual: DesiredPool,
  { adopted, ours }: { adopted: boolean; ours: Applied },
): DesiredPool {
  const entries = mergeEntries(declaredEntries(resource, { adopted }), actual.config, ours);
  return adopted ? asAdopted(resource, actual, entries) : asCreated(resource, actual, entries);
}

/** A field that is left out stands for its default. */
function asCreated(resource: GkeNodePool, actual: DesiredPool, entries: Entries): DesiredPool {
  const desired = desiredPool(resource);
  const { config } = desired;
  // Only pd-standard is a default to return to. Any other was merely one that the machine takes.
  const keepsDisk =
    !resource.spec.diskType &&
    config.diskType !== 'pd-standard' &&
    config.machineType === actual.config.machineType;
  const diskType = keepsDisk ? actual.config.diskType : config.diskType;
  const { linuxNodeConfig } = config;
  return { ...desired, config: { ...config, ...entries, diskType, linuxNodeConfig } };
}

/** A field that is left out stands for what the pool has. */
function asAdopted(resource: GkeNodePool, actual: DesiredPool, entries: Entries): DesiredPool {
  const { spec } = resource;
  const declared = desiredPool(resource);
  const { config: has } = actual;
  const { disableAutoUpgrade, disableAutoRepair } = spec.management ?? {};
  const accelerators = declared.config.accelerators.map((gpu) => ({
    ...has.accelerators.find(({ acceleratorType }) => acceleratorType === gpu.acceleratorType),
    ...defined(gpu),
  }));
  return {
    ...actual,
    name: declared.name,
    locations: declared.locations ?? actual.locations,
    autoscaling: autoscalingOver(actual.autoscaling, spec, declared.autoscaling),
    management: {
      autoUpgrade: !(disableAutoUpgrade ?? !actual.management.autoUpgrade),
      autoRepair: !(disableAutoRepair ?? !actual.management.autoRepair),
    },
    upgradeSettings: upgradeSettingsOver(actual.upgradeSettings, spec),
    config: {
      ...has,
      ...entries,
      ...defined(pick(spec, ['machineType', 'diskType', 'diskSizeGb', 'serviceAccount'])),
      imageType: spec.imageType?.toUpperCase() ?? has.imageType,
      ...(spec.spot !== undefined && { spot: spec.spot, preemptible: false }),
      ...(spec.guestAccelerators && { accelerators }),
      kubeletConfig: { ...has.kubeletConfig, ...defined(declared.config.kubeletConfig ?? {}) },
    },
  };
}

function autoscalingOver(
  actual: PoolAutoscaling | undefined,
  { nodeCount, autoscaling: given }: GkeNodePoolSpec,
  declared: PoolAutoscaling | undefined,
): PoolAutoscaling | undefined {
  if (!given || !declared) return nodeCount === undefined ? actual : undefined;
  if (!actual?.enabled) return declared;
  const least = given.maxNodes ? 'minNodeCount' : 'totalMinNodeCount';
  const most = given.maxNodes ?? given.totalMaxNodes ?? 0;
  const count = given.minNodes ?? given.totalMinNodes ?? Math.min(actual[least] ?? 0, most);
  const { autoprovisioned } = actual as { autoprovisioned?: boolean };
  const locationPolicy = given.locationPolicy ?? actual.locationPolicy;
  return { ...defined({ autoprovisioned }), ...declared, [least]: count, locationPolicy };
}

function upgradeSettingsOver(
  actual: DesiredPool['upgradeSettings'],
  { upgradeSettings: given }: GkeNodePoolSpec,
): DesiredPool['upgradeSettings'] {
  if (!given) return actual;
  if (given.strategy === 'BLUE_GREEN' && actual.strategy !== 'BLUE_GREEN') return given;
  const { maxSurge, maxUnavailable } = actual;
  const kept = given.strategy === 'SURGE' ? { maxSurge, maxUnavailable } : actual;
  const merged = { ...kept, ...given };
  // A surge upgrade needs one of the two, and a blue-green pool reports neither.
  const isStuck = merged.strategy !== 'BLUE_GREEN' && !merged.maxSurge && !merged.maxUnavailable;
  if (!isStuck) return merged;
  return { ...merged, ...(given.maxSurge === 0 ? { maxUnavailable: 1 } : { maxSurge: 1 }) };
}

function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}
