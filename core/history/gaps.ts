// The times of which Temporal's histories cannot tell everything.
import { formatDuration, HOUR, MINUTE, toTimestamp } from '../time.js';
import type { Span } from './events.js';

export interface Gap {
  code: 'Beginning' | 'DatabaseLost' | 'Retention' | 'DiskFull' | 'Standby' | 'Unavailable';
  from: number;
  until: number;
  reason: string;
}

/** A time in which a standby led. One that still leads has no `until`. */
export interface Term {
  from: string;
  until?: string;
}

export interface Coverage {
  /** When a worker first used this database. */
  beganAt?: number;
  /** The earliest sign in the cluster that a worker has run. */
  installedAt?: number;
  retentionMs?: number;
  /** Histories that closed before this were deleted to make room on the embedded server's disk. */
  trimmedUntil?: number;
  standbyTerms: Term[];
}

const TERMS_REMEMBERED = 20;
/** A worker's first start leaves its marks in Kubernetes and in Temporal up to this far apart. */
const FIRST_START = 2 * MINUTE;
const DAY = 24 * HOUR;

/** The standby's terms once a replica has taken the lead. */
export function withTerm(terms: Term[], leader: { isStandby: boolean; since: number }): Term[] {
  const since = toTimestamp(leader.since);
  const ended = terms.map(({ from, until = since }) => ({ from, until }));
  return [...ended, ...(leader.isStandby ? [{ from: since }] : [])].slice(-TERMS_REMEMBERED);
}

/** @param oldestMachineAt The creation of the oldest VPSieNode that a worker has bought. */
export function gapsIn(
  span: Span,
  coverage: Coverage,
  { now, oldestMachineAt = Infinity }: { now: number; oldestMachineAt?: number },
): Gap[] {
  const { beganAt = -Infinity, installedAt = Infinity, retentionMs, trimmedUntil } = coverage;
  const isLost = Math.min(installedAt + FIRST_START, oldestMachineAt) < beganAt;
  const kept = retentionMs && retentionMs % DAY === 0 ? `${retentionMs / DAY}d` : undefined;
  const all: Gap[] = [
    {
      code: isLost ? 'DatabaseLost' : 'Beginning',
      from: -Infinity,
      until: beganAt,
      reason: isLost
        ? "The autoscaler is older than this Temporal's database, so an earlier one was lost, or is another replica's. Of that time, only the machines that still have a VPSieNode are shown."
        : 'A worker first used this Temporal then.',
    },
    {
      code: 'Retention',
      from: beganAt,
      until: retentionMs ? now - retentionMs : -Infinity,
      reason: `Temporal keeps closed histories for ${kept ?? formatDuration(retentionMs ?? 0)}, so the machines that went by then are missing.`,
    },
    {
      code: 'DiskFull',
      from: beganAt,
      until: trimmedUntil ?? -Infinity,
      reason:
        "The embedded Temporal's oldest histories were deleted to make room, so machines that went by then may be missing.",
    },
    ...coverage.standbyTerms.map(({ from, until }): Gap => ({
      code: 'Standby',
      from: Math.max(Date.parse(from), beganAt),
      // A standby that still leads is the one that answers, so its present term is no gap.
      until: until ? Date.parse(until) : -Infinity,
      reason:
        'The standby led, and wrote to a Temporal of its own. Removals of that time may be missing.',
    })),
  ];
  return all
    .map((gap) => ({
      ...gap,
      from: Math.max(gap.from, span.since),
      until: Math.min(gap.until, span.until),
    }))
    .filter(({ from, until }) => from < until);
}
