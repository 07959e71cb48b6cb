// How each difference between a pool and its spec is put right.
import { digest } from '../digest.js';
import { parseGroupUrl, type GkeTaint } from '../../providers/gke/core/api.js';
import type * as api from '../../providers/gke/core/api.js';
import type { DesiredPool } from './desired.js';
import { differences, type Difference, type Field } from './traits.js';

/** One call to Google. */
export type Write =
  | { call: 'createPool'; body: api.NewNodePool }
  | { call: 'updatePool'; body: api.PoolUpdate }
  | { call: 'setAutoscaling'; body: api.PoolAutoscaling }
  | { call: 'setManagement'; body: api.PoolManagement }
  | { call: 'setSize'; body: number }
  | { call: 'growZone'; group: api.GroupRef; body: number }
  /** Deletes the instances that the drain has emptied, by name. */
  | { call: 'deleteInstances' }
  | { call: 'deletePool' };

/** What a write does to the pods on the pool. */
export type Disruption =
  /** GKE recreates every node, and honours budgets for only an hour on each. */
  | { kind: 'roll' }
  | { kind: 'shrink'; perZone: number }
  | { kind: 'dropZones'; zones: string[] }
  /** NoExecute taints, which delete the pods that do not tolerate them. */
  | { kind: 'taint'; taints: GkeTaint[] }
  | { kind: 'delete' };

export interface Update {
  differences: Difference[];
  write: Write;
  disruption?: Disruption;
  /** It waits for any update before it that changes one of these. */
  after?: string[];
}

/** The size of each zone, in the order of the pool's instance groups, and the size to have. */
interface Sizing {
  byZone: number[];
  groupUrls?: string[];
  wanted: number;
}

type UpdateRule = (wanted: DesiredPool, actual: DesiredPool) => Update[];
type Build<T> = (wanted: DesiredPool, actual: DesiredPool) => T;

function updateRule(fields: Field[], build: Build<Omit<Update, 'differences'>>): UpdateRule {
  return (wanted, actual) => {
    const found = differences(actual, wanted, fields);
    return found.length > 0 ? [{ differences: found, ...build(wanted, actual) }] : [];
  };
}

const put = (body: api.PoolUpdate): Write => ({ call: 'updatePool', body });

function inPlace(field: Field, body: Build<api.PoolUpdate>): UpdateRule {
  return updateRule([field], (...pools) => ({ write: put(body(...pools)) }));
}

function rolling(fields: Field[], body: Build<api.PoolUpdate>): UpdateRule {
  return updateRule(fields, (...pools) => ({
    write: put(body(...pools)),
    disruption: { kind: 'roll' },
    after: ['upgradeSettings'],
  }));
}

const AUTOSCALING = updateRule(['autoscaling'], ({ autoscaling }) => ({
  write: { call: 'setAutoscaling', body: autoscaling ?? { enabled: false } },
}));

const TAINTS = updateRule(['taints'], ({ config }, actual) => {
  const isNew = ({ key, value, effect }: GkeTaint): boolean =>
    !actual.config.taints.some((t) => t.key === key && t.value === value && t.effect === effect);
  const taints = config.taints.filter((taint) => taint.effect === 'NO_EXECUTE' && isNew(taint));
  return {
    write: put({ taints: { taints: config.taints } }),
    disruption: taints.length > 0 ? { kind: 'taint', taints } : undefined,
  };
});

/** New zones come in a request of their own, so that the pods of the old ones have somewhere to go. */
const ZONES: UpdateRule = (wanted, actual) => {
  const { locations: to } = wanted;
  if (!to) return [];
  const from = actual.locations ?? [];
  const both = { ...wanted, locations: [...new Set([...to, ...from])] };
  const zones = from.filter((zone) => !to.includes(zone));
  const drop = updateRule(['nodeLocations'], ({ locations }) => ({
    write: put({ locations }),
    disruption: { kind: 'dropZones', zones },
    after: ['nodeLocations'],
  }));
  const add = inPlace('nodeLocations', ({ locations }) => ({ locations }));
  return [...add(both, actual), ...drop(wanted, both)];
};

/** The kubelet settings that a spec can name. The pool's others are sent back as they are. */
const UNSET_KUBELET_FIELDS: Record<keyof api.KubeletConfig, undefined> = {
  cpuManagerPolicy: undefined,
  cpuCfsQuota: undefined,
  cpuCfsQuotaPeriod: undefined,
  podPidsLimit: undefined,
};

