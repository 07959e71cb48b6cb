// What `plan` says of a GcpGkeNodePool.
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { keyOf } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import { fixedDifferences, updatesFor, type Disruption } from './changes.js';
import { declaredEntries, desiredPool } from './desired.js';
import { planDrain } from './drain-plan.js';
import { keysOf } from './entries.js';
import { countToKeep, moves, settle, type Intent } from './intent.js';
import { isAdopted } from './origin.js';
import { observedStatus } from './status.js';
import { isDisruptive, situationOf } from './steps.js';
import { savedSettings } from './successor.js';
import { placeOf, scalerOf, type Survey } from './survey.js';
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

/** If the pool is about to be adopted, returns both as they will be afterwards. */
export function afterAdoption(resource: GkeNodePool, survey: Survey): [GkeNodePool, Survey] {
  const situation = situationOf(resource, survey);
  const { intent } = situation;
  if (intent.action !== 'adopt') return [resource, survey];
  const adopted = { ...resource, status: observedStatus(situation) };
  return [adopted, { ...survey, own: intent.found, target: undefined }];
}

/** Takes what `afterAdoption` returns. */
export function planLive(
  resource: GkeNodePool,
  survey: Survey,
  { now, isAdoption }: { now: number; isAdoption: boolean },
): PoolPlan {
  const situation = situationOf(resource, survey);
  const { intent, steps, cluster, membership } = situation;
  const plan = toPlan(resource, intent);
  const waits = steps.filter(isDisruptive).flatMap((step) => {
    if (!cluster && !membership?.isElsewhere) return [];
    const drain = planDrain(step, { ...situation, now });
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
    const reason = describeNew(resource);
    return planOf(
      resource,
      'create',
      resource.spec.adoptExisting ? `${reason} ${MAY_EXIST}` : reason,
    );
  }
  const adopted = current.status?.claim
    ? isAdopted(current)
    : (current.spec.adoptExisting ?? false);
  const entries = declaredEntries(current, { adopted });
  const declared = desiredPool(current);
  const saved = savedSettings(current)?.pool;
  const was = saved ?? { ...declared, config: { ...declared.config, ...entries } };
  const ours = current.status?.applied ?? keysOf(entries);
  const wanted = overlay(resource, was, { adopted, ours });
  const unmet = [...moves(placeOf(current), placeOf(resource)), ...fixedDifferences(was, wanted)];
  const isScaled = scalerOf(placeOf(resource), groups) !== undefined;
  const count = countToKeep({ ...resource, status: current.status }, isScaled);
  const size = count === undefined ? undefined : { byZone: [was.initialNodeCount], wanted: count };
  const updates = updatesFor(was, wanted, size);
  const plan = toPlan(resource, settle(resource, { unmet, updates }));
  return adopted && !saved ? { ...plan, reason: `${plan.reason} ${UNSEEN}` } : plan;
}

export function planOf(
  resource: GkeNodePool,
  action: PoolPlan['action'],
  reason: string,
): PoolPlan {
  return { nodePool: keyOf(resource.metadata), action, changes: [], reason };
}

function toPlan(resource: GkeNodePool, intent: Intent): PoolPlan {
  const marked = (differences: Difference[], inPlace: boolean): PoolPlan['changes'] =>
    differences.map((difference) => ({ ...difference, inPlace }));
  switch (intent.action) {
    case 'adopt':
      throw new Error('An adoption must be planned from its result');
    case 'create':
      return planOf(resource, 'create', describeNew(resource));
    case 'replace': {
      const plan = planOf(resource, 'replace', 'The pool is drained, deleted and created again.');
      return { ...plan, changes: marked(intent.differences, false) };
    }
    case 'rebuild':
      return planOf(resource, 'replace', 'The pool was left half made.');
    case 'delete':
      return planOf(resource, 'delete', 'The pool is drained and deleted.');
    case 'release':
      return planOf(resource, 'retain', 'The resource goes, and leaves any pool as it is.');
    case 'keep': {
      const { updates, obstacle, unmet = [] } = intent;
      const inPlace = updates.flatMap(({ differences }) => differences);
      const changes = [...marked(unmet, false), ...marked(inPlace, true)];
      if (obstacle) return { ...planOf(resource, 'blocked', obstacle.message), changes };
      if (updates.length === 0) return planOf(resource, 'none', 'The pool is as declared.');
      const effects = updates.flatMap(({ disruption }) =>
        disruption ? EFFECTS[disruption.kind] : [],
      );
      const reason = `${['The pool is changed in place', ...new Set(effects)].join(', and ')}.`;
      return { ...planOf(resource, 'update', reason), changes };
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
