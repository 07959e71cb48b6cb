// What `plan` says of a GcpGkeNodePool.
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { keyOf } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import { fixedDifferences, updatesFor, type Disruption } from './changes.js';
import { declaredEntries, desiredPool, poolNameOf } from './desired.js';
import { planDrain } from './drain-plan.js';
import { keysOf } from './entries.js';
import { countToKeep, intentOf, moves, settle, type Intent } from './intent.js';
import { isAdopted } from './origin.js';
import { observedStatus } from './status.js';
import { stepsFor } from './steps.js';
import { savedSettings } from './successor.js';
import { scalerOf, type PoolPlace, type Survey } from './survey.js';
import type { Difference } from './traits.js';
import { overlay } from './wanted.js';

const TAKEN_OVER = 'The pool is taken over.';
const MAY_EXIST =
  'If it exists, it is adopted instead: pass Google credentials to see what would change.';
const UNSEEN =
  'An adopted pool may have settings that the files do not show: pass Google credentials to compare.';
const EFFECTS: Record<Disruption['kind'], string> = {
  roll: 'GKE replaces its nodes',
  shrink: 'the nodes that it has too many are drained and deleted',
  dropZones: 'the nodes of the zones that it leaves are drained and deleted',
  taint: 'the pods that do not tolerate its new taints are evicted',
  delete: 'it is drained and deleted',
};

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

/** What follows an adoption is what people need to know. Anything else is returned as it is. */
export function afterAdoption(resource: GkeNodePool, survey: Survey): [GkeNodePool, Survey] {
  const intent = intentOf(resource, survey);
  if (intent.action !== 'adopt') return [resource, survey];
  const status = observedStatus(resource, survey, intent);
  return [
    { ...resource, status },
    { ...survey, own: intent.found, target: undefined },
  ];
}

/** Takes what `afterAdoption` returns. */
export function planLive(
  resource: GkeNodePool,
  survey: Survey,
  { now, isAdoption }: { now: number; isAdoption: boolean },
): PoolPlan {
  const intent = intentOf(resource, survey);
  if (intent.action === 'adopt') throw new Error('An adoption must be planned from its result');
  const plan = toPlan(resource, intent);
  const waits = stepsFor(intent, resource, survey).flatMap((step) => {
    const { disruption } = step;
    if (!disruption || !(survey.cluster ?? survey.membership?.isElsewhere)) return [];
    const drain = planDrain({ ...step, disruption }, resource, survey, { now });
    return 'obstacle' in drain ? drain.obstacle.message : [];
  });
  const reason = [...(isAdoption ? [TAKEN_OVER] : []), plan.reason, ...waits].join(' ');
  const isPlain = ['none', 'update'].includes(plan.action);
  return { ...plan, reason, action: isAdoption && isPlain ? 'adopt' : plan.action };
}

/** With no Google to ask, the pool is taken to be as `current` declares it. */
export function planOffline(
  { resource, current }: DeclaredPool,
  groups: Pick<NodeGroup, 'spec'>[],
): PoolPlan {
  if (!current) {
    const plan = toPlan(resource, { action: 'create' });
    return resource.spec.adoptExisting ? { ...plan, reason: `${plan.reason} ${MAY_EXIST}` } : plan;
  }
  const adopted = current.status?.claim
    ? isAdopted(current)
    : (current.spec.adoptExisting ?? false);
  const entries = declaredEntries(current, { adopted });
  const declared = desiredPool(current);
  const saved = savedSettings(current)?.pool;
  const was = saved ?? { ...declared, config: { ...declared.config, ...entries } };
  const wanted = overlay(resource, was, {
    adopted,
    ours: current.status?.applied ?? keysOf(entries),
  });
  const unmet = [...moves(placeOf(current), placeOf(resource)), ...fixedDifferences(was, wanted)];
  const isScaled = scalerOf(placeOf(resource), groups) !== undefined;
  const count = countToKeep({ ...resource, status: current.status }, isScaled);
  const size = count === undefined ? undefined : { byZone: [was.initialNodeCount], wanted: count };
  const plan = toPlan(
    resource,
    settle(resource, { unmet, updates: updatesFor(was, wanted, size) }),
  );
  return adopted && !saved ? { ...plan, reason: `${plan.reason} ${UNSEEN}` } : plan;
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
      const effects = updates.flatMap(({ disruption }) =>
        disruption ? EFFECTS[disruption.kind] : [],
      );
      const effect = `${['The pool is changed in place', ...new Set(effects)].join(', and ')}.`;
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
  const { autoscaling: bounds = {}, clusterName, spot } = resource.spec;
  const { nodeCount = resource.spec.autoscaling ? undefined : 0 } = resource.spec;
  const { name, config } = desiredPool(resource);
  const perZone = nodeCount ?? (bounds.maxNodes && `${bounds.minNodes ?? 0}-${bounds.maxNodes}`);
  const size =
    perZone === undefined
      ? `${bounds.totalMinNodes ?? 0}-${bounds.totalMaxNodes} in all`
      : `${perZone} a zone`;
  return `Pool ${name} in cluster ${clusterName}: ${spot ? 'Spot ' : ''}${config.machineType}, ${size}.`;
}
