import { monotonicNow } from '../../../adapters/clock.js';
import { isSameJson } from '../../../adapters/kubernetes/store.js';
import type { RefusedWrite } from '../../../core/groups/blocked-purchases.js';
import type { ResolvedGroup } from '../../../core/groups/resolve.js';
import { requesterOf } from '../../../core/lifecycle/retirement.js';
import type { RemovalPlan } from '../../../core/scale-down/plan-removals.js';
import { restBetweenPasses } from '../../../core/decisions/rest.js';
import type { Proposal } from '../../../core/api/disruption-fields.js';
import { keyOf, refOf } from '../../../core/api/names.js';
import { toTimestamp } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { validFromNow } from '../validity.js';
import { readWorld, type ResolvedWorld } from '../world.js';
import type { Grants } from './grants.js';
import {
  holdBackRefused,
  newPlanId,
  RETRY_PERIOD,
  toPurchases,
  type Decision,
} from './purchases.js';
import { Reporter, type Report } from './reports.js';
import { recordVerdict } from './verdicts.js';

export interface RemovalActivities {
  decideRemovals: (refusals: RefusedWrite[]) => Promise<Decision>;
}

export function createRemovalActivities(dependencies: Dependencies): RemovalActivities {
  const { planner, cache, groups, events, log, timings, startedAt } = dependencies;
  const reporter = new Reporter(dependencies);
  let lastBrake: string | undefined;
  let resting: { summary: string; until: number } | undefined;

  function verdictReports({ verdicts }: RemovalPlan): Report[] {
    return verdicts.flatMap((verdict) => {
      const subject = cache.records.get(verdict.machine);
      return subject ? { subject, write: () => recordVerdict(dependencies, verdict) } : [];
    });
  }

  function proposalReports({ proposals }: RemovalPlan, { fleet }: ResolvedWorld): Report[] {
    return fleet.groups.flatMap((group) => {
      const proposal = proposals.find((one) => one.group === group.key)?.proposal;
      if (isSameJson(proposal, group.status.proposal)) return [];
      return { subject: group.resource, write: () => recordProposal(group, proposal) };
    });
  }

  async function recordProposal(
    { resource, status: seen }: ResolvedGroup,
    proposal: Proposal | undefined,
  ): Promise<void> {
    await groups.editStatus(refOf(resource), ({ status }) => {
      // An approval may have arrived since the plan was made.
      const same = proposal && status?.proposal?.id === proposal.id;
      const approvedAt = same ? status.proposal?.approvedAt : undefined;
      return { ...status, proposal: proposal && { ...proposal, approvedAt } };
    });
    if (!proposal || proposal.id === seen.proposal?.id) return;
    const message = `${proposal.summary}. Send the approve signal to allow it.`;
    events.record(resource, { reason: 'PlanCreated', message });
  }

  function announceBrake(brake: string | undefined, { fleet }: ResolvedWorld): void {
    if (brake && !lastBrake) {
      for (const { resource } of fleet.groups) {
        events.record(resource, { reason: 'SafetyCheckFailed', message: brake, warning: true });
      }
    }
    lastBrake = brake;
  }

  function toGrants({ actions }: RemovalPlan, world: ResolvedWorld): Omit<Grants, 'validity'> {
    const grants: Omit<Grants, 'validity'> = { purchases: [], removals: [] };
    for (const { code, reason, machines, launch, monthlySaving } of actions) {
      const replaces = machines.map(({ key }) => key);
      const launches = launch.map((one) => ({ ...one, replaces }));
      const purchases = toPurchases(launches, world, newPlanId());
      grants.purchases.push(...purchases);
      const group = world.fleet.groups.find(({ key }) => key === machines[0]?.group);
      const retirement = {
        code,
        reason,
        requestedBy: requesterOf(code, group?.status),
        requestedAt: toTimestamp(world.now),
        // Shared out, so that the machines' savings add up to the action's.
        monthlySaving: Math.round((monthlySaving / machines.length) * 100) / 100,
        replacements: purchases.length > 0 ? purchases.map(keyOf) : undefined,
      };
      for (const record of replaces.flatMap((key) => cache.records.get(key) ?? [])) {
        grants.removals.push({ record: refOf(record), retirement });
      }
    }
    return grants;
  }

  return {
    async decideRemovals(refusals) {
      const rest = resting ? resting.until - monotonicNow() : 0;
      if (resting && rest > 0)
        return { summary: resting.summary, recheckAt: Date.now() + Math.ceil(rest) };
      const validity = validFromNow();
      const world = await readWorld(dependencies);
      holdBackRefused(dependencies, world, refusals);
      const plan = await planner.ask('planRemovals', { ...world, startedAt });
      for (const { group, shape, message } of plan.faults) {
        const resource = cache.groups.get(group ?? '');
        if (resource)
          events.keepUp(resource, { reason: 'ScaleDownFailed', message, warning: true });
        else log.warn({ shape }, message);
      }
      const isWritten = await reporter.writeAll([
        ...verdictReports(plan),
        ...proposalReports(plan, world),
      ]);
      announceBrake(plan.brake, world);
      const grants = toGrants(plan, world);
      const waiting = plan.verdicts.filter(({ removable }) => removable).length;
      const summary =
        plan.brake ?? `Nodes serving: ${plan.verdicts.length}. Not needed: ${waiting}.`;
      resting = { summary, until: monotonicNow() + restBetweenPasses(world.cluster) };
      return {
        grants: grants.removals.length > 0 ? { ...grants, validity } : undefined,
        summary,
        recheckAt: Math.min(
          plan.recheckAt ?? Infinity,
          world.now + (isWritten ? timings.syncPeriod : RETRY_PERIOD),
        ),
      };
    },
  };
}
