// Which events are about a group, a node, a workload or a pod.
import { nameFromKey } from '../api/names.js';
import { sortBy } from '../collections.js';
import { eventsOf, type HistoryEvent, type MachineLog, type Span } from './events.js';
import { isPodOf } from './pod-names.js';

export interface Subject {
  kind: 'NodeGroup' | 'Node' | 'Workload' | 'Pod';
  /** The kind of a workload, such as `Deployment`. */
  workloadKind?: string;
  /** Unset: any. */
  namespace?: string;
  name: string;
}

export interface Selected {
  events: HistoryEvent[];
  /** How many other events name only some of their workloads, and so may be about the subject. */
  uncertain: number;
}

const BOUGHT_FOR = /bought for \d+ pods? of ([^\s;]+)(?: and (\d+) other)?/;

export function selectEvents(logs: MachineLog[], span: Span, subject?: Subject): Selected {
  const own = subject?.kind === 'Node' ? logs.filter((log) => hasName(log, subject.name)) : logs;
  const lives = own.map(eventsOf);
  const inSpan = lives.flat().filter(({ at }) => at >= span.since && at <= span.until);
  const all = sortBy(inSpan, ['at']);
  if (!subject || subject.kind === 'Node') return { events: all, uncertain: 0 };
  if (subject.kind === 'NodeGroup') {
    return { events: all.filter(({ nodeGroup }) => isNamed(nodeGroup, subject)), uncertain: 0 };
  }
  // A machine that was bought for the subject counts to its end, or its price would never come off.
  const boughtFor = lives.filter((life) =>
    life.some((event) => event.type === 'Bought' && involves(event, subject)),
  );
  const ofItsMachines = new Set(boughtFor.flat());
  const events = all.filter((event) => ofItsMachines.has(event) || involves(event, subject));
  const chosen = new Set(events);
  const uncertain = all.filter((event) => !chosen.has(event) && isCutShort(event, subject)).length;
  return { events, uncertain };
}

export function isNamed(key: string, { namespace, name }: Subject): boolean {
  const own = nameFromKey(key);
  return own.name === name && (namespace === undefined || own.namespace === namespace);
}

/** A provider's upgrade can give a machine another Node, so any of its names counts. */
function hasName({ key, sightings }: MachineLog, name: string): boolean {
  return nameFromKey(key).name === name || sightings.some(({ view }) => view.nodeName === name);
}

function involves(event: HistoryEvent, subject: Subject): boolean {
  if (subject.kind === 'Pod') {
    return [...event.evicted, ...workloadsOf(event)].some((key) => isNamed(key, subject));
  }
  const isOwn = (key: string): boolean => {
    const { namespace, name } = nameFromKey(key);
    return (subject.namespace ?? namespace) === namespace && isPodOf(name, subject);
  };
  // A CronJob's Jobs have its name and a number.
  const ownerOf = (key: string): string =>
    subject.workloadKind === 'CronJob' ? key.replace(/-\d+$/, '') : key;
  return (
    event.evicted.some(isOwn) || workloadsOf(event).some((key) => isNamed(ownerOf(key), subject))
  );
}

function workloadsOf({ workloads, reason }: HistoryEvent): string[] {
  return workloads ?? BOUGHT_FOR.exec(reason)?.slice(1, 2) ?? [];
}

function isCutShort(event: HistoryEvent, { kind }: Subject): boolean {
  if (event.evictedCount > event.evicted.length) return true;
  const others = Number(BOUGHT_FOR.exec(event.reason)?.[2] ?? 0);
  return kind === 'Workload' && others + 1 > Math.max(workloadsOf(event).length, 1);
}
