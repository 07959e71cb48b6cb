// The whole fleet at a glance, from the resources alone. docs/commands.md describes its JSON.
import { groupBy, pick, sortBy, sumOf } from '../collections.js';
import { haltOf } from '../fleet/group.js';
import { countsAgainstCaps, groupKeyOf, phaseOf, toMachine } from '../fleet/machine.js';
import { toCents } from '../fleet/offering.js';
import { priceSourcesOf, withAges, type PricesUsed } from '../fleet/price-sources.js';
import { questionOf, type Question } from '../inventory/questions.js';
import type { StatusSummary } from '../lifecycle/status-summary.js';
import { findCondition } from '../api/conditions.js';
import type { Room } from '../api/forecast-fields.js';
import { keyOf } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { Phase } from '../api/phases.js';
import type { ScheduleStatus } from '../api/schedule-fields.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { needsNode, type Pod } from '../scheduling/pod.js';
import { atCurrentPrices } from './current-prices.js';
import { groupBlockers, machineSummaryOf } from './group-blockers.js';
import { scheduleStatusOf } from './schedule-status.js';
import { withSchedules } from './schedules.js';
import { isReady, tally, type Tally } from './status.js';
import type { Unmanaged } from './unmanaged.js';
import type { WorkerState } from './worker-state.js';

interface OverviewInput {
  groups: NodeGroup[];
  records: VpsieNode[];
  pods: Pod[];
  /** Why the autoscaler buys nothing for a pod, by the pod's UID. */
  refusals: Map<string, string>;
  unmanaged?: Unmanaged;
  stopSwitch: boolean;
  worker?: WorkerState;
  now: number;
}

interface GroupOverview extends Tally {
  name: string;
  state: string;
  minNodes: number;
  maxNodes: number;
  replicas: number | null;
  schedules?: ScheduleStatus[];
  forecastRoom?: Room;
  blockers: StatusSummary[];
}

interface MachineOverview extends StatusSummary {
  name: string;
  nodeGroup: string;
  node: string | null;
  offering: string;
  zone: string | null;
  phase: Phase;
  /** The phase stays `Ready` while its Node is NotReady, and then this is false. */
  ready: boolean;
  /** Zero once it is no longer billed. */
  monthlyPrice: number;
  boughtFor: string | null;
  createdAt: string;
  failedAt: string | null;
  /** Only its record is left. */
  gone: boolean;
}

export interface Overview {
  stopped: boolean;
  worker: WorkerState;
  monthlyCost: number;
  prices: PricesUsed[];
  groups: GroupOverview[];
  machines: MachineOverview[];
  /** Absent if the user may not list Nodes. */
  unmanaged?: Unmanaged;
  questions: Question[];
  pendingPods: { pod: string; reason: string | null }[];
}

export function overviewOf(input: OverviewInput): Overview {
  const records = atCurrentPrices(input.records, input.groups);
  const members = groupBy(records, groupKeyOf);
  const machines = sortBy(records.map(machineOverview), ['name']);
  const groups = input.groups.map((group) =>
    groupOverview(group, members.get(keyOf(group.metadata)) ?? [], input),
  );
  const questions = input.records.flatMap((record) => questionOf(record) ?? []);
  return {
    stopped: input.stopSwitch || input.groups.some(reportsStopSwitch),
    worker: input.worker ?? 'Unknown',
    monthlyCost: toCents(sumOf(machines, ({ monthlyPrice }) => monthlyPrice)),
    prices: withAges(
      priceSourcesOf(input.groups.map(({ status }) => ({ priceSources: status?.prices }))),
      input.now,
    ),
    groups: sortBy(groups, ['name']),
    machines,
    unmanaged: input.unmanaged,
    questions: sortBy(questions, ['machine']),
    pendingPods: sortBy(pendingPodsOf(input), ['pod']),
  };
}

function pendingPodsOf({ pods, refusals }: OverviewInput): Overview['pendingPods'] {
  return pods
    .filter(needsNode)
    .map(({ key, uid }) => ({ pod: key, reason: refusals.get(uid) ?? null }));
}

export interface MachineList {
  shown: Pick<MachineOverview, 'name' | 'offering' | 'phase' | 'reason' | 'boughtFor'>[];
  more: number;
}

/** The list goes into a workflow's history at every review, so it is kept short. */
const LIST_LENGTH = 12;

/** A group's machines for the Temporal UI. Those that are gone or simply serve are the first left out. */
export function machineListOf(records: VpsieNode[]): MachineList {
  const isQuiet = ({ code }: StatusSummary): boolean => code === 'Needed' || code === 'Ready';
  const shown = sortBy(records.map(machineOverview), [({ gone }) => gone, isQuiet, 'name'])
    .slice(0, LIST_LENGTH)
    .map((machine) => pick(machine, ['name', 'offering', 'phase', 'reason', 'boughtFor']));
  return { shown, more: records.length - shown.length };
}

/** Whether a worker has said that the stop switch holds this group. */
export function reportsStopSwitch({ status }: NodeGroup): boolean {
  return reportedHalt(status)?.code === 'Stopped';
}

/** The worker knows of halts that the resource does not show: the stop switch, and idle groups. */
function reportedHalt(status: NodeGroup['status']): StatusSummary | undefined {
  const paused = findCondition(status?.conditions, 'Paused');
  if (paused?.status !== 'True') return undefined;
  return { code: paused.reason ?? '', reason: paused.message ?? '' };
}

function groupOverview(
  group: NodeGroup,
  records: VpsieNode[],
  { stopSwitch: stopped, now }: OverviewInput,
): GroupOverview {
  const { metadata, status = {} } = group;
  const current = withSchedules({ spec: group.spec, status }, now);
  const { spec } = current;
  const counts = tally(spec, records);
  const halt = reportedHalt(status);
  return {
    name: keyOf(metadata),
    state: stopped || reportsStopSwitch(group) ? 'Stopped' : stateOf(group, counts),
    minNodes: spec.minNodes,
    maxNodes: spec.maxNodes,
    replicas: spec.replicas ?? null,
    ...(spec.schedules && { schedules: scheduleStatusOf(current) }),
    ...(!halt && status?.forecast?.room && { forecastRoom: status.forecast.room }),
    ...counts,
    blockers: [
      ...(halt?.code === 'Unmanaged' ? [halt] : []),
      ...groupBlockers(status, records, now),
    ],
  };
}

function stateOf({ metadata, spec, status }: NodeGroup, counts: Tally): string {
  const halt = haltOf(metadata, spec);
  if (halt) return halt.code;
  if (reportedHalt(status)?.code === 'Unmanaged') return 'Unmanaged';
  if (!status?.conditions) return 'Unseen';
  if (findCondition(status.conditions, 'Error')?.status === 'True') return 'Error';
  const { desiredNodes, currentNodes, readyNodes } = counts;
  return readyNodes === desiredNodes && currentNodes === desiredNodes ? 'Ready' : 'Scaling';
}

function machineOverview(record: VpsieNode): MachineOverview {
  const machine = toMachine(record);
  return {
    name: machine.key,
    nodeGroup: machine.group,
    node: machine.nodeName ?? null,
    offering: machine.offering,
    zone: machine.zone ?? null,
    phase: phaseOf(record),
    ready: isReady(record),
    monthlyPrice: countsAgainstCaps(machine) ? machine.monthlyPrice : 0,
    boughtFor: machine.grant?.reason ?? null,
    createdAt: record.metadata.creationTimestamp,
    failedAt: record.status?.failure?.at ?? null,
    gone: !countsAgainstCaps(machine),
    ...machineSummaryOf(record),
  };
}
