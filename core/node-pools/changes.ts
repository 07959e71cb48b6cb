// How each difference between a pool and its spec is put right.
import { digest } from '../digest.js';
import type * as api from '../gke/api.js';
import type { DesiredPool } from './desired.js';
import {
  differences,
  taintsAddedByGke,
  type Difference,
  type Field,
  type PoolSettings,
} from './traits.js';

/** One call to the GKE API. */
export type Write =
  | { call: 'createPool'; body: api.NewNodePool }
  | { call: 'updatePool'; body: api.PoolUpdate }
  | { call: 'setAutoscaling'; body: api.PoolAutoscaling }
  | { call: 'setManagement'; body: api.PoolManagement }
  | { call: 'setSize'; body: number }
  | { call: 'deletePool' };

export interface Update {
  differences: Difference[];
  write: Write;
  /** GKE replaces the pool's nodes to make it. */
  rollsNodes: boolean;
}

interface Remedy {
  fields: Field[];
  write: (wanted: DesiredPool, actual: PoolSettings) => Write;
  rollsNodes?: true;
}

function put(
  fields: Field[],
  body: (wanted: DesiredPool, actual: PoolSettings) => api.PoolUpdate,
): Remedy {
  return { fields, write: (...pools) => ({ call: 'updatePool', body: body(...pools) }) };
}

const rolling = (remedy: Remedy): Remedy => ({ ...remedy, rollsNodes: true });

const AUTOSCALING: Remedy = {
  fields: ['autoscaling'],
  write: ({ autoscaling }) => ({ call: 'setAutoscaling', body: autoscaling ?? { enabled: false } }),
};

/** The spec's own. The pool's other kubelet settings are sent back as they are. */
const UNSET_KUBELET_FIELDS: Record<keyof api.KubeletConfig, undefined> = {
  cpuManagerPolicy: undefined,
  cpuCfsQuota: undefined,
  cpuCfsQuotaPeriod: undefined,
  podPidsLimit: undefined,
};

/** One kind of change a call, as GKE wants it. The slow ones come last, after their surge settings. */
const REMEDIES: Remedy[] = [
  {
    fields: ['management'],
    write: ({ management }) => ({ call: 'setManagement', body: management }),
  },
  put(['upgradeSettings'], ({ upgradeSettings }) => ({
    upgradeSettings: { strategy: 'SURGE', ...upgradeSettings },
  })),
  put(['nodeLabels'], ({ config }) => ({ labels: { labels: config.labels } })),
  put(['resourceLabels'], ({ config }) => ({ resourceLabels: { labels: config.resourceLabels } })),
  put(['taints'], (wanted, actual) => ({
    taints: { taints: [...wanted.config.taints, ...taintsAddedByGke(actual, wanted)] },
  })),
  put(['networkTags'], ({ config }) => ({ tags: { tags: config.tags } })),
  put(['nodeLocations'], ({ locations }) => ({ locations })),
  rolling(
    put(['machineType', 'diskType', 'diskSizeGb'], ({ config }) => ({
      machineType: config.machineType,
      diskType: config.diskType,
      diskSizeGb: config.diskSizeGb?.toString(),
    })),
  ),
  rolling(put(['imageType'], ({ config }) => ({ imageType: config.imageType }))),
  rolling(
    put(['kubeletConfig'], ({ config }, actual) => ({
      kubeletConfig: {
        ...actual.config.kubeletConfig,
        ...UNSET_KUBELET_FIELDS,
        ...config.kubeletConfig,
      },
    })),
  ),
  rolling(
    put(['sysctls'], ({ config }, actual) => ({
      linuxNodeConfig: { ...actual.config.linuxNodeConfig, sysctls: {}, ...config.linuxNodeConfig },
    })),
  ),
];

/** In the order in which to send them. A resize is early, so that no slow or refused change holds it up. */
export function updatesFor(
  actual: PoolSettings,
  wanted: DesiredPool,
  size?: { byZone: number[]; wanted: number },
): Update[] {
  const needed = ({ fields, write, rollsNodes }: Remedy): Update[] => {
    const found = differences(actual, wanted, fields);
    if (found.length === 0) return [];
    return [{ differences: found, write: write(wanted, actual), rollsNodes: rollsNodes ?? false }];
  };
  const resize = size?.byZone.some((count) => count !== size.wanted) ? [resizing(size)] : [];
  return [...needed(AUTOSCALING), ...resize, ...REMEDIES.flatMap(needed)];
}

function resizing({ byZone, wanted }: { byZone: number[]; wanted: number }): Update {
  const from = [...new Set(byZone)].join(', ');
  return {
    differences: [{ field: 'nodeCount', from, to: String(wanted) }],
    write: { call: 'setSize', body: wanted },
    rollsNodes: false,
  };
}

/** What GKE cannot change in a pool that exists. */
export function fixedDifferences(actual: PoolSettings, wanted: DesiredPool): Difference[] {
  return differences(actual, wanted, ['spot', 'serviceAccount', 'guestAccelerators']);
}

/** The same for two specs between which no replacement lies. */
export function fixedDigest({ config }: DesiredPool): string {
  return digest(JSON.stringify([config.spot, config.serviceAccount, config.accelerators]));
}

export function describeDifferences(all: Difference[]): string {
  return all.map(({ field, from, to }) => `${field} from ${from} to ${to}`).join('; ');
}
