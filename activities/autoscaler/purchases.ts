import { randomUUID } from 'node:crypto';
import { isSameJson } from '../../adapters/kubernetes/store.js';
import { toPurchase, type Purchase } from '../../core/groups/grants.js';
import { awaitsProvider } from '../../core/groups/resolve.js';
import { learn } from '../../core/planning/purchases/learning.js';
import { paced } from '../../core/planning/purchases/pace.js';
import type { Launch, PurchasePlan } from '../../core/planning/purchases/plan-purchases.js';
import { refOf } from '../../core/resources/names.js';
import { isHeld } from '../../core/scheduling/node.js';
import { needsNode } from '../../core/scheduling/pod.js';
import { SECOND } from '../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import type { Validity } from '../validity.js';
import { readWorld, type World } from '../world.js';
import { createWantedGroups } from './dynamic-groups.js';
import type { GrantGate } from './gate.js';
import type { Grants } from './grants.js';
import { Explainer } from './explainer.js';

export interface Decision {
  grants?: Grants;
  summary: string;
  /** When to decide again, though nothing changes. */
  recheckAt: number;
}

export interface PurchaseActivities {
  /** @param grantings How many decisions this run of the workflow has had written down. */
  decidePurchases: (grantings?: number) => Promise<Decision & { holding: boolean }>;
}

/** Keeps a decision well inside Temporal's payload limit; the next pass buys the rest. */
const MOST_PURCHASES = 1000;
/** No watch says when a provider is back or a refused write would work, so we look again. */
export const RETRY_PERIOD = 15 * SECOND;

export function createPurchaseActivities(
  dependencies: Dependencies,
  gate: GrantGate,
): PurchaseActivities {
  const { planner, groups, timings } = dependencies;
  const explainer = new Explainer(dependencies);
  let caughtUpWith: string | undefined;

  /** Only this workflow grants, so a cache that has shown its last grant shows them all. */
  async function worldAfter({ runId }: Validity, grantings?: number): Promise<World> {
    const last = grantings === undefined ? undefined : `${runId}/${grantings}`;
    const hasEveryGrant = last !== undefined && last === caughtUpWith;
    const world = await readWorld(dependencies, { hasEveryGrant });
    caughtUpWith = last;
    return world;
  }

  /** Before planning, so that the plan already uses what joined nodes have shown. */
  async function learnFromNodes({ cluster, fleet, now }: World): Promise<void> {
    for (const group of fleet.groups) {
      if (group.halted?.code === 'Unmanaged') continue;
      const lessons = learn(group, fleet.machines, cluster, now);
      const { learned = [], unhelpful = [] } = group.status;
      if (isSameJson({ learned, unhelpful }, lessons)) continue;
      group.status = { ...group.status, ...lessons };
      await groups.editStatus(refOf(group.resource), ({ status }) => ({ ...status, ...lessons }));
    }
  }

  return {
    async decidePurchases(grantings) {
      const validity = await gate.beginDecision();
      const world = await worldAfter(validity, grantings);
      await learnFromNodes(world);
      const plan = await planner.ask('planPurchases', world);
      explainer.explain(plan, world);
      await createWantedGroups(dependencies, plan, world);
      const due = paced(plan.launch, world);
      const purchases = toPurchases(due.launch.slice(0, MOST_PURCHASES), world, newPlanId());
      const unsettled =
        plan.launch.length > 0 ||
        plan.waiting.length > 0 ||
        world.fleet.groups.some(awaitsProvider);
      return {
        grants: purchases[0] && { purchases, removals: [], validity },
        holding: world.cluster.nodes.some(isHeld),
        summary: summarize(plan, world),
        recheckAt: Math.min(
          plan.recheckAt ?? Infinity,
          due.recheckAt,
          world.now + Math.min(timings.syncPeriod, unsettled ? RETRY_PERIOD : Infinity),
        ),
      };
    },
  };
}

export function newPlanId(): string {
  return randomUUID().slice(0, 13);
}

export function toPurchases(launches: Launch[], { fleet }: World, plan: string): Purchase[] {
  return launches.flatMap((launch, index) => {
    const group = fleet.groups.find(({ key }) => key === launch.group);
    return group ? [toPurchase(launch, group, { plan, serial: String(index) })] : [];
  });
}

function summarize(plan: PurchasePlan, { cluster }: World): string {
  const pending = cluster.pods.filter(needsNode).length;
  const [stuck] = plan.unschedulable;
  return [
    `Pending pods: ${pending}.`,
    plan.launch.length > 0 &&
      `Machines being bought: ${plan.launch.length}, for ${plan.monthlyCost.toFixed(2)} a month.`,
    stuck && `No machine helps ${plan.unschedulable.length}; ${stuck.pod.key}: ${stuck.reason}`,
  ]
    .filter(Boolean)
    .join(' ');
}
