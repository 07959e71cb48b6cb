// Each node pool and zone of a cluster is an offering, named for the pool.
import type { Offering } from '../../../core/fleet/offering.js';
import type { Catalogue, Unavailable } from '../../../core/fleet/provider.js';
import type { GkeLocation, GkeSpec } from '../../../core/api/gke-fields.js';
import { parseGroupUrl, type ClusterFeatures, type MachineType, type NodePool } from './api.js';
import type { GkeCluster } from './api.js';
import { isInBlueGreen } from './blue-green.js';
import type { KubeEnv } from './kube-env.js';
import { nodeTemplateOf, type PoolFacts } from './node-template.js';
import { isSpot } from './hardware.js';
import { priceOfPool, type Price } from './prices.js';
import type { PriceList } from './prices/rates.js';

/** What Google says of one cluster. */
export interface ClusterFacts {
  location: GkeLocation;
  pools: NodePool[];
  machineTypes: MachineType[];
  features: ClusterFeatures;
  /** By pool, for those whose instance template could be read. */
  kubeEnvs: Map<string, KubeEnv>;
  /** The region's prices, the best source first. */
  prices: PriceList[];
  /** What the cluster gives a new pool. Without it, the zones are guessed from the location. */
  newPools?: GkeCluster['newPools'];
  /** Tells the pools that we created from all others. Without it, none is ours. */
  installation?: string;
}

const TAKES_NODES = ['RUNNING', 'RECONCILING', 'RUNNING_WITH_ERROR'];

/** It holds every pool, so that a machine in one that the group no longer names has drifted. */
export function toCatalogue(spec: GkeSpec, facts: ClusterFacts): Catalogue {
  const { location, pools, machineTypes, features, kubeEnvs } = facts;
  const missing = (spec.nodePools ?? []).filter(
    (name) => !pools.some((pool) => pool.name === name),
  );
  const unavailable = missing.map((name) => poolNotFound(name, location));
  const offerings: Offering[] = [];
  for (const pool of pools) {
    const type = machineTypes.find(({ name }) => name === pool.config.machineType);
    const price = type && priceOfPool(pool, type, facts.prices, spec.prices);
    const refusal = whyRefused(pool) ?? (type ? undefined : typeNotFound(pool));
    if (!refusal && type && price !== undefined) {
      offerings.push(
        ...offeringsOf({ pool, type, features, kubeEnv: kubeEnvs.get(pool.name) }, price),
      );
    } else {
      unavailable.push({ ...(refusal ?? priceUnknown(pool)), ...(isSpot(pool) && { spot: true }) });
    }
  }
  return { location: { gke: location }, offerings, unavailable };
}

export function zonesOf({ instanceGroupUrls }: NodePool): string[] {
  return [...new Set(instanceGroupUrls.map((url) => parseGroupUrl(url).zone))].sort();
}

/** Why no node may be added to the pool now. */
export function whyRefused(pool: NodePool): Unavailable | undefined {
  const { name: id, autoscaling, status } = pool;
  if (autoscaling.enabled) {
    const message = `GKE's own autoscaler manages node pool ${id}, and the two would undo each other. Turn its autoscaling off.`;
    return { id, reason: 'AutoscaledByGke', message };
  }
  if (TAKES_NODES.includes(status) && pool.instanceGroupUrls.length > 0) return undefined;
  return { id, reason: 'PoolNotReady', message: `Node pool ${id} is ${status} and takes no node.` };
}

export function poolNotFound(id: string, { cluster }: GkeLocation): Unavailable {
  return { id, reason: 'PoolNotFound', message: `Cluster ${cluster} has no node pool ${id}.` };
}

function typeNotFound({ name: id, config }: NodePool): Unavailable {
  const message = `Google does not describe ${config.machineType}, the machine type of node pool ${id}.`;
  return { id, reason: 'MachineTypeUnknown', message };
}

function priceUnknown({ name: id, config }: NodePool): Unavailable {
  const parts = [config.machineType, ...config.accelerators.map((gpu) => gpu.acceleratorType)];
  const message = `The price of node pool ${id} (${parts.join(' with ')}) is not known. Give it in spec.gke.prices.`;
  return { id, reason: 'PriceUnknown', message };
}

export function offeringsOf(
  facts: PoolFacts,
  price: Price,
  zones = zonesOf(facts.pool),
): Offering[] {
  const { pool, type } = facts;
  return zones.map((zone) => ({
    id: pool.name,
    machineType: type.name,
    zone,
    ...(isSpot(pool) && { spot: true }),
    ...price,
    billedAsListed: true,
    cpu: type.guestCpus,
    memoryMB: type.memoryMb,
    ...nodeTemplateOf(facts, zone),
    ...(pool.version && { version: `v${pool.version}` }),
    upgrading: pool.status !== 'RUNNING',
    ...(isInBlueGreen(pool) && {
      removalsWaitFor: `GKE's blue-green upgrade of pool ${pool.name}`,
    }),
  }));
}
