import { termsOf } from '../../../core/config/policy.js';
import { isManaged } from '../../../core/fleet/group.js';
import { groupKeyOf, toMachine } from '../../../core/fleet/machine.js';
import { ineffectiveFields } from '../../../core/groups/ineffective-fields.js';
import { awaitsProvider, type ResolvedGroup } from '../../../core/groups/resolve.js';
import { findReverts, type Signalled } from '../../../core/groups/reverts.js';
import { machineListOf, type MachineList } from '../../../core/groups/overview.js';
import { reviewPools, type PoolFacts } from '../../../core/groups/own-pools.js';
import { nextScheduleChange } from '../../../core/groups/schedules.js';
import { countedStatus, groupConditions, isShortage } from '../../../core/groups/status.js';
import { summarizeGroup } from '../../../core/groups/status.js';
import { reviewRollout, type RolloutEvent } from '../../../core/scale-down/rollout.js';
import { findCondition, mergeConditions } from '../../../core/api/conditions.js';
import { keyOf, type ObjectRef } from '../../../core/api/names.js';
import type { NodeGroup, NodeGroupStatus } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';
import { adoptedPoolsOf } from '../../../core/migration/adopted-pools.js';
import { isGoRecord } from '../../../core/migration/go-records.js';
import { needsNode } from '../../../core/scheduling/pod.js';
import { MINUTE } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { resolve } from '../world.js';
import { restoreAdoptedPools } from './adopted-pools.js';
import { mayDeletePools, poolFactsOf } from './own-pools.js';
import { finalizeGroup, ownMachines } from './ownership.js';

export type GroupReport = NodeGroupStatus & { paused: boolean };

export interface GroupReview {
  report: GroupReport;
  summary: string[];
  machineList: MachineList;
  recheckAt: number;
  /** It is a schedule that calls for the next review. */
  awaitsSchedule?: boolean;
  signalled: Signalled;
  poolsToDelete?: string[];
}

/** The machines of a large group would swell the history; kubectl lists them all. */
const MOST_NODES_REPORTED = 50;

/** Updates the group's status, or carries out its deletion. Undefined once it is gone or unmanaged. */
export async function reviewGroup(
  dependencies: Dependencies,
  ref: ObjectRef,
  signalled: Signalled = {},
): Promise<GroupReview | undefined> {
  const { groups, cache, timings, policy, clock } = dependencies;
  const resource = await groups.read(ref);
  if (!resource) return undefined;
  // The records are read after the group, so they show any orphaning that the group shows.
  await cache.records.catchUp();
  const members = cache.records.all().filter((record) => groupKeyOf(record) === keyOf(ref));
  const group = await resolve(dependencies, resource);
  const poolFacts = poolFactsOf(dependencies, group);
  const pools = reviewPools(group.status, poolFacts);
  if (resource.metadata.deletionTimestamp) {
    const hasPools = isManaged(resource.metadata) && dependencies.providerFor(group.spec).ownPools;
    const awaitsPools = Boolean(hasPools) && pools.isAwaited;
    const mayGo = await restoreAdoptedPools(dependencies, group);
    if (mayGo && (await finalizeGroup(dependencies, resource, members, { awaitsPools })))
      return undefined;
  } else {
    if (!isManaged(resource.metadata)) return undefined;
    if (!termsOf(resource, policy.current).idle) await ownMachines(dependencies, resource, members);
  }
  const { status = {}, spec } = await writeStatus(dependencies, group, members, poolFacts);
  const mayDelete = mayDeletePools(group);
  const nodes = status.nodes?.slice(0, MOST_NODES_REPORTED);
  const isRestoring = resource.metadata.deletionTimestamp && adoptedPoolsOf(spec).length > 0;
  // No watch tells a group that the pods which a shortage left pending have gone.
  const isShort =
    findCondition(status.conditions, 'Error')?.status === 'True' && members.some(isShortage);
  const period = awaitsProvider(group) || isRestoring ? RETRY_PERIOD : isShort ? MINUTE : Infinity;
  const resyncAt = clock.now() + Math.min(period, timings.syncPeriod);
  const scheduleAt = nextScheduleChange([group]);
  return {
    report: { ...status, nodes, paused: spec.paused ?? false },
    summary: summarizeGroup({ ...group, status }),
    machineList: machineListOf(members),
    recheckAt: Math.min(resyncAt, scheduleAt, mayDelete ? pools.recheckAt : Infinity),
    awaitsSchedule: scheduleAt <= resyncAt || undefined,
    ...(mayDelete && pools.due.length > 0 && { poolsToDelete: pools.due }),
    signalled: warnOfReverts(dependencies, resource, signalled),
  };
}

async function writeStatus(
  { groups, events, policy, clock, stopSwitch, cache }: Dependencies,
  group: ResolvedGroup,
  members: VpsieNode[],
  poolFacts: PoolFacts,
): Promise<NodeGroup> {
  const { resource, problem } = group;
  // The Go autoscaler's records name no real size, so they would seem to need a rollout.
  const machines = members.filter((record) => !isGoRecord(record)).map(toMachine);
  const hasPendingPods = members.some(isShortage) && cache.cluster.pods.all().some(needsNode);
  let rolloutEvents: RolloutEvent[] = [];
  const reviewed = ({ status = {} }: NodeGroup): NodeGroupStatus => {
    const now = clock.now();
    const { rollout, ...review } = reviewRollout({ group: { ...group, status }, machines, now });
    rolloutEvents = review.events;
    const updates = [
      ...groupConditions({ ...group, status }, members, hasPendingPods),
      ...ineffectiveFields(group),
      ...termsOf(resource, policy.current).conditionUpdates,
      ...review.conditionUpdates,
    ];
    const conditions = mergeConditions(status.conditions, updates, now);
    const pools = reviewPools(status, poolFacts).status;
    const workerNamespace = stopSwitch.namespace;
    return {
      ...status,
      ...pools,
      ...countedStatus(group, members),
      workerNamespace,
      rollout,
      conditions,
    };
  };
  const edited = await groups.editStatus(resource.metadata, reviewed, resource);
  if (!edited) return resource;

  const { before, after } = edited;
  for (const event of rolloutEvents) events.record(after, event);
  const [was, is] = [before, after].map(({ status }) => findCondition(status?.conditions, 'Error'));
  if (is?.status === 'True' && is.message !== was?.message) {
    const reason = problem?.reason ?? 'NodeGroupError';
    events.record(after, { reason, message: is.message ?? '', warning: true });
  }
  const { readyNodes = 0, desiredNodes } = after.status ?? {};
  if (readyNodes > (before.status?.readyNodes ?? 0) && readyNodes === desiredNodes) {
    events.record(after, { reason: 'ScaleUpCompleted', message: `Nodes ready: ${readyNodes}` });
  }
  return after;
}

/** Returns the fields that are still to be watched. */
function warnOfReverts(
  { events, clock }: Dependencies,
  group: NodeGroup,
  signalled: Signalled,
): Signalled {
  const { reverted, watched } = findReverts(group, signalled, clock.now());
  if (reverted.length > 0) {
    const message = `Something overwrote ${reverted.join(' and ')} soon after a signal set it. If that is GitOps, make the change there, or have it ignore the field.`;
    events.record(group, { reason: 'SignalReverted', message, warning: true });
  }
  return watched;
}
