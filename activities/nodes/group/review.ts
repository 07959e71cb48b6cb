import { termsOf } from '../../../core/config/policy.js';
import { isManaged } from '../../../core/fleet/group.js';
import { groupKeyOf, toMachine } from '../../../core/fleet/machine.js';
import { revertedFields, REVERT_WATCH, type RecentPatch } from '../../../core/groups/commands.js';
import { ineffectiveFields } from '../../../core/groups/ineffective-fields.js';
import { awaitsProvider, type ResolvedGroup } from '../../../core/groups/resolve.js';
import { machineListOf, type MachineList } from '../../../core/groups/overview.js';
import { countedStatus, groupConditions, summarizeGroup } from '../../../core/groups/status.js';
import { reviewRollout, type RolloutEvent } from '../../../core/scale-down/rollout.js';
import { findCondition, mergeConditions } from '../../../core/api/conditions.js';
import { keyOf, type ObjectRef } from '../../../core/api/names.js';
import type { NodeGroup, NodeGroupStatus } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';
import type { Dependencies } from '../dependencies.js';
import { resolve } from '../world.js';
import { finalizeGroup, ownMachines } from './ownership.js';

export type GroupReport = NodeGroupStatus & { paused: boolean };

export interface GroupReview {
  report: GroupReport;
  summary: string[];
  machineList: MachineList;
  recheckAt: number;
  recentPatch?: RecentPatch;
}

export interface ReviewActivities {
  /** Brings the group's status up to date, or carries out its deletion. Undefined once it is gone or unmanaged. */
  reviewGroup: (group: ObjectRef, recentPatch?: RecentPatch) => Promise<GroupReview | undefined>;
}

/** The machines of a large group would swell the history; kubectl lists them all. */
const MOST_NODES_REPORTED = 50;

export function createReviewActivities(dependencies: Dependencies): ReviewActivities {
  const { groups, cache, events, timings, policy, clock } = dependencies;

  async function writeStatus(group: ResolvedGroup, members: VpsieNode[]): Promise<NodeGroup> {
    let rolloutEvents: RolloutEvent[] = [];
    const edited = await groups.editStatus(
      group.resource.metadata,
      ({ status = {} }) => {
        const now = clock.now();
        const machines = members.map(toMachine);
        const { rollout, ...review } = reviewRollout({
          group: { ...group, status },
          machines,
          now,
        });
        rolloutEvents = review.events;
        const updates = [
          ...groupConditions({ ...group, status }, members),
          ...ineffectiveFields(group),
          ...termsOf(group.resource, policy.current).conditionUpdates,
          ...review.conditionUpdates,
        ];
        const conditions = mergeConditions(status.conditions, updates, now);
        return { ...status, ...countedStatus(group, members), rollout, conditions };
      },
      group.resource,
    );
    if (!edited) return group.resource;
    for (const event of rolloutEvents) events.record(edited.after, event);
    announce(edited.before, edited.after, group);
    return edited.after;
  }

  function announce(before: NodeGroup, after: NodeGroup, { problem }: ResolvedGroup): void {
    const [was, is] = [before, after].map(({ status }) =>
      findCondition(status?.conditions, 'Error'),
    );
    if (is?.status === 'True' && is.message !== was?.message) {
      const reason = problem?.reason ?? 'NodeGroupError';
      events.record(after, { reason, message: is.message ?? '', warning: true });
    }
    const { readyNodes = 0, desiredNodes } = after.status ?? {};
    if (readyNodes > (before.status?.readyNodes ?? 0) && readyNodes === desiredNodes) {
      events.record(after, { reason: 'ScaleUpCompleted', message: `Nodes ready: ${readyNodes}` });
    }
  }

  /** Warns if something has undone a signal's patch. Returns the patch while it is still to be watched. */
  function checkRevert(group: NodeGroup, patch: RecentPatch | undefined): RecentPatch | undefined {
    if (!patch || clock.now() > patch.at + REVERT_WATCH) return undefined;
    const fields = revertedFields(patch.spec, group.spec);
    if (fields.length === 0) return patch;
    const message = `Something overwrote ${fields.join(' and ')} soon after a signal set it. If that is GitOps, make the change there, or have it ignore the field.`;
    events.record(group, { reason: 'SignalReverted', message, warning: true });
    return undefined;
  }

  return {
    async reviewGroup(ref, recentPatch) {
      const resource = await groups.read(ref);
      if (!resource) return undefined;
      // The records are read after the group, so they show any orphaning that the group shows.
      await cache.records.catchUp();
      const members = cache.records.all().filter((record) => groupKeyOf(record) === keyOf(ref));
      const group = await resolve(dependencies, resource);
      if (resource.metadata.deletionTimestamp) {
        if (await finalizeGroup(dependencies, resource, members)) return undefined;
      } else if (isManaged(resource.metadata)) {
        const { idle } = termsOf(resource, policy.current);
        if (!idle) await ownMachines(dependencies, resource, members);
      } else {
        return undefined;
      }
      const current = await writeStatus(group, members);
      const { status = {}, spec } = current;
      const nodes = status.nodes?.slice(0, MOST_NODES_REPORTED);
      const period = awaitsProvider(group) ? RETRY_PERIOD : Infinity;
      return {
        report: { ...status, nodes, paused: spec.paused ?? false },
        summary: summarizeGroup({ ...group, status }),
        machineList: machineListOf(members),
        recheckAt: clock.now() + Math.min(period, timings.syncPeriod),
        recentPatch: checkRevert(resource, recentPatch),
      };
    },
  };
}
