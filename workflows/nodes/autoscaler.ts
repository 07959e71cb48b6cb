import { ApplicationFailure, continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { Grants } from '../../activities/nodes/autoscaler/grants.js';
import type { Memory } from '../../activities/nodes/autoscaler/purchases.js';
import type { RefusedWrite } from '../../core/groups/blocked-purchases.js';
import { SECOND } from '../../core/time.js';
import { Changes, historyIsLong } from '../changes.js';
import { plain } from '../display.js';
import { IndependentSteps } from './independent-steps.js';
import { remoteSteps, localSteps } from '../steps.js';

// One attempt each: the loop tries again, so that a step that keeps failing stops no other.
const { decidePurchases, decideRemovals, openHeldNodes } = localSteps({
  retry: { maximumAttempts: 1 },
});
// Not local: a local step would start before the decision that it carries out was stored. Its
// attempts end when the decision expires, and no other is made while one could still write.
const { recordGrants } = remoteSteps({ summary: 'Write the decision on the VPSieNodes' });

const REMOVAL_RETRY = 15 * SECOND;

/**
 * The one place that grants purchases and removals. A decision enters the history, with the names
 * of its VPSieNodes, before it is written, so a repeated write cannot grant anything twice.
 */
export async function autoscaler(refusals: RefusedWrite[] = []): Promise<never> {
  const changes = new Changes();
  const steps = new IndependentSteps();
  const memory: Memory = { grantings: 0, refusals };
  while (!historyIsLong()) {
    const purchases = await steps.run('Purchases', async () => {
      const decision = await decidePurchases(memory);
      // Pods whose group has just turned out to refuse go to another at once.
      if (!(await carryOut(decision.grants, memory))) changes.note();
      return decision;
    });
    const opensAt = await steps.run('Opening new nodes', async () =>
      purchases?.holding === false ? undefined : openHeldNodes(),
    );
    const removals = await steps.run('Removals', async () => {
      const decision = await decideRemovals(memory.refusals);
      const isDone = await carryOut(decision.grants, memory);
      return isDone ? decision : { ...decision, recheckAt: Date.now() + REMOVAL_RETRY };
    });

    const lines = [...steps.problems(), purchases?.summary, removals?.summary];
    setCurrentDetails(lines.flatMap((line) => (line ? plain(line) : [])).join('\n\n'));
    const times = [purchases?.recheckAt, removals?.recheckAt, opensAt, steps.nextRetry()];
    await changes.next(
      Math.min(...times.map((time) => time ?? Infinity)),
      'Next look at the cluster',
    );
  }
  // A new run begins by planning, so a `changed` signal that is pending here is not lost.
  return continueAsNew<typeof autoscaler>(memory.refusals);
}

/** False if some of it was refused. */
async function carryOut(grants: Grants | undefined, memory: Memory): Promise<boolean> {
  if (!grants) return true;
  memory.grantings++;
  const { refusals, incomplete, problem } = await recordGrants(grants, memory.refusals);
  memory.refusals = refusals;
  if (problem) throw ApplicationFailure.create({ message: problem });
  return !incomplete;
}
