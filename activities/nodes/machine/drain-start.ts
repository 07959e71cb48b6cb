// The checks before a node is cordoned, and the record of a drain that was refused or undone.
import { isByBudget, isDenial } from '../../../adapters/kubernetes/refusals.js';
import { uniqBy } from '../../../core/collections.js';
import { phaseOf } from '../../../core/fleet/machine.js';
import { nextLookAt } from '../../../core/lifecycle/next-look.js';
import { cancelRemoval } from '../../../core/lifecycle/transitions.js';
import { failureOf } from '../../../core/drain/drain-failure.js';
import {
  contextOf,
  nextDrainStep,
  whyNotStart,
  type Drain,
} from '../../../core/drain/drain-step.js';
import type { Blocker } from '../../../core/scale-down/verdicts.js';
import type { Phase } from '../../../core/api/phases.js';
import type { Retirement, VpsieNode } from '../../../core/api/vpsie-node.js';
import { isMovable } from '../../../core/scheduling/pod.js';
import { fromTimestamp } from '../../../core/time.js';
import { firstRefused, toBlocker } from '../../drain/evictions.js';
import { countBlocked } from '../blocked.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus, recordGroupEvent } from './status.js';
import { haltOf, lookAt, simulations } from './next-step.js';

/** A drain that is not to start, and when to ask again. */
interface Postponement {
  record: VpsieNode | undefined;
  note: string;
  until: number;
}

/** Undefined if the drain can start. Otherwise the record says why not. */
export async function holdDrain(
  dependencies: Dependencies,
  record: VpsieNode,
  retirement: Retirement,
): Promise<Postponement | undefined> {
  const drain = await lookAt(dependencies, record, { retirement });
  const isPlanned = retirement.code !== 'Deleted' && phaseOf(record) !== 'Failed';
  const blocker =
    (isPlanned ? undefined : await unplannedBlocker(dependencies, record, drain)) ??
    (await denial(dependencies, drain));
  if (!blocker) return undefined;
  const after = isRecorded(blocker, record) ? record : await refuse(dependencies, record, blocker);
  const since = fromTimestamp(after?.status?.drainFailedAt) ?? drain.now;
  const until = Math.min(nextLookAt(since, drain.now), blocker.until ?? Infinity);
  return { record: after, note: `Not drained, because ${blocker.reason}`, until };
}

/** Calls the removal off, and stores the cause. Undefined if the record is gone. */
export async function recordFailure(
  dependencies: Dependencies,
  record: VpsieNode,
  { blocker, message, from }: { blocker: Blocker; message: string; from: readonly Phase[] },
): Promise<VpsieNode | undefined> {
  const failure = failureOf(blocker, contextOf(await lookAt(dependencies, record)));
  const edited = await updateStatus(dependencies, record, from, (current, now) =>
    cancelRemoval(current, { message, failure }, now),
  );
  if (!edited?.changed) return edited?.after;
  countBlocked(dependencies.metrics, edited.after, blocker.code);
  // A change of phase has recorded its own Events already.
  if (phaseOf(edited.before) === phaseOf(edited.after)) {
    dependencies.events.record(record, { reason: 'NodeDrainFailed', message, warning: true });
    const event = { reason: 'ScaleDownFailed', message: `${record.metadata.name}: ${message}` };
    recordGroupEvent(dependencies, record, { ...event, warning: true });
  }
  return edited.after;
}

/** No watch says when a webhook or a policy stops refusing an eviction, so a dry run has to. */
export async function retryRefusal(
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<VpsieNode> {
  const { cache, kube } = dependencies;
  const { drainFailure: failure, nodeName } = record.status ?? {};
  if (!failure?.refused) return record;
  const pod = cache.cluster.pods.get(failure.pod ?? '');
  const pods = pod && pod.nodeName === nodeName ? [pod] : [];
  if (await firstRefused(kube, pods, (refusal) => !isByBudget(refusal))) return record;
  const edited = await updateStatus(dependencies, record, [phaseOf(record)], ({ status }) => ({
    ...status,
    drainFailure: status?.drainFailure && { ...status.drainFailure, refused: false },
  }));
  return edited?.after ?? record;
}

/** The cheap checks come first, so that a machine that stays blocked costs no simulation. */
async function unplannedBlocker(
  dependencies: Dependencies,
  record: VpsieNode,
  drain: Drain,
): Promise<Blocker | undefined> {
  const { retirement } = drain.machine;
  const blocker = (await haltOf(dependencies, record, retirement)) ?? whyNotStart(drain);
  if (blocker ?? !drain.cluster.pods.some(isMovable)) return blocker;
  return simulations(async () => {
    const whole = await lookAt(dependencies, record, { retirement, withRoom: true });
    return dependencies.planner.ask('whyNotStart', whole);
  });
}

/** One pod stands for its replicas here. The drain tries them all before its first eviction. */
async function denial({ kube }: Dependencies, drain: Drain): Promise<Blocker | undefined> {
  const step = nextDrainStep(drain);
  if (step.kind !== 'proceed' || contextOf(drain).settings.force) return undefined;
  const samples = uniqBy(step.tryFirst, ({ shape }) => shape.id);
  const refused = await firstRefused(kube, samples, isDenial);
  return refused && toBlocker(refused, 'the API server refuses to evict');
}

function isRecorded({ code, pod, isOld }: Blocker, { status }: VpsieNode): boolean {
  const known = status?.drainFailure;
  const isSame = known?.code === code && known.pod === pod && known.refused !== false;
  return !status?.retirement && (isOld ?? isSame);
}

async function refuse(
  dependencies: Dependencies,
  record: VpsieNode,
  blocker: Blocker,
): Promise<VpsieNode | undefined> {
  // The API server's own words give the budget's figures.
  const pod = dependencies.cache.cluster.pods.get(blocker.pod ?? '');
  const pods = pod && blocker.code === 'PodDisruptionBudget' ? [pod] : [];
  const refused = await firstRefused(dependencies.kube, pods, isByBudget);
  const detail = refused ? `. ${refused.refusal.message}` : '';
  const message = `The drain cannot start: ${blocker.reason}${detail}`;
  return recordFailure(dependencies, record, { blocker, message, from: [phaseOf(record)] });
}
