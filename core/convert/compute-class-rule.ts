// What one of a ComputeClass's priorities says about machines and their pools.
import { z } from 'zod';
import { count } from '../api/fields.js';
import { gkeName } from '../api/gke-fields.js';
import { googleName, type PoolTemplate } from '../api/gke-pool-fields.js';
import { pausedFor, type DraftSpec, type Requirement } from './draft.js';
import type { Fields } from './fields.js';
import { atLeast, Key, oneOf } from './labels.js';
import { readDiskType, readGpuDriver, readKubelet, readTemplate } from './pool-template.js';

/** GKE's family for a rule that names none, and the largest machine that it has. */
export const DEFAULT_FAMILY = { name: 'e2', cores: 32, memoryGb: 128 };

const zoneList = z.array(googleName('us-central1-a'));
const sysctlMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

/** `defaults` is the class's `priorityDefaults`, and `shared` the settings of all its pools. */
export function readMachines(
  rule: Fields,
  defaults: Fields,
  shared: PoolTemplate,
): Partial<DraftSpec> {
  const nodePools = rule.read('nodepools', z.array(gkeName));
  if (nodePools?.length) {
    // The class buys from each pool that it names, whether Spot or not.
    const spotConfig = nodePools.length > 1 ? { enabled: true, maxSpotPercentage: 100 } : undefined;
    return { gke: { nodePools }, spotConfig };
  }
  const own = (field: string): Fields => (rule.has(field) ? rule : defaults).at(field);
  rule.at('location');
  rule.at('nodeSystemConfig');
  const metadata = readTemplate(rule, { metadata: 'instanceMetadata' }).metadata;
  const poolTemplate: PoolTemplate = {
    ...shared,
    ...readTemplate(rule, {
      diskSizeGb: 'storage.bootDiskSize',
      bootDiskKmsKey: 'storage.bootDiskKMSKey',
      maxPodsPerNode: 'maxPodsPerNode',
    }),
    ...readDiskType(rule, 'storage.bootDiskType'),
    localSsdCount: rule.read('storage.localSSDCount', count) || undefined,
    metadata: { ...shared.metadata, ...metadata },
    ...readGpuDriver(rule, 'gpu.driverVersion'),
    ...readSystemConfig(own('nodeSystemConfig')),
  };
  const requirements = [...readRequirements(rule), ...readZones(own('location'))];
  return { gke: { poolTemplate }, requirements, ...pauseOf(rule) };
}

export function readZones(location: Fields): Requirement[] {
  const zones = location.read('zones', zoneList) ?? [];
  // Between zones at one price, the one where the group has the fewest machines wins.
  if (location.peek('locationPolicy', z.string()) === 'BALANCED') location.skip('locationPolicy');
  return zones.length > 0 ? [oneOf(Key.zone, zones)] : [];
}

function readRequirements(rule: Fields): Requirement[] {
  const named = (key: string, field: string): Requirement[] => {
    const name = rule.read(field, googleName('n2').or(z.literal('')));
    return name ? [oneOf(key, [name])] : [];
  };
  const [cores = 0, memoryGb = 0, gpus] = ['minCores', 'minMemoryGb', 'gpu.count'].map((field) =>
    rule.read(field, count),
  );
  const machines = [
    ...named(Key.family, 'machineFamily'),
    ...named(Key.machineType, 'machineType'),
    ...named(Key.gpu, 'gpu.type'),
    ...(gpus ? [oneOf(Key.gpuCount, [gpus])] : []),
  ];
  const fitsDefault = cores <= DEFAULT_FAMILY.cores && memoryGb <= DEFAULT_FAMILY.memoryGb;
  const isGeneral =
    machines.length === 0 && fitsDefault && !rule.has('storage') && !rule.has('tpu');
  return [
    oneOf(Key.capacityType, [rule.read('spot', z.boolean()) ? 'spot' : 'on-demand']),
    ...(isGeneral ? [oneOf(Key.family, [DEFAULT_FAMILY.name])] : machines),
    ...atLeast(Key.cpu, cores),
    ...atLeast(Key.memoryGib, memoryGb),
  ];
}

export function readSystemConfig(config: Fields): PoolTemplate {
  const sysctls = Object.entries(config.read('linuxNodeConfig.sysctls', sysctlMap) ?? {});
  const asText = (value: string | number | boolean): string =>
    String(typeof value === 'boolean' ? Number(value) : value);
  return {
    sysctls: Object.fromEntries(sysctls.map(([key, value]) => [key, asText(value)])),
    ...readKubelet(config.at('kubeletConfig'), {
      cpuManagerPolicy: 'cpuManagerPolicy',
      cpuCfsQuota: 'cpuCfsQuota',
      cpuCfsQuotaPeriod: 'cpuCfsQuotaPeriod',
      podPidsLimit: 'podPidsLimit',
    }),
  };
}

/** These rules ask for capacity that a group cannot get, and plain machines are no stand-in for it. */
function pauseOf(rule: Fields): Partial<DraftSpec> {
  const affinity = rule.peek('reservations.affinity', z.string());
  if (affinity === 'None') rule.skip('reservations');
  if (rule.peek('allocationStrategy', z.string()) === 'lowest-cost')
    rule.skip('allocationStrategy');
  const isFlexStart = rule.peek('flexStart.enabled', z.boolean());
  if (isFlexStart === false) rule.skip('flexStart');
  if (rule.has('tpu')) return pausedFor(rule, 'tpu', 'the machines would have no TPU');
  if (/^(ct\d|tpu)/.test(rule.peek('machineType', z.string()) ?? ''))
    return pausedFor(rule, 'machineType', 'the machines would have no TPU');
  if (isFlexStart) return pausedFor(rule, 'flexStart', 'the group would pay the on-demand price');
  if (affinity === 'Specific' || affinity === 'AnyThenFail')
    return pausedFor(rule, 'reservations', 'the group would buy outside the reservation');
  return {};
}
