// What happened to a machine, from the views of its VPSieNode that its workflow has seen. Every
// release has returned such views from its activities, though older ones lack some fields.
import { sortBy } from '../collections.js';
import type { MachineView } from '../lifecycle/view.js';
import { fromTimestamp } from '../time.js';

export interface Span {
  since: number;
  until: number;
}

export interface Sighting {
  at: number;
  view: MachineView;
}

/** One VPSieNode's life, over however many runs of its workflow. */
export interface MachineLog {
  /** `namespace/name` of the VPSieNode. */
  key: string;
  sightings: Sighting[];
  /** When its workflow found the VPSieNode gone. */
  endedAt?: number;
}

type EventType =
  | 'Requested'
  | 'Bought'
  | 'Adopted'
  | 'NotDelivered'
  | 'Withdrawn'
  | 'Failed'
  | 'Removing'
  | 'Kept'
  | 'Removed'
  | 'Retained';

export interface HistoryEvent {
  at: number;
  type: EventType;
  machine: string;
  nodeGroup: string;
  node?: string;
  offering: string;
  zone?: string;
  monthlyPrice?: number;
  /** Why it failed or was removed, as a stable word. */
  code?: string;
  reason: string;
  requestedBy?: string;
  /** For a purchase that was for several workloads, as `namespace/name`. */
  workloads?: string[];
  /** A long list is cut short, and then `evictedCount` is larger. */
  evicted: string[];
  evictedCount: number;
}

type Happening = Pick<HistoryEvent, 'at' | 'type' | 'reason'> & Partial<HistoryEvent>;

/** A provider may name the machine, and list it for a moment, before it says that it has none. */
const NEVER_MADE = ['OutOfStock', 'OverQuota', 'Refused'];
const STARTING = ['Pending', 'Provisioning', 'Provisioned', 'Joining'];
const UNDONE = /^serving again\. /;

export function isMachineView(value: unknown): value is MachineView {
  const { phase, group, offering, since } = (value ?? {}) as Partial<MachineView>;
  return [phase, group, offering].every((one) => typeof one === 'string') && Number.isFinite(since);
}

/**
 * A workflow that found its VPSieNode gone cannot know that the machine was kept, as happens when it
 * is handed back while no worker runs. `keptFrom` has the VPSieNodes whose Nodes say so.
 */
export function withKeptMachines(logs: MachineLog[], keptFrom: Set<string>): MachineLog[] {
  return logs.map((log) => {
    const last = log.sightings.at(-1);
    if (!log.endedAt || !last?.view.billed || !keptFrom.has(log.key)) return log;
    const kept = { at: log.endedAt, view: { ...last.view, retained: true } };
    return { ...log, sightings: [...log.sightings, kept] };
  });
}

/** Oldest first. */
export function eventsOf(log: MachineLog): HistoryEvent[] {
  const views = log.sightings.map(({ view }) => view);
  const last = views.at(-1);
  if (!last) return [];
  const isMade = wasMade(views);
  const happenings = isMade
    ? [...purchase(views), ...failure(views), ...undoneRemovals(log), ...ending(log)]
    : emptyPurchase(log);
  const machine = {
    machine: log.key,
    nodeGroup: last.group,
    node: isMade ? views.findLast(({ nodeName }) => nodeName)?.nodeName : undefined,
    offering: last.offering,
    zone: last.zone,
    monthlyPrice: last.monthlyPrice,
    evicted: [],
    evictedCount: 0,
  };
  return sortBy(happenings, ['at']).map((one) => ({ ...machine, ...one }));
}

function wasMade(views: MachineView[]): boolean {
  if (views.some(({ phase }) => phase === 'Joining' || phase === 'Ready')) return true;
  if (views.some(({ failure }) => NEVER_MADE.includes(failure ?? ''))) return false;
  return views.some(({ billed, nodeName }) => billed || nodeName);
}

/** Undefined if only a later part of an older release's history is left. */
function createdAt(views: MachineView[]): number | undefined {
  const first = views[0]!;
  const stated = views.find((view) => view.createdAt)?.createdAt;
  return stated ?? (STARTING.includes(first.phase) ? first.since : undefined);
}

