import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import { Changes, historyIsLong } from './changes.js';
import { plain } from './display.js';
import { longSteps, quickSteps } from './steps.js';

const { decidePurchases, decideRemovals, openHeldNodes } = quickSteps();
// Not local: a local step would start before the decision that it carries out was stored.
const { recordGrants } = longSteps({ summary: 'Write the decision on the VPSieNodes' });

/**
 * The one place that grants purchases and removals. A decision enters the history, with the names
 * of its VPSieNodes, before it is written, so a repeated write cannot grant anything twice.
 */
export async function autoscaler(): Promise<never> {
  const changes = new Changes();
  let grantings = 0;
  while (!historyIsLong()) {
    const purchases = await decidePurchases(grantings);
    if (purchases.grants) await recordGrants(purchases.grants);

    const opensAt = purchases.holding ? await openHeldNodes() : undefined;

    const removals = await decideRemovals();
    if (removals.grants) await recordGrants(removals.grants);

    if (purchases.grants || removals.grants) grantings++;
    setCurrentDetails([purchases.summary, removals.summary].map(plain).join('\n\n'));
    const nextLook = Math.min(purchases.recheckAt, removals.recheckAt, opensAt ?? Infinity);
    await changes.next(nextLook, 'Next look at the cluster');
  }
  // A new run begins by planning, so a `changed` signal that is pending here is not lost.
  return continueAsNew<typeof autoscaler>();
}