/** GKE takes only one kind of change in each call. */
const QUICK: UpdateRule[] = [
  updateRule(['management'], ({ management }) => ({
    write: { call: 'setManagement', body: management },
  })),
  inPlace('upgradeSettings', ({ upgradeSettings }) => ({
    upgradeSettings: { ...upgradeSettings, strategy: upgradeSettings.strategy ?? 'SURGE' },
  })),
  inPlace('nodeLabels', ({ config }) => ({ labels: { labels: config.labels } })),
  TAINTS,
  inPlace('networkTags', ({ config }) => ({ tags: { tags: config.tags } })),
  ZONES,
];

const ROLLING: UpdateRule[] = [
  rolling(['resourceLabels'], ({ config }) => ({
    resourceLabels: { labels: config.resourceLabels },
  })),
  rolling(['machineType', 'diskType', 'diskSizeGb'], ({ config }) => ({
    machineType: config.machineType,
    diskType: config.diskType,
    diskSizeGb: config.diskSizeGb?.toString(),
  })),
  rolling(['imageType'], ({ config }) => ({ imageType: config.imageType })),
  rolling(['kubeletConfig'], ({ config }, actual) => ({
    kubeletConfig: {
      ...actual.config.kubeletConfig,
      ...UNSET_KUBELET_FIELDS,
      ...config.kubeletConfig,
    },
  })),
  rolling(['sysctls'], ({ config }, actual) => ({
    linuxNodeConfig: { ...actual.config.linuxNodeConfig, sysctls: {}, ...config.linuxNodeConfig },
  })),
];

/** In the order in which to send them: room is added before any is taken, and slow changes come last. */
export function updatesFor(actual: DesiredPool, wanted: DesiredPool, size?: Sizing): Update[] {
  const needed = (rules: UpdateRule[]): Update[] => rules.flatMap((one) => one(wanted, actual));
  return [
    ...needed([AUTOSCALING]),
    ...(size ? growth(size) : []),
    ...needed(QUICK),
    ...(size ? shrinkage(size) : []),
    ...needed(ROLLING),
  ];
}

function growth({ byZone, groupUrls = [], wanted }: Sizing): Update[] {
  if (byZone.every((size) => size >= wanted)) return [];
  if (byZone.every((size) => size <= wanted)) {
    return [resizing(byZone, wanted, { call: 'setSize', body: wanted })];
  }
  // setSize acts on every zone, and would take undrained nodes out of the larger ones.
  if (groupUrls.length !== byZone.length) return [];
  return groupUrls.map(parseGroupUrl).flatMap((group, index) => {
    const size = byZone[index] ?? wanted;
    const write: Write = { call: 'growZone', group, body: wanted };
    return size < wanted ? resizing([size], wanted, write) : [];
  });
}

function shrinkage({ byZone, wanted }: Sizing): Update[] {
  const larger = byZone.filter((size) => size > wanted);
  if (larger.length === 0) return [];
  const update = resizing(larger, wanted, { call: 'deleteInstances' });
  return [{ ...update, disruption: { kind: 'shrink', perZone: wanted } }];
}

function resizing(sizes: number[], wanted: number, write: Write): Update {
  const difference = { field: 'nodeCount', from: [...new Set(sizes)].join(', '), to: `${wanted}` };
  return { differences: [difference], write, after: ['autoscaling'] };
}

/** The updates that wait for no other. */
export function readyUpdates(updates: Update[]): Update[] {
  return updates.filter(({ after = [] }, index) => {
    const earlier = updates.slice(0, index).flatMap((update) => update.differences);
    return !earlier.some(({ field }) => after.includes(field));
  });
}

/** What GKE cannot change in a pool that exists. */
export function fixedDifferences(actual: DesiredPool, wanted: DesiredPool): Difference[] {
  return differences(actual, wanted, ['spot', 'serviceAccount', 'guestAccelerators']);
}

/** A digest of the settings that only a replacement can change. */
export function fixedDigest({ config }: DesiredPool): string {
  return digest(JSON.stringify([config.spot, config.serviceAccount, config.accelerators]));
}

export function describeDifferences(all: Difference[]): string {
  return all.map(({ field, from, to }) => `${field} from ${from} to ${to}`).join('; ');
}
