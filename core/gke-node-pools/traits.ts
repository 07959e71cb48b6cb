// A pool's settings as text, by field of the spec. Two pools differ where their texts do, and the
// same texts show people what would change.
import type { GkeTaint, PoolAutoscaling } from '../../providers/gke/core/api.js';
import { parseDuration } from '../time.js';
import type { DesiredPool } from './desired.js';
import { ownResourceLabels } from './entries.js';

export interface Difference {
  field: string;
  from: string;
  to: string;
}

/** These machine families come with GPUs, which GKE may list though nobody asked for them. */
const HAS_GPUS = /^[ag]\d/;

const listed = (items: string[]): string => items.toSorted().join(', ') || 'none';
const pairs = (map: object = {}): string[] =>
  Object.entries(map).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`));
const taintText = ({ key, value, effect }: GkeTaint): string => `${key}=${value}:${effect}`;

/** A trait of `pool`. What GKE chooses counts only where `wanted` speaks of it. */
type Trait = (pool: DesiredPool, wanted: DesiredPool) => string;

function ifSet(value: (pool: DesiredPool) => string | number | undefined): Trait {
  return (pool, wanted) => (value(wanted) === undefined ? '' : String(value(pool) ?? 'unset'));
}

const TRAITS = {
  autoscaling: ({ autoscaling }) => (autoscaling?.enabled ? boundsText(autoscaling) : 'off'),
  management: ({ management: { autoUpgrade, autoRepair } }) =>
    listed(pairs({ autoUpgrade, autoRepair })),
  upgradeSettings: upgradeText,
  nodeLabels: ({ config }) => listed(pairs(config.labels)),
  resourceLabels: ({ config }) => listed(pairs(ownResourceLabels(config))),
  taints: ({ config }) => listed(config.taints.map(taintText)),
  networkTags: ({ config }) => listed(config.tags),
  nodeLocations: ifSet(({ locations }) => locations && listed(locations)),
  machineType: ({ config }) => config.machineType,
  diskType: ifSet(({ config }) => config.diskType),
  diskSizeGb: ifSet(({ config }) => config.diskSizeGb),
  imageType: ({ config }) => config.imageType.toUpperCase(),
  kubeletConfig: kubeletText,
  sysctls: ({ config }) => listed(pairs(config.linuxNodeConfig?.sysctls)),
  spot: ({ config }) => (config.preemptible ? 'preemptible' : String(config.spot)),
  serviceAccount: ifSet(({ config }) => config.serviceAccount),
  guestAccelerators: acceleratorText,
} satisfies Record<string, Trait>;

export type Field = keyof typeof TRAITS;

export function differences(
  actual: DesiredPool,
  wanted: DesiredPool,
  fields: Field[],
): Difference[] {
  return fields.flatMap((field) => {
    const trait: Trait = TRAITS[field];
    const from = trait(actual, wanted);
    const to = trait(wanted, wanted);
    return from === to ? [] : { field, from, to };
  });
}

/** A blue-green pool has surge settings too, which count only if there are any to keep or set. */
function upgradeText({ upgradeSettings }: DesiredPool, wanted: DesiredPool): string {
  const { strategy, maxSurge, maxUnavailable } = upgradeSettings;
  const surge = listed(pairs({ maxSurge, maxUnavailable }));
  if (strategy !== 'BLUE_GREEN') return surge;
  const { maxSurge: extra, maxUnavailable: down } = wanted.upgradeSettings;
  return extra || down ? `${strategy}, ${surge}` : strategy;
}

function boundsText(bounds: PoolAutoscaling): string {
  const range = bounds.totalMaxNodeCount
    ? `${bounds.totalMinNodeCount}-${bounds.totalMaxNodeCount} in all`
    : `${bounds.minNodeCount}-${bounds.maxNodeCount} a zone`;
  return `${range}, ${bounds.locationPolicy ?? 'BALANCED'}`;
}

/** A setting at the kubelet's default is the same as none, and no reason to roll nodes. */
function kubeletText({ config: { kubeletConfig = {} } }: DesiredPool): string {
  const { cpuManagerPolicy, cpuCfsQuota, cpuCfsQuotaPeriod = '', podPidsLimit } = kubeletConfig;
  const period = parseDuration(cpuCfsQuotaPeriod) ?? 100;
  const settings = {
    cpuManagerPolicy: cpuManagerPolicy === 'static' ? cpuManagerPolicy : undefined,
    cpuCfsQuota: cpuCfsQuota === false ? false : undefined,
    cpuCfsQuotaPeriod: period === 100 ? undefined : `${period}ms`,
    podPidsLimit: Number(podPidsLimit) || undefined,
  };
  return listed(pairs(settings));
}

function acceleratorText({ config }: DesiredPool, wanted: DesiredPool): string {
  const areBuiltIn = [config, wanted.config].every(({ machineType }) => HAS_GPUS.test(machineType));
  if (areBuiltIn && wanted.config.accelerators.length === 0) return 'none';
  const texts = config.accelerators.map((gpu) => {
    const twin = wanted.config.accelerators.find((w) => w.acceleratorType === gpu.acceleratorType);
    const driver = twin?.gpuDriverInstallationConfig && gpu.gpuDriverInstallationConfig;
    const parts = [gpu.acceleratorCount, gpu.acceleratorType, gpu.gpuPartitionSize];
    return [...parts, driver?.gpuDriverVersion].filter(Boolean).join(' ');
  });
  return listed(texts);
}
