// A NodeGroup's counts and conditions, from its machines.
import { sumOf } from '../collections.js';
import { sizeBounds, type Group, type GroupProblem } from '../fleet/group.js';
import { countsAgainstCaps, countsTowardSize, phaseOf, toMachine } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import type { StatusSummary } from '../lifecycle/status-summary.js';
import { findCondition, type ConditionUpdate } from '../api/conditions.js';
import { Label } from '../api/names.js';
import type { NodeGroupSpec, NodeGroupStatus } from '../api/node-group.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { blockingError } from '../decisions/blocked-groups.js';
import { currentPricesIn, entryNameOf, priceSourcesIn, withPrice } from './current-prices.js';
import type { ResolvedGroup } from './resolve.js';
import { describeSchedules, scheduleConditions, scheduleStatusOf } from './schedule-status.js';

export interface Tally {
  desiredNodes: number;
  currentNodes: number;
  readyNodes: number;
  monthlyCost: number;
}

export function tally(spec: NodeGroupSpec, records: VpsieNode[]): Tally {
  const machines = records.map(toMachine);
  const billed = machines.filter(countsAgainstCaps);
  const { min, max } = sizeBounds(spec);
  return {
    desiredNodes: Math.min(Math.max(machines.filter(countsTowardSize).length, min), max),
    currentNodes: billed.filter(({ state }) => state !== 'unresolved').length,
    readyNodes: records.filter(isReady).length,
    monthlyCost: toCents(sumOf(billed, ({ monthlyPrice }) => monthlyPrice)),
  };
}

export function isReady(record: VpsieNode): boolean {
  const nodeReady = findCondition(record.status?.conditions, 'NodeReady');
  return phaseOf(record) === 'Ready' && nodeReady?.status !== 'False';
}

export function countedStatus(group: ResolvedGroup, records: VpsieNode[]): NodeGroupStatus {
  const { metadata } = group.resource;
  const [groupId, ...otherIds] = new Set(records.flatMap(({ spec }) => spec.vpsieGroupID ?? []));
  const priceOf = currentPricesIn(group);
  const prices = priceSourcesIn([group], records.map(toMachine));
  return {
    ...tally(
      group.spec,
      records.map((record) => withPrice(record, priceOf(record))),
    ),
    ...(prices.length > 0 && { prices }),
    schedules: scheduleStatusOf(group),
    observedGeneration: metadata.generation,
    selector: `${Label.nodeGroup}=${metadata.name}`,
    vpsieGroupID: otherIds.length === 0 ? groupId : undefined,
    nodes: records
      .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))
      .map((record) => ({
        nodeName: entryNameOf(record),
        vpsID: record.spec.vpsieInstanceID ?? 0,
        instanceType: record.spec.instanceType,
        status: phaseOf(record),
        monthlyPrice: priceOf(record),
        ipAddress: record.spec.ipAddress,
        createdAt: record.metadata.creationTimestamp,
        readyAt: record.status?.readyAt,
      })),
  };
}

/** @param hasPendingPods Whether any pod in the cluster waits for a node. */
export function groupConditions(
  group: ResolvedGroup,
  records: VpsieNode[],
  hasPendingPods = true,
): ConditionUpdate[] {
  const { desiredNodes, currentNodes, readyNodes } = tally(group.spec, records);
  const { minNodes, maxNodes, replicas } = group.spec;
  const settled = readyNodes === desiredNodes && currentNodes === desiredNodes;
  const progress = {
    reason: settled ? 'ScalingComplete' : 'Reconciling',
    message: `${readyNodes} ready and ${currentNodes} in all, of ${desiredNodes} desired`,
  };
  const isShort = hasPendingPods || readyNodes < desiredNodes;
  const trouble = group.problem ?? blockingError(group.status) ?? machineTrouble(records, isShort);
  const when = (holds: boolean, type: string, reason: string, why?: string): ConditionUpdate =>
    holds ? { type, holds, reason, message: why } : { type, holds, reason: 'NotApplicable' };
  const deletable = group.source?.deletable;
  const pinned = sizeBounds(group.spec).min;
  const held = group.halted?.code === 'Broken' ? undefined : group.halted;
  return [
    { type: 'Ready', holds: settled && !group.problem, ...(group.problem ?? progress) },
    { type: 'Scaling', holds: !settled && !group.halted, ...progress },
    { type: 'Error', holds: trouble !== undefined, reason: 'NoError', ...trouble },
    when(currentNodes <= minNodes, 'AtMinCapacity', 'AtMinimumCapacity'),
    when(currentNodes >= maxNodes, 'AtMaxCapacity', 'AtMaximumCapacity'),
    when(held !== undefined, 'Paused', held?.code ?? '', `The group ${held?.reason}`),
    when(
      replicas !== undefined && replicas !== pinned,
      'ReplicasClamped',
      'OutsideBounds',
      `replicas is ${replicas}, outside ${minNodes}..${maxNodes}; the group is held at ${pinned}`,
    ),
    ...(deletable ? [{ type: 'WorkersDeletable', ...deletable }] : []),
    ...scheduleConditions(group),
  ];
}

