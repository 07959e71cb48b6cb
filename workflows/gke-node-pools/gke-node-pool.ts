import { continueAsNew, setCurrentDetails, type ActivityOptions } from '@temporalio/workflow';
import type { PoolActivities } from '../../activities/gke-node-pools/index.js';
import type { ZoneOperations } from '../../activities/gke-node-pools/requests.js';
import type { ObjectRef } from '../../core/api/names.js';
import type { PoolDrainMemory } from '../../core/gke-node-pools/drain-progress.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { drain, type DrainState } from '../drain/drain.js';
import { remoteSteps, unlessFailed } from '../steps.js';

interface PoolDrain {
  /** The id of the change that the drain is for. */
  step: string;
  state?: DrainState<PoolDrainMemory>;
}

/** The default timeout leaves time to list every pod of a large cluster. */
const steps = (summary: string, options?: ActivityOptions): PoolActivities =>
  remoteSteps<PoolActivities>({ summary, startToCloseTimeout: '1m', ...options });

/** Each attempt is one look, and a failure means "not yet". */
const polling = (limit: '2m' | '1h'): ActivityOptions => ({
  startToCloseTimeout: '30s',
  scheduleToCloseTimeout: limit,
  retry: { initialInterval: '200ms', backoffCoefficient: 1.3, maximumInterval: '10s' },
});

const { reviewNodePool } = steps('Compare the pool with its spec');
const { changeNodePool } = steps('Send one change to GKE', { startToCloseTimeout: '35s' });
const { checkNodePool } = steps('Wait for GKE', polling('1h'));
const { checkZoneOperations } = steps('Wait for Compute Engine', polling('2m'));
const { cordonNodePool } = steps('Try every eviction as a dry run, then cordon the nodes', {
  startToCloseTimeout: '30m',
  heartbeatTimeout: '1m',
});
const { drainNodePoolRound } = steps('Evict the pods that are due, or send the change');
const { undoNodePoolDrain } = steps('Record why the drain failed');
const { releaseNodePool } = steps('Let the resource go');

/**
 * Keeps one GKE node pool as its GcpGkeNodePool declares it, one request at a time. Each step
 * reads the resource and the pool afresh, so none can be repeated by a retry or a Reset.
 *
 * @param unfinishedDrain Only a run that continues as new during a drain passes this.
 */
export async function gkeNodePool(pool: ObjectRef, unfinishedDrain?: PoolDrain): Promise<void> {
  const changes = new Changes();
  if (unfinishedDrain) await drainAndChange(pool, changes, unfinishedDrain);
  while (!historyIsLong()) {
    const review = await reviewNodePool(pool);
    if (review) setCurrentDetails(review.summary.map(plain).join('\n\n'));
    const next = review?.next ?? { act: 'release' };
    switch (next.act) {
      case 'send':
        await awaitOperations(pool, await changeNodePool(pool, next.step));
        break;
      case 'drain':
        await drainAndChange(pool, changes, { step: next.step });
        break;
      case 'await':
        await unlessFailed(checkNodePool(pool));
        break;
      case 'rest':
        await changes.next(next.until, 'Next attempt');
        break;
      case 'release':
        return end(pool);
    }
  }
  await continueAsNew<typeof gkeNodePool>(pool);
}

async function drainAndChange(
  pool: ObjectRef,
  changes: Changes,
  { step, state: resumed }: PoolDrain,
): Promise<void> {
  const outcome = await drain<PoolDrainMemory, ZoneOperations>(
    {
      cordon: () => cordonNodePool(pool, step),
      round: (request) => drainNodePoolRound(pool, step, request),
      continueAsNew: (state) => continueAsNew<typeof gkeNodePool>(pool, { step, state }),
      changes,
    },
    resumed,
  );
  const sent =
    outcome.kind === 'blocked' ? await undoNodePoolDrain(pool, step, outcome) : outcome.result;
  await awaitOperations(pool, sent);
}

async function awaitOperations(pool: ObjectRef, sent: ZoneOperations | undefined): Promise<void> {
  if (!sent || (await unlessFailed(checkZoneOperations(pool, sent)))) return;
  await checkZoneOperations(pool, sent, { isLastLook: true });
}

/** A resource that was created again under the same name shares this workflow id, so it runs next. */
async function end(pool: ObjectRef): Promise<void> {
  const successor = await releaseNodePool(pool);
  if (successor) await continueAsNew<typeof gkeNodePool>(successor);
}
