import { sumOf } from '../collections.js';
import { mergeConditions, type ConditionUpdate } from '../api/conditions.js';
import type { GkeNodePool, GkeNodePoolStatus } from '../api/gke-node-pool.js';
import { fixedDifferences, fixedDigest } from './changes.js';
import { declaredEntries, desiredPool } from './desired.js';
import { appliedAfter, keysOf } from './entries.js';
import type { Obstacle } from './intent.js';
import { isAdopted } from './origin.js';
import type { Situation } from './steps.js';
import { settingsToKeep } from './successor.js';
import { withoutPause, type FoundPool } from './survey.js';
import { appliedTo, wantedPool } from './wanted.js';

const IN_SYNC = 'InSync';
const SERVING = ['RUNNING', 'RECONCILING'];

/** The part of the status that follows from what was seen. */
export function observedStatus(situation: Situation): GkeNodePoolStatus {
  const { resource, own, target, scaledBy } = situation;
  const { metadata, spec, status = {} } = resource;
  const { nodeCount } = spec;
  const bounds =
    spec.autoscaling ??
    (own && nodeCount === undefined ? keptBounds(withoutPause(own, resource)) : {});
  const isAutoscaled = scaledBy !== undefined || status.initialNodeCount === nodeCount;
  return {
    nodePoolName: (own ?? target)?.ref.pool,
    instanceGroupUrls: own?.pool.instanceGroupUrls ?? [],
    currentNodeCount: sumOf(own?.sizes ?? [], (size) => size),
    minNodes: nodeCount ?? bounds.minNodes ?? bounds.totalMinNodes ?? 0,
    maxNodes: nodeCount ?? bounds.maxNodes ?? bounds.totalMaxNodes,
    observedGeneration: metadata.generation,
    claim: claimFor(situation),
    ...settingsOnRecord(situation),
    initialNodeCount: isAutoscaled ? nodeCount : undefined,
    conditions: status.conditions,
  };
}

/** The bounds of a pool whose spec leaves its size out. */
function keptBounds({ pool, sizes }: FoundPool): NonNullable<GkeNodePool['spec']['autoscaling']> {
  const { enabled, minNodeCount, maxNodeCount, totalMinNodeCount, totalMaxNodeCount } =
    pool.autoscaling;
  const largest = Math.max(0, ...sizes);
  if (!enabled) return { minNodes: Math.min(largest, ...sizes), maxNodes: largest };
  return maxNodeCount
    ? { minNodes: minNodeCount, maxNodes: maxNodeCount }
    : { minNodes: totalMinNodeCount, maxNodes: totalMaxNodeCount };
}

function settingsOnRecord({ resource, own, scaledBy, intent }: Situation): GkeNodePoolStatus {
  const { applied, adoptedSettings } = resource.status ?? {};
  const isScaled = scaledBy !== undefined;
  if (intent.action === 'adopt') {
    const { found } = intent;
    const declared = declaredEntries(resource, { adopted: true });
    return {
      applied: appliedAfter({}, { declared, actual: found.pool.config, adopted: true }),
      adoptedSettings: settingsToKeep(found, isScaled),
    };
  }
  if (!own) {
    const isNew = intent.action === 'create' && !adoptedSettings;
    return { applied: isNew ? keysOf(desiredPool(resource).config) : applied, adoptedSettings };
  }
  // A pool that is coming, going or being upgraded does not show its usual size.
  const isSteady = own.pool.status.startsWith('RUNNING') || !adoptedSettings;
  const isKept = isSteady && isAdopted(resource, own.pool);
  const kept = isKept ? settingsToKeep(withoutPause(own, resource), isScaled) : adoptedSettings;
  return { applied: appliedTo(resource, own.pool), adoptedSettings: kept };
}

function claimFor({ resource, own, operation, intent }: Situation): GkeNodePoolStatus['claim'] {
  const { claim, adoptedSettings } = resource.status ?? {};
  // A pool that our operation has yet to make must not be forgotten.
  if (!own && operation && operation.status !== 'DONE') return claim;
  if (intent.action === 'create') {
    // A pool that is made in the place of an adopted one is held on the same terms.
    const origin = adoptedSettings ? 'Adopted' : 'Created';
    const madeFrom = fixedDigest(desiredPool(resource));
    return { ...intent.ref, origin, established: false, madeFrom };
  }
  if (intent.action === 'adopt') {
    return { ...intent.found.ref, origin: 'Adopted', established: true };
  }
  if (!own) return undefined;
  const wanted = wantedPool(resource, own.pool);
  return {
    ...own.ref,
    origin: isAdopted(resource, own.pool) ? 'Adopted' : 'Created',
    established: Boolean(claim?.established) || own.pool.status.startsWith('RUNNING'),
    madeFrom: fixedDifferences(own.pool, wanted).length > 0 ? claim?.madeFrom : undefined,
  };
}

export function inSync({ resource, own, scaledBy }: Situation): Obstacle {
  const remarks = [
    'The pool is as declared.',
    scaledBy && `NodeGroup ${scaledBy} chooses its size.`,
    own && isAdopted(resource, own.pool) && 'It was adopted, and keeps what the spec leaves out.',
  ];
  return { reason: IN_SYNC, message: remarks.filter(Boolean).join(' ') };
}

export function withConditions(
  status: GkeNodePoolStatus,
  { own, synced, now }: { own?: FoundPool; synced: Obstacle; now: number },
): GkeNodePoolStatus {
  const ready = own ? readiness(own) : toCondition('Ready', false, synced);
  const updates = [ready, toCondition('Synced', synced.reason === IN_SYNC, synced)];
  return { ...status, conditions: mergeConditions(status.conditions, updates, now) };
}

/** For trouble met outside a full look. What is known of a pool that exists is kept. */
export function withTrouble(
  resource: GkeNodePool,
  trouble: Obstacle,
  now: number,
): GkeNodePoolStatus {
  const { status = {}, metadata } = resource;
  const types = status.instanceGroupUrls?.length ? ['Synced'] : ['Ready', 'Synced'];
  const updates = types.map((type) => toCondition(type, false, trouble));
  const conditions = mergeConditions(status.conditions, updates, now);
  return { ...status, observedGeneration: metadata.generation, conditions };
}

function readiness({ pool: { status, conditions } }: FoundPool): ConditionUpdate {
  const reason = status
    .toLowerCase()
    .replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
  const message = conditions
    .map((condition) => condition.message)
    .join(' ')
    .slice(0, 1000);
  return toCondition('Ready', SERVING.includes(status), { reason: reason || 'Unknown', message });
}

function toCondition(type: string, holds: boolean, { reason, message }: Obstacle): ConditionUpdate {
  return { type, holds, reason, message };
}
