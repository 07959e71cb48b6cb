import { continueAsNew, sleep } from '@temporalio/workflow';
import pLimit, { type LimitFunction } from 'p-limit';
import type { RefusedWrite } from '../../core/decisions/blocked-groups.js';
import { SECOND } from '../../core/time.js';
import { Changes, historyIsLong } from '../changes.js';
import { localSteps, remoteSteps } from '../steps.js';
import { IndependentSteps } from './independent-steps.js';
import { OpenRequests } from './open-requests.js';

// Each has one attempt. Its loop tries again, so that a step that keeps failing stops no other.
const once = { retry: { maximumAttempts: 1 } };
const { decideScaleUp, recheckRemovals, releaseHeldNodes } = localSteps(once);
// A local step would keep signals from reaching the workflow, and so hold up purchases.
const { decideScaleDown } = remoteSteps({ ...once, summary: 'Plan removals' });

const WAIT_AFTER_RECHECK = SECOND;
const WAIT_AFTER_FAILURE = 15 * SECOND;

interface Granter {
  requests: OpenRequests;
  steps: IndependentSteps;
  /** Grants are made one at a time, each knowing of all before it. That is what holds the caps. */
  inTurn: LimitFunction;
  /** The Nodes that ProvisioningRequests count on, which a plan of removals may be too old to know. */
  bookedNodes: Set<string | undefined>;
}

/**
 * Decides what the whole cluster should buy and remove, and sends each group its share. It is the one
 * place that grants, so that the caps hold across groups.
 */
export async function autoscaler(refusals: RefusedWrite[] = []): Promise<never> {
  const changes = new Changes();
  const steps = new IndependentSteps();
  const requests = new OpenRequests(refusals, changes, steps);
  const granter = { requests, steps, inTurn: pLimit(1), bookedNodes: new Set<string>() };
  return Promise.race([keepScalingUp(granter, changes), keepScalingDown(granter, changes.fork())]);
}

async function keepScalingUp(
  { requests, steps, inTurn, bookedNodes }: Granter,
  changes: Changes,
): Promise<never> {
  for (;;) {
    // A request is void once its run has ended. A new run begins by deciding, so no change is lost.
    await inTurn(async () => {
      if (historyIsLong() && requests.isEmpty())
        await continueAsNew<typeof autoscaler>(requests.memory().refusals);
    });
    const decision = await steps.run('Purchases', () =>
      inTurn(async () => {
        bookedNodes.clear();
        const decided = await decideScaleUp(requests.memory(), requests.epoch());
        for (const name of decided.bookedNodes ?? []) bookedNodes.add(name);
        await requests.send(decided.requests);
        return decided;
      }),
    );
    const releaseAt = await steps.run('Releasing held nodes', async () =>
      decision?.hasHeldNodes === false ? undefined : releaseHeldNodes(),
    );
    steps.show('Purchases', decision?.summary);
    const retryAt = steps.nextRetry('Purchases', 'Releasing held nodes');
    const lookAt = Math.min(decision?.recheckAt ?? Infinity, releaseAt ?? Infinity, retryAt);
    await changes.next(lookAt, 'Next look at pending pods');
  }
}

async function keepScalingDown(
  { requests, steps, inTurn, bookedNodes }: Granter,
  changes: Changes,
): Promise<never> {
  for (;;) {
    const decision = await steps.run('Removals', async () => {
      const decided = await decideScaleDown({ ...requests.memory(), unwritten: [] });
      if (decided.requests.length === 0) return decided;
      const granted = await inTurn(async () => {
        const stillRight = await recheckRemovals(
          decided.requests.filter(
            ({ retire }) => !retire.some(({ nodeName }) => bookedNodes.has(nodeName)),
          ),
          requests.memory(),
          requests.epoch(),
        );
        await requests.send(stillRight);
        return stillRight;
      });
      const isWritten = await requests.allWritten(granted);
      if (isWritten && granted.length === decided.requests.length) return decided;
      // Deciding again at once would most likely meet the same obstacle.
      const pause = Math.max(decided.pause, isWritten ? WAIT_AFTER_RECHECK : WAIT_AFTER_FAILURE);
      return { ...decided, pause, recheckAt: Date.now() };
    });
    steps.show('Removals', decision?.summary);
    if (decision?.pause)
      await sleep(decision.pause, { summary: 'Pause between plans of removals' });
    const lookAt = Math.min(decision?.recheckAt ?? Infinity, steps.nextRetry('Removals'));
    await changes.next(lookAt, 'Next look at unneeded nodes');
  }
}
