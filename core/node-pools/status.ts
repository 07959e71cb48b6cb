import { sumOf } from '../collections.js';
import { mergeConditions, type Finding } from '../resources/conditions.js';
import type { GkeNodePool, GkeNodePoolStatus } from '../resources/gke-node-pool.js';
import { fixedDifferences, fixedDigest } from './changes.js';
import { desiredPool } from './desired.js';
import type { Intent, Obstacle } from './intent.js';
import type { FoundPool, Survey } from './survey.js';

const IN_SYNC = 'InSync';
const SERVING = ['RUNNING', 'RECONCILING'];

/** The part of the status that follows from what was seen. */
export function observedStatus(
  resource: GkeNodePool,
  survey: Survey,
  intent: Intent,
): GkeNodePoolStatus {
  const { metadata, spec, status = {} } = resource;
  const { own, site, scaledBy } = survey;
  const { nodeCount, autoscaling: bounds } = spec;
  const isAutoscaled = scaledBy !== undefined || status.initialNodeCount === nodeCount;
  return {
    nodePoolName: (own ?? site)?.ref.pool,
    instanceGroupUrls: own?.pool.instanceGroupUrls ?? [],
    currentNodeCount: sumOf(own?.sizes ?? [], (size) => size),
    minNodes: nodeCount ?? bounds?.minNodes ?? bounds?.totalMinNodes ?? 0,
    maxNodes: nodeCount ?? bounds?.maxNodes ?? bounds?.totalMaxNodes,
    observedGeneration: metadata.generation,
    claim: claimFor(resource, survey, intent),
    initialNodeCount: isAutoscaled ? nodeCount : undefined,
    conditions: status.conditions,
  };
}

function claimFor(
  resource: GkeNodePool,
  { own, operation }: Survey,
  intent: Intent,
): GkeNodePoolStatus['claim'] {
  const [claim, wanted] = [resource.status?.claim, desiredPool(resource)];
  // A pool that our operation has yet to make must not be forgotten.
  if (!own && operation && operation.status !== 'DONE') return claim;
  if (intent.action === 'create') {
    return { ...intent.ref, established: false, madeFrom: fixedDigest(wanted) };
  }
  if (intent.action === 'adopt') return { ...intent.found.ref, established: true };
  if (!own) return undefined;
  return {
    ...own.ref,
    established: Boolean(claim?.established) || own.pool.status.startsWith('RUNNING'),
    madeFrom: fixedDifferences(own.pool, wanted).length > 0 ? claim?.madeFrom : undefined,
  };
}

export function inSync(resource: GkeNodePool, { own, scaledBy }: Survey): Obstacle {
  const scopes = own?.pool.config.oauthScopes.toSorted().join(' ');
  const hasOwnScopes = scopes !== desiredPool(resource).config.oauthScopes.toSorted().join(' ');
  const remarks = [
    'The pool is as declared.',
    scaledBy && `NodeGroup ${scaledBy} chooses its size.`,
    own && hasOwnScopes && 'It keeps the OAuth scopes that it was made with.',
  ];
  return { reason: IN_SYNC, message: remarks.filter(Boolean).join(' ') };
}

export function withConditions(
  status: GkeNodePoolStatus,
  { own, synced, now }: { own?: FoundPool; synced: Obstacle; now: number },
): GkeNodePoolStatus {
  const ready = own ? readiness(own) : finding('Ready', false, synced);
  const findings = [ready, finding('Synced', synced.reason === IN_SYNC, synced)];
  return { ...status, conditions: mergeConditions(status.conditions, findings, now) };
}

/** For trouble met outside a full look. What is known of a pool that exists is kept. */
export function withTrouble(
  resource: GkeNodePool,
  trouble: Obstacle,
  now: number,
): GkeNodePoolStatus {
  const { status = {}, metadata } = resource;
  const types = status.instanceGroupUrls?.length ? ['Synced'] : ['Ready', 'Synced'];
  const findings = types.map((type) => finding(type, false, trouble));
  const conditions = mergeConditions(status.conditions, findings, now);
  return { ...status, observedGeneration: metadata.generation, conditions };
}

function readiness({ pool: { status, conditions } }: FoundPool): Finding {
  const reason = status
    .toLowerCase()
    .replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
  const message = conditions
    .map((condition) => condition.message)
    .join(' ')
    .slice(0, 1000);
  return finding('Ready', SERVING.includes(status), { reason: reason || 'Unknown', message });
}

function finding(type: string, holds: boolean, { reason, message }: Obstacle): Finding {
  return { type, holds, reason, message };
}
