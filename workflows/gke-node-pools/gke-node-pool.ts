import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { PoolActivities } from '../../activities/gke-node-pools/index.js';
import type { ObjectRef } from '../../core/api/names.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { remoteSteps } from '../steps.js';

const steps = (summary: string, startToCloseTimeout: '5m' | '365 days' = '5m'): PoolActivities =>
  remoteSteps<PoolActivities>({
    summary,
    startToCloseTimeout,
    heartbeatTimeout: startToCloseTimeout === '5m' ? undefined : '8s',
  });

const { reviewNodePool } = steps('Compare the pool with its spec');
const { changeNodePool } = steps('Send one change to GKE');
const { awaitNodePool } = steps('Wait for GKE', '365 days');
const { drainAndChangeNodePool } = steps('Drain nodes, then send the change', '365 days');
const { releaseNodePool } = steps('Let the resource go');

/**
 * Keeps one GKE node pool as its GcpGkeNodePool declares it, one request at a time. Each step
 * reads the resource and the pool afresh, so none can be repeated by a retry or a Reset.
 */
export async function gkeNodePool(pool: ObjectRef): Promise<void> {
  const changes = new Changes();
  while (!historyIsLong()) {
    const review = await reviewNodePool(pool);
    if (review) setCurrentDetails(review.summary.map(plain).join('\n\n'));
    const next = review?.next ?? { act: 'release' };
    switch (next.act) {
      case 'send':
        await changeNodePool(pool, next.step);
        break;
      case 'drain':
        await drainAndChangeNodePool(pool, next.step);
        break;
      case 'await':
        await awaitNodePool(pool);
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

/** A namesake's signals come to this id, so its run follows at once. */
async function end(pool: ObjectRef): Promise<void> {
  const successor = await releaseNodePool(pool);
  if (successor) await continueAsNew<typeof gkeNodePool>(successor);
}
