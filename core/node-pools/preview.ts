// What `plan` says of a GcpGkeNodePool.
import type { GkeNodePool } from '../resources/gke-node-pool.js';
import { keyOf } from '../resources/names.js';
import type { NodeGroup } from '../resources/node-group.js';
import { fixedDifferences, updatesFor } from './changes.js';
import { desiredPool, poolNameOf } from './desired.js';
import { countToKeep, intentOf, moves, settle, type Intent } from './intent.js';
import { scalerOf, type PoolPlace, type Survey } from './survey.js';
import type { Difference } from './traits.js';

export interface PoolPlan {
  /** `namespace/name` of the resource. */
  nodePool: string;
  action: 'create' | 'adopt' | 'update' | 'replace' | 'delete' | 'retain' | 'blocked' | 'none';
  changes: (Difference & { inPlace: boolean })[];
  reason: string;
}

/** A pool in the input, and the copy of it that came first, if that is how it stands now. */
export interface DeclaredPool {
  resource: GkeNodePool;
  current?: GkeNodePool;
}

export function planLive(resource: GkeNodePool, survey: Survey): PoolPlan {
  const intent = intentOf(resource, survey);
  if (intent.action !== 'adopt') return toPlan(resource, intent);
  // What follows the adoption is what people need to know.
  const status = { claim: { ...intent.found.ref, established: true } };
  const then = planLive({ ...resource, status }, { ...survey, own: intent.found, site: undefined });
  const action = ['none', 'update'].includes(then.action) ? 'adopt' : then.action;
  return { ...then, action, reason: `The pool is taken over. ${then.reason}` };
}

/** With no Google to ask, the pool is taken to be as `current` declares it. */
export function planOffline(
  { resource, current }: DeclaredPool,
  groups: Pick<NodeGroup, 'spec'>[],
): PoolPlan {
  if (!current) return toPlan(resource, { action: 'create' });
  const [was, wanted] = [desiredPool(current), desiredPool(resource)];
  const unmet = [...moves(placeOf(current), placeOf(resource)), ...fixedDifferences(was, wanted)];
  const isScaled = scalerOf(placeOf(resource), groups) !== undefined;
  const count = countToKeep({ ...resource, status: current.status }, isScaled);
  const size = count === undefined ? undefined : { byZone: [was.initialNodeCount], wanted: count };
  return toPlan(resource, settle(resource, { unmet, updates: updatesFor(was, wanted, size) }));
}

function placeOf(resource: GkeNodePool): PoolPlace {
  const { clusterProjectId: project, clusterName: cluster, clusterLocation } = resource.spec;
  return { project, cluster, location: clusterLocation, pool: poolNameOf(resource) };
}

export function blocked(resource: GkeNodePool, reason: string): PoolPlan {
  return { nodePool: keyOf(resource.metadata), action: 'blocked', changes: [], reason };
}

function toPlan(
  resource: GkeNodePool,
  intent: Exclude<Intent, { action: 'create' | 'adopt' }> | { action: 'create' },
): PoolPlan {
  const plan = (
    action: PoolPlan['action'],
    reason: string,
    fixed: Difference[] = [],
  ): PoolPlan => ({
    nodePool: keyOf(resource.metadata),
    action,
    changes: fixed.map((difference) => ({ ...difference, inPlace: false })),
    reason,
  });
  switch (intent.action) {
    case 'create':
      return plan('create', describeNew(resource));
    case 'replace':
      return plan('replace', 'The pool is drained, deleted and created again.', intent.differences);
    case 'rebuild':
      return plan('replace', 'The pool was left half made.');
    case 'delete':
      return plan('delete', 'The pool is drained and deleted.');
    case 'release':
      return plan('retain', 'The resource goes, and leaves any pool as it is.');
    case 'keep': {
      const { updates, obstacle, unmet } = intent;
      const rolls = updates.some(({ rollsNodes }) => rollsNodes);
      const effect = `The pool is changed in place${rolls ? ', and GKE replaces its nodes' : ''}.`;
      const unblocked =
        updates.length > 0 ? plan('update', effect) : plan('none', 'The pool is as declared.');
      const result = obstacle ? plan('blocked', obstacle.message, unmet) : unblocked;
      const inPlace = updates.flatMap(({ differences }) => differences);
      result.changes.push(...inPlace.map((difference) => ({ ...difference, inPlace: true })));
      return result;
    }
  }
}

function describeNew(resource: GkeNodePool): string {
  const { nodeCount, autoscaling: bounds = {}, clusterName, spot } = resource.spec;
  const { name, config } = desiredPool(resource);
  const perZone = nodeCount ?? (bounds.maxNodes && `${bounds.minNodes ?? 0}-${bounds.maxNodes}`);
  const size =
    perZone === undefined
      ? `${bounds.totalMinNodes ?? 0}-${bounds.totalMaxNodes} in all`
      : `${perZone} a zone`;
  return `Pool ${name} in cluster ${clusterName}: ${spot ? 'Spot ' : ''}${config.machineType}, ${size}.`;
}