const GROUP_REASONS: Record<string, string> = {
  CapacityLimitReached: 'ClusterCapacityLimitReached',
  ProvisioningTimeout: 'NodeProvisioningFailed',
  JoiningTimeout: 'NodeProvisioningFailed',
  DrainFailed: 'ScaleDownFailed',
  VPSDeleteFailed: 'ScaleDownFailed',
};

/** These say only that the provider had no machine to spare just then. */
const SHORTAGES = ['OutOfStock', 'OverQuota', 'Preempted'];
/** The reason of a replacement ends in the code of its removal. These do not merely save money. */
const NEEDED_REPLACEMENT = /\((Drifted|Expired|Unhealthy|Resized)\)/;

/** Whether the record is of a shortage, which matters only while something waits for a machine. */
export function isShortage({ status }: VpsieNode): boolean {
  const error = findCondition(status?.conditions, 'Error')?.reason ?? '';
  // A machine that cannot be removed is trouble, however it came to fail.
  return (
    SHORTAGES.includes(status?.failure?.code ?? '') && GROUP_REASONS[error] !== 'ScaleDownFailed'
  );
}

/** A replacement that would only have saved money, such as a move back to Spot, leaves all as it was. */
function isHarmless(record: VpsieNode, isShort: boolean): boolean {
  const { grant, readyAt } = toMachine(record);
  if (!isShortage(record)) return false;
  return !readyAt && grant?.replaces ? !NEEDED_REPLACEMENT.test(grant.reason) : !isShort;
}

/** The latest thing wrong with a machine. A failure counts until a later machine is Ready. */
function machineTrouble(records: VpsieNode[], isShort: boolean): GroupProblem | undefined {
  const readyTimes = records.map(({ status }) => status?.readyAt ?? '');
  const lastSuccess = readyTimes.sort().at(-1) ?? '';
  const [latest] = records
    .filter(({ status }) => !status?.failure || status.failure.at > lastSuccess)
    .filter((record) => !isHarmless(record, isShort))
    // Anyone may write a VPSieNode that names the group, which says nothing about the group.
    .filter(({ status }) => status?.failure?.code !== 'NotOurs')
    .flatMap(({ metadata, status }) => {
      const error = findCondition(status?.conditions, 'Error');
      return error?.status === 'True' ? [{ name: metadata.name, ...error }] : [];
    })
    .sort((a, b) => (b.lastUpdateTime ?? '').localeCompare(a.lastUpdateTime ?? ''));
  if (!latest?.reason) return undefined;
  const reason = GROUP_REASONS[latest.reason] ?? latest.reason;
  return { reason, message: `${latest.name}: ${latest.message}` };
}

/** The conditions that a person should hear of, each with the status that makes it so. */
const TROUBLES: Record<string, string> = {
  ResizeBlocked: 'True',
  Error: 'True',
  RollingOut: 'True',
  RolledBack: 'True',
  ReplicasClamped: 'True',
  OfferingsUnavailable: 'True',
  BudgetsValid: 'False',
  SchedulesValid: 'False',
};

/**
 * The reasons, in words, for which a group is not following demand.
 *
 * @param without The types of the conditions that the caller reports in its own way.
 */
export function troublesOf(
  status: NodeGroupStatus,
  { without = [] }: { without?: string[] } = {},
): StatusSummary[] {
  const { proposal } = status;
  const conditions = status.conditions?.filter(({ type }) => !without.includes(type)) ?? [];
  const isFull = findCondition(conditions, 'AtMaxCapacity')?.status === 'True';
  return [
    ...conditions
      .filter(({ type, status, reason }) => TROUBLES[type] === status || reason === 'AwaitingOptIn')
      .map(({ type, reason = type, message = '' }) => ({ code: reason, reason: message })),
    ...(isFull ? [{ code: 'AtMaxCapacity', reason: 'It is at maxNodes, and cannot grow' }] : []),
    ...(proposal && !proposal.approvedAt
      ? [{ code: 'AwaitingApproval', reason: `Waits for the approve signal: ${proposal.summary}` }]
      : []),
  ];
}

/** The group's state in a few lines, for the Temporal UI. */
export function summarizeGroup(group: Group): string[] {
  const { spec, status, halted } = group;
  const { readyNodes = 0, currentNodes = 0, monthlyCost = 0 } = status;
  const { min, max } = sizeBounds(spec);
  const size = spec.replicas === undefined ? `between ${min} and ${max}` : `pinned at ${min}`;
  return [
    `${readyNodes} of ${currentNodes} machines ready, ${size}, for ${monthlyCost.toFixed(2)} a month.`,
    ...(halted && halted.code !== 'Broken' ? [`The group ${halted.reason}.`] : []),
    ...describeSchedules(group),
    ...troublesOf(status).map(({ code, reason }) => `${code}: ${reason}`),
  ];
}
