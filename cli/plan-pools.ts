// The part of `plan` that is about GcpGkeNodePools.
import type { Command } from 'commander';
import { isStatus } from '../adapters/kubernetes/errors.js';
import { planOffline, type PoolPlan } from '../core/gke-node-pools/preview.js';
import { counted } from '../core/text.js';
import { clusterOptions } from '../workers/options.js';
import { table } from './table.js';
import type { SourcedWorld } from './world-source.js';

/** With Google credentials, pools that are declared in files are also compared with the real ones. */
export async function planPools(world: SourcedWorld, command: Command): Promise<PoolPlan[]> {
  const { nodePools: declared, fleet } = world;
  const options = clusterOptions(command);
  if (declared && (!options.google || declared.length === 0))
    return declared.map((pool) => planOffline(pool, fleet.groups));
  const { planLivePools } = await import('../workers/gke-node-pools/live-plan.js');
  const resources = declared?.map(({ resource }) => resource);
  return planLivePools(options, resources).catch((error: unknown) => {
    // Google may be on only because the worker has it on, and this user may not read its Secret.
    const isInherited = command.getOptionValueSource('googleSecretName') === 'config';
    if (!isInherited || !isStatus(error, 403, 404)) throw error;
    return planLivePools({ ...options, google: undefined }, resources);
  });
}

export function poolTable(plans: PoolPlan[]): string {
  const rows = plans.flatMap(({ nodePool, action, reason, changes }) => [
    { POOL: nodePool, ACTION: action, WHAT: reason },
    ...changes.map(({ field, from, to }) => ({
      POOL: '',
      ACTION: '',
      WHAT: `  ${field}: ${from} -> ${to}`,
    })),
  ]);
  return table(`${counted(plans.length, 'GKE node pool')}:`, rows);
}
