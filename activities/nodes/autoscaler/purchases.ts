import { randomUUID } from 'node:crypto';
import { isSameJson } from '../../../adapters/kubernetes/store.js';
import { groupKeyOf } from '../../../core/fleet/machine.js';
import { isUnconfirmed } from '../../../core/groups/authority.js';
import {
  blockedCondition,
  isWorthReporting,
  retryTime,
  unableToBuy,
  type Obstacles,
  type RefusedWrite,
} from '../../../core/groups/blocked-purchases.js';
import { toNewMachine, type NewMachine } from '../../../core/groups/grants.js';
import { awaitsProvider, type ResolvedGroup } from '../../../core/groups/resolve.js';
import { learn } from '../../../core/forecast/learning.js';
import { paced } from '../../../core/scale-up/pace.js';
import type { Launch, PurchasePlan } from '../../../core/scale-up/plan-purchases.js';
import { mergeConditions } from '../../../core/api/conditions.js';
import { refOf } from '../../../core/api/names.js';
import type { NodeGroupStatus } from '../../../core/api/node-group.js';
import { isHeld } from '../../../core/scheduling/node.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { SECOND } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { validFromNow, type Validity } from '../validity.js';
import { readWorld, type ResolvedWorld } from '../world.js';
import { createWantedGroups } from './dynamic-groups.js';
import type { Grants } from './grants.js';
import { PodNotifier } from './explainer.js';
import { Reporter, type Report } from './reports.js';

export interface Decision {
  grants?: Grants;
  summary: string;
  /** When to decide again, though nothing changes. */
  recheckAt: number;
}

/** What the workflow remembers from one decision to the next. */
export interface Memory {
  /** How many decisions this run of the workflow has tried to write down. */
  grantings: number;
  refusals: RefusedWrite[];
}

export interface PurchaseActivities {
  decidePurchases: (memory: Memory) => Promise<Decision & { holding: boolean }>;
}

/** Keeps a decision well inside Temporal's payload limit; the next pass buys the rest. */
const MOST_PURCHASES = 1000;
/** No watch says when a provider is back or a refused write would work, so we look again. */
export const RETRY_PERIOD = 15 * SECOND;

export function createPurchaseActivities(dependencies: Dependencies): PurchaseActivities {
  const { planner, groups, timings } = dependencies;
  const explainer = new PodNotifier(dependencies);
  const lessonReporter = new Reporter(dependencies);
  const conditionReporter = new Reporter(dependencies);
  let caughtUpWith: string | undefined;

  /** Only this workflow grants, so a cache that has shown its last grant shows them all. */
  async function worldAfter({ runId }: Validity, grantings: number): Promise<ResolvedWorld> {
    const last = `${runId}/${grantings}`;
    const world = await readWorld(dependencies, { hasEveryGrant: last === caughtUpWith });
    caughtUpWith = last;
    return world;
  }

  /** Before planning, so that the plan already uses what joined nodes have shown. */
  function learnFromNodes({ cluster, fleet, now }: ResolvedWorld): Promise<boolean> {
    const reports = fleet.groups.flatMap((group) => {
      if (group.halted?.code === 'Unmanaged') return [];
      const lessons = learn(group, fleet.machines, cluster, now);
      const { learned = [], unhelpful = [] } = group.status;
      if (isSameJson({ learned, unhelpful }, lessons)) return [];
      group.status = { ...group.status, ...lessons };
      return statusReport(group, (status) => ({ ...status, ...lessons }));
    });
    return lessonReporter.writeAll(reports);
  }

  function reportObstacles({ fleet, now }: ResolvedWorld, obstacles: Obstacles): Promise<boolean> {
    const reports = fleet.groups.flatMap((group) => {
      const finding = group.halted?.code !== 'Unmanaged' && blockedCondition(group, obstacles);
      if (!finding) return [];
      const withFinding = (status: NodeGroupStatus): NodeGroupStatus => ({
        ...status,
        conditions: mergeConditions(status.conditions, [finding], now),
      });
      const isKnown = isSameJson(withFinding(group.status), group.status);
      return isKnown ? [] : statusReport(group, withFinding);
    });
    return conditionReporter.writeAll(reports);
  }

  function statusReport(
    { resource }: ResolvedGroup,
    edit: (status: NodeGroupStatus) => NodeGroupStatus,
  ): Report {
    return {
      subject: resource,
      write: () => groups.editStatus(refOf(resource), ({ status = {} }) => edit(status)),
    };
  }

  return {
    async decidePurchases(memory) {
      const validity = validFromNow();
      const world = await worldAfter(validity, memory.grantings);
      const refusals = holdBackRefused(dependencies, world, memory.refusals);
      const hasLearned = await learnFromNodes(world);
      const plan = await planner.ask('planPurchases', world);
      explainer.explain(plan, world);
      const hasReported = await reportObstacles(world, { ...plan, refusals });
      await createWantedGroups(dependencies, plan, world);
      const due = paced(plan.launch, world);
      const purchases = toPurchases(due.launch.slice(0, MOST_PURCHASES), world, newPlanId());
      const unsettled =
        plan.launch.length > 0 ||
        plan.waiting.length > 0 ||
        refusals.length > 0 ||
        !(hasLearned && hasReported) ||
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

/**
 * Keeps the groups whose writes were refused from buying, and returns the refusals that still count.
 * A group whose last record cannot be confirmed stays held, or every retry would leave one more.
 */
export function holdBackRefused(
  { cache }: Dependencies,
  { fleet, now }: ResolvedWorld,
  all: RefusedWrite[],
): RefusedWrite[] {
  if (all.length === 0) return [];
  const stuck = new Set(cache.records.all().filter(isUnconfirmed).map(groupKeyOf));
  const refusals = all.filter((one) => stuck.has(one.group) || isWorthReporting(one, now));
  fleet.groups = fleet.groups.map((group) => {
    const refusal = refusals.find((one) => one.group === group.key);
    const isHeldBack = refusal && (stuck.has(group.key) || now < retryTime(refusal));
    return isHeldBack ? unableToBuy(group, refusal.message) : group;
  });
  return refusals;
}

export function newPlanId(): string {
  return randomUUID().slice(0, 13);
}

export function toPurchases(
  launches: Launch[],
  { fleet }: ResolvedWorld,
  plan: string,
): NewMachine[] {
  return launches.flatMap((launch, index) => {
    const group = fleet.groups.find(({ key }) => key === launch.group);
    return group ? [toNewMachine(launch, group, { plan, serial: String(index) })] : [];
  });
}

function summarize(plan: PurchasePlan, { cluster }: ResolvedWorld): string {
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
