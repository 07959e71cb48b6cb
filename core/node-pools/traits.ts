// A pool's settings as text, by field of the spec. Two pools differ where their texts do, and the
// same texts show people what would change.
import type { GkeTaint, NodePool, PoolAutoscaling } from '../gke/api.js';
import { parseDuration } from '../time.js';
import type { DesiredPool } from './desired.js';

export type PoolSettings = DesiredPool | NodePool;

export interface Difference {
  field: string;
  from: string;
  to: string;
}

/** GKE adds these by itself. */
const ADDED_LABEL = /^(goog-gke|cloud\.google\.com\/gke-)/;
const ADDED_TAG = /^gke-.*-[0-9a-f]{8}-node$/;
const ADDED_TAINT = /^(nvidia\.com\/gpu=present|kubernetes\.io\/arch=\w+):NO_SCHEDULE$/;
/** These machine families come with GPUs, which GKE may list though nobody asked for them. */
const HAS_GPUS = /^[ag]\d/;

const listed = (items: string[]): string => items.toSorted().join(', ') || 'none';
const pairs = (map: object = {}): string[] =>
  Object.entries(map).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`));
const taintText = ({ key, value, effect }: GkeTaint): string => `${key}=${value}:${effect}`;

/** A trait of `pool`. What GKE chooses or adds counts only where `wanted` speaks of it. */
type Trait = (pool: PoolSettings, wanted: DesiredPool) => string;

function setOf(items: (pool: PoolSettings) => string[], added: RegExp): Trait {
  return (pool, wanted) =>
    listed(items(pool).filter((item) => !added.test(item) || items(wanted).includes(item)));
}

function ifSet(value: (pool: PoolSettings) => string | number | undefined): Trait {
  return (pool, wanted) => (value(wanted) === undefined ? '' : String(value(pool) ?? 'unset'));
}

const TRAITS = {
  autoscaling: ({ autoscaling }) => (autoscaling?.enabled ? boundsText(autoscaling) : 'off'),
  management: ({ management: { autoUpgrade, autoRepair } }) =>
    listed(pairs({ autoUpgrade, autoRepair })),
  upgradeSettings: ({ upgradeSettings: { strategy, maxSurge, maxUnavailable } }) =>
    strategy === 'BLUE_GREEN' ? strategy : listed(pairs({ maxSurge, maxUnavailable })),
  nodeLabels: setOf(({ config }) => pairs(config.labels), ADDED_LABEL),
  resourceLabels: setOf(({ config }) => pairs(config.resourceLabels), ADDED_LABEL),
  taints: setOf(({ config }) => config.taints.map(taintText), ADDED_TAINT),
  networkTags: setOf(({ config }) => config.tags, ADDED_TAG),
  nodeLocations: ifSet(({ locations }) => locations && listed(locations)),
  machineType: ({ config }) => config.machineType,
  diskType: ({ config }) => config.diskType,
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
  actual: PoolSettings,
  wanted: DesiredPool,
  fields: Field[],
): Difference[] {
  return fields.flatMap((field) => {
    const trait: Trait = TRAITS[field];
    const [from, to] = [trait(actual, wanted), trait(wanted, wanted)];
    return from === to ? [] : { field, from, to };
  });
}

/** A PUT replaces the whole set, so it must carry these along. */
export function taintsAddedByGke(actual: PoolSettings, wanted: DesiredPool): GkeTaint[] {
  const isWanted = ({ key }: GkeTaint): boolean => wanted.config.taints.some((t) => t.key === key);
  return actual.config.taints.filter((t) => ADDED_TAINT.test(taintText(t)) && !isWanted(t));
}

function boundsText(bounds: PoolAutoscaling): string {
  const range = bounds.totalMaxNodeCount
    ? `${bounds.totalMinNodeCount}-${bounds.totalMaxNodeCount} in all`
    : `${bounds.minNodeCount}-${bounds.maxNodeCount} a zone`;
  return `${range}, ${bounds.locationPolicy ?? 'BALANCED'}`;
}

/** A setting at the kubelet's default is the same as none, and no reason to roll nodes. */
function kubeletText({ config: { kubeletConfig = {} } }: PoolSettings): string {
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

function acceleratorText({ config }: PoolSettings, wanted: DesiredPool): string {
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
