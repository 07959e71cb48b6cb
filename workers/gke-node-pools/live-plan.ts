import { withWorkloads } from '../../activities/gke-node-pools/pool-nodes.js';
import { readNeighbours, Surveyor } from '../../activities/gke-node-pools/survey.js';
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { GoogleError } from '../../providers/gke/core/failures.js';
import {
  afterAdoption,
  planLive,
  planOf,
  type PoolPlan,
} from '../../core/gke-node-pools/preview.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { keyOf } from '../../core/api/names.js';
import { openGoogle } from '../google.js';
import { lookAtCluster } from '../live-world.js';
import type { ClusterOptions } from '../options.js';

const NO_CREDENTIALS = 'Not compared: pass --google-secret-name or --google-workload-identity.';

/** Compares the cluster's resources, or else the declared ones, with Google's pools. */
export function planLivePools(
  options: ClusterOptions,
  declared?: GkeNodePool[],
): Promise<PoolPlan[]> {
  return lookAtCluster(options, (kube, log) => planAll({ kube, log }, options, declared));
}

async function planAll(
  { kube, log }: { kube: KubeClient; log: Logger },
  options: ClusterOptions,
  declared?: GkeNodePool[],
): Promise<PoolPlan[]> {
  const neighbours = await readNeighbours(kube).catch((error: unknown) => {
    // Someone who does not use GKE need have neither the CRD nor the right to read it.
    if (!options.google && isStatus(error, 403, 404)) return { pools: [], groups: [] };
    throw error;
  });
  const resources = declared?.map((pool) => asApplied(pool, neighbours.pools)) ?? neighbours.pools;
  if (resources.length === 0) return [];
  if (!options.google) return resources.map((pool) => planOf(pool, 'blocked', NO_CREDENTIALS));

  const google = await openGoogle(kube, options.google, { log });
  const surveyor = new Surveyor(google.client, () => Promise.resolve(neighbours));
  const planOne = async (pool: GkeNodePool): Promise<PoolPlan> => {
    try {
      const known = await surveyor.recall(pool);
      const [resource, survey] = afterAdoption(known, await surveyor.survey(known));
      const clients = { kube, google: google.client };
      const withPods = await withWorkloads(clients, resource, survey, Date.now()).catch(
        (error: unknown) => {
          // Whoever may not read the pods is still told what would change.
          if (isStatus(error, 403)) return survey;
          throw error;
        },
      );
      return planLive(resource, withPods, { now: Date.now(), isAdoption: resource !== known });
    } catch (error) {
      if (error instanceof GoogleError) return planOf(pool, 'blocked', error.message);
      throw error;
    }
  };
  return Promise.all(resources.map(planOne)).finally(() => google.stop());
}

function asApplied(pool: GkeNodePool, stored: GkeNodePool[]): GkeNodePool {
  const current = stored.find(({ metadata }) => keyOf(metadata) === keyOf(pool.metadata));
  return current ? { ...current, spec: pool.spec } : { ...pool, status: undefined };
}