function purposeOf(views: MachineView[]): Pick<HistoryEvent, 'reason' | 'workloads'> {
  return {
    reason: views.at(-1)?.boughtFor ?? 'no reason is on record',
    workloads: views.find(({ workloads }) => workloads)?.workloads,
  };
}

function purchase(views: MachineView[]): Happening[] {
  const adoptedAt = views.find((view) => view.adoptedAt)?.adoptedAt;
  const at = adoptedAt ?? createdAt(views);
  return at ? [{ at, type: adoptedAt ? 'Adopted' : 'Bought', ...purposeOf(views) }] : [];
}

/** A purchase that has brought no machine, or none yet. */
function emptyPurchase({ sightings, endedAt }: MachineLog): Happening[] {
  const views = sightings.map(({ view }) => view);
  const { reason: purpose, workloads } = purposeOf(views);
  const [failed] = failure(views);
  if (failed) {
    const reason = `${failed.reason.replace(/\.$/, '')}. It was to be ${asBought(purpose)}`;
    return [{ ...failed, type: 'NotDelivered', reason, workloads }];
  }
  if (endedAt) {
    const reason = `the purchase was called off. It was to be ${asBought(purpose)}`;
    return [{ at: endedAt, type: 'Withdrawn', reason, workloads }];
  }
  const at = createdAt(views) ?? views[0]!.since;
  return [{ at, type: 'Requested', reason: purpose, workloads }];
}

function asBought(purpose: string): string {
  return purpose.startsWith('bought') ? purpose : `bought ${purpose}`;
}

function failure(views: MachineView[]): Happening[] {
  const failed = views.find(({ phase }) => phase === 'Failed');
  if (!failed) return [];
  const code = views.find((view) => view.failure)?.failure;
  return [
    { at: failed.since, type: 'Failed', code, reason: failed.step ?? failed.note ?? 'it failed' },
  ];
}

function undoneRemovals({ sightings }: MachineLog): Happening[] {
  return sightings.flatMap(({ at, view }, index): Happening[] => {
    const { retirement } = sightings[index - 1]?.view ?? {};
    if (!retirement || view.retirement || !view.billed || view.phase === 'Failed') return [];
    const { step = '' } = view;
    const cause = UNDONE.test(step) ? step.replace(UNDONE, '') : 'The removal was called off';
    const reason = `it was to go, as ${retirement.reason}. ${cause}`;
    const { code, requestedBy } = retirement;
    return [{ at, type: 'Kept', code, reason, requestedBy, ...evictionsOf(view) }];
  });
}

function ending({ sightings, endedAt }: MachineLog): Happening[] {
  const last = sightings.at(-1)!.view;
  if (last.retained) {
    const reason = 'its VPSieNode was deleted, and the machine was kept and is still billed';
    return [{ at: endedAt ?? sightings.at(-1)!.at, type: 'Retained', reason }];
  }
  const { retirement } = last;
  const at = goneAt(sightings) ?? (last.billed || last.phase === 'Deleting' ? endedAt : undefined);
  const why = {
    ...evictionsOf(last),
    code: retirement?.code ?? (last.phase === 'Failed' ? (last.failure ?? 'Failed') : 'Unknown'),
    reason: retirement?.reason ?? (last.phase === 'Failed' ? 'it had failed' : UNSEEN),
    requestedBy: retirement?.requestedBy,
  };
  if (at) return [{ at, type: 'Removed', ...why }];
  const requestedAt = fromTimestamp(retirement?.requestedAt);
  return requestedAt ? [{ at: requestedAt, type: 'Removing', ...why }] : [];
}

const UNSEEN = 'its VPSieNode was found gone then, and this Temporal did not see why';

function goneAt(sightings: Sighting[]): number | undefined {
  const stated = sightings.find(({ view }) => view.deletedAt)?.view.deletedAt;
  const lastBilled = sightings.findLastIndex(({ view }) => view.billed);
  return stated ?? (lastBilled < 0 ? undefined : sightings[lastBilled + 1]?.at);
}

function evictionsOf(view: MachineView): Pick<HistoryEvent, 'evicted' | 'evictedCount'> {
  return { evicted: view.evicted ?? [], evictedCount: view.evictedCount ?? 0 };
}
