// A load from samples of each workload's replicas, as a monitoring system keeps them.
import { ensure, groupBy, sortBy } from '../collections.js';
import { UserError } from '../errors.js';
import { formatDuration, SECOND, toTimestamp } from '../time.js';
import { inOrder, MAX_ROWS, refuseTooManyPods, someOf, withCommas } from './load.js';
import type { KnownWorkload, Load, Step } from './load.js';
import { workloadFinder } from './workload-names.js';

export interface ReplicaSample {
  at: number;
  replicas: number;
}

interface Series {
  kind: string;
  key: string;
  changes: ReplicaSample[];
  lastAt: number;
}

/** A dump with no Deployments has pods that stand for them, and those belong to ReplicaSets. */
const SERIES_KINDS: Record<string, string> = {
  Deployment: 'Deployment',
  ReplicaSet: 'Deployment',
  StatefulSet: 'StatefulSet',
};

/** It keeps only the changes, so that a long history fits in memory. */
export class ReplicaHistory {
  private readonly series = new Map<string, Series>();
  private readonly times = new Set<number>();
  private changes = 0;

  /** Samples were asked for from `from` to `to`, `interval` apart. */
  constructor(private readonly range: { from: number; to: number; interval: number }) {}

  get isEmpty(): boolean {
    return this.times.size === 0;
  }

  /** A workload's samples must come in order of time. */
  add(kind: string, key: string, samples: ReplicaSample[]): void {
    for (const sample of samples) {
      const series = ensure(this.series, `${kind} ${key}`, (): Series => {
        return { kind, key, changes: [], lastAt: sample.at };
      });
      this.times.add(sample.at);
      series.lastAt = sample.at;
      if (series.changes.at(-1)?.replicas === sample.replicas) continue;
      series.changes.push(sample);
      if (++this.changes > MAX_ROWS) {
        throw new UserError(
          `Replicas changed more than ${withCommas(MAX_ROWS)} times, which is the limit. Shorten --since.`,
        );
      }
    }
  }

  toLoad(): Load {
    const times = sortBy(this.times, [Number]);
    const stepsFor: Load['stepsFor'] = (workloads) => {
      const { matched, notes } = this.match(workloads);
      const steps = inOrder(matched.flatMap((series) => stepsOf(series, times)));
      refuseTooManyPods(steps, workloads, ({ workload, t }) => {
        return `${workload} at ${toTimestamp(times[0]! + t * SECOND)}`;
      });
      return { steps, notes: [...this.gaps(times), ...notes] };
    };
    return { start: times[0], documents: [], stepsFor };
  }

  private match(workloads: KnownWorkload[]): { matched: Series[]; notes: string[] } {
    const scalable = workloads.filter(({ kind }) => Object.hasOwn(SERIES_KINDS, kind));
    const byId = groupBy(scalable, ({ kind, key }) => `${SERIES_KINDS[kind]} ${key}`);
    const matched = [...byId.keys()].flatMap((id) => this.series.get(id) ?? []);
    const unknown = [...this.series].flatMap(([id, { key }]) => (byId.has(id) ? [] : key)).sort();
    const unseen = [...byId].flatMap(([id, [one]]) => (this.series.has(id) ? [] : one!.key));
    if (matched.length === 0) {
      throw new UserError(
        `Prometheus has replicas for no workload of the manifests. It has ${someOf(unknown)}.`,
      );
    }
    const find = workloadFinder(workloads);
    for (const { key } of matched) {
      const match = find(key);
      if ('advice' in match) throw new UserError(`${key}: ${match.advice}`);
    }
    const notes = [
      unknown.length > 0 && `Workloads that only Prometheus has are left out: ${someOf(unknown)}.`,
      unseen.length > 0 &&
        `Workloads that Prometheus does not have keep their replicas: ${someOf(unseen)}.`,
    ];
    return { matched, notes: notes.filter((note) => note !== false) };
  }

  private gaps(times: number[]): string[] {
    const { from, to, interval } = this.range;
    const first = times[0]!;
    const last = times.at(-1)!;
    const missing = last - first - (times.length - 1) * interval;
    const notes = [
      (first > from || last < to) &&
        `Prometheus has replicas only from ${toTimestamp(first)} to ${toTimestamp(last)}, so the run is shorter.`,
      missing > 0 &&
        `Prometheus has gaps of ${formatDuration(missing)} in all, in which the replicas stay as they were.`,
    ];
    return notes.filter((note) => note !== false);
  }
}

/** A workload did not exist before its first sample or after its last, since others were seen then. */
function stepsOf({ key, changes, lastAt }: Series, times: number[]): Step[] {
  const start = times[0]!;
  const end = times.at(-1)!;
  const samples = [...changes];
  if (samples[0]!.at > start) samples.unshift({ at: start, replicas: 0 });
  if (lastAt < end) samples.push({ at: times.find((time) => time > lastAt)!, replicas: 0 });
  // A run ends at its last step, so the end needs one even if nothing changes there.
  if (samples.at(-1)!.at < end) samples.push({ ...samples.at(-1)!, at: end });
  return samples.map(({ at, replicas }) => {
    return { t: (at - start) / SECOND, workload: key, replicas };
  });
}
