// Judges whether a worker is provably the result of one of our adds. docs/ownership.md has the rules.
import { ensure } from '../../../core/collections.js';
import { knownIdOf, wasOursBefore } from '../../../core/inventory/claims.js';
import type { Certainty } from '../../../core/inventory/audit-result.js';
import { newcomerTest } from '../../../core/inventory/fingerprints.js';
import type { Timings } from '../../../core/lifecycle/timings.js';
import { isAdopted } from '../../../core/migration/go-records.js';
import type { Doubt, MachineRequest } from '../../../core/api/vpsie-node.js';
import { fromTimestamp, SECOND } from '../../../core/time.js';
import type { Counts } from './counts.js';
import { isDatedTo, madeAt } from './dating.js';
import { lookAlike, type Size } from './sizes.js';
import type { SentAdd } from './tracing.js';
import type { Worker } from './workers.js';

interface Evidence {
  purchases: SentAdd[];
  /** Every worker that is listed or has a Node, by hostname. */
  workers: Map<string, Worker>;
  /** The hostnames that a record holds or has deleted, or that an open add explains. */
  explained: Set<string>;
  counts: Counts;
  listedAt: number;
  timings: Timings;
  isOnlyBuyer?: boolean;
}

/** An add's listed worker is written to its record only after this long, since most are claimed sooner. */
const NOTE_WORKER_AFTER = 3 * SECOND;

export class Proofs {
  private readonly cameAfter = new Map<SentAdd, (hostname: string) => boolean>();
  private readonly candidates = new Map<SentAdd, Set<string>>();
  private readonly calls = new Map<Worker, SentAdd[]>();
  private readonly accountedFor = new Map<Worker, boolean>();

  constructor(private readonly evidence: Evidence) {
    const { purchases, workers, explained } = evidence;
    const test = newcomerTest();
    for (const purchase of purchases) {
      const { workersBefore } = purchase.request;
      if (workersBefore !== undefined) this.cameAfter.set(purchase, test(workersBefore));
    }
    const free = [...workers.values()].filter(
      (worker) => !explained.has(worker.hostname) && !wasOursBefore(worker.node),
    );
    for (const purchase of purchases) {
      const noted = purchase.record.status?.doubt?.candidates ?? [];
      const seen = free.filter((worker) => this.couldHaveMade(purchase, worker));
      const open = noted.filter((name) => !this.isRuledOut(purchase, name));
      this.candidates.set(purchase, new Set([...open, ...seen.map(({ hostname }) => hostname)]));
    }
    this.shareCandidates();
  }

  certaintyOf(purchase: SentAdd): Certainty {
    const { record, request, worker } = purchase;
    const candidates = [...(this.candidates.get(purchase) ?? [])].sort();
    const isKept = request.workersBefore !== undefined;
    const doubting = (reason: Doubt['reason']): Certainty => ({
      doubt: { reason, candidates },
      watched: isKept,
    });
    const before = record.status?.unproven ? record.status.doubt?.reason : undefined;
    if (record.status?.unproven && (before ?? 'EvidenceLost') === 'EvidenceLost') {
      return doubting('EvidenceLost');
    }
    if (candidates.length > 0) return doubting('OtherMachines');
    if (!isKept) return {};
    // A partial listing takes evidence away, and must not settle anything.
    if (!worker || (!worker.listed && knownIdOf(record))) {
      return before ? doubting(before) : { watched: true };
    }
    if (this.hasUnlistedCandidate(purchase)) return doubting('UnlistedMachines');
    const { listedAt, isOnlyBuyer } = this.evidence;
    const unclear = this.unclearAddsBeside(purchase);
    const isOpen = (other: SentAdd): boolean => listedAt < this.deadlineOf(other.request);
    // While a record is watched, a worker that shows later can still take its proof back.
    if (this.isAccountedFor(worker, purchase.size)) return { watched: unclear.some(isOpen) };
    if (isOnlyBuyer || this.isTraced(purchase, worker)) return { watched: isOpen(purchase) };
    const hasLostAnswer = unclear.some((other) => other.worker && !this.isUnderWay(other.request));
    return doubting(isOpen(purchase) && !hasLostAnswer ? 'TooEarly' : 'RequestUnconfirmed');
  }

  /** What an add that has no Node yet must remember, in case one of those workers is deleted. */
  candidatesOf(purchase: SentAdd): string[] | undefined {
    const { record, request, worker } = purchase;
    const noted = record.status?.doubt?.candidates;
    const hasWaited = this.evidence.listedAt >= Date.parse(request.sentAt) + NOTE_WORKER_AFTER;
    const others = [...(this.candidates.get(purchase) ?? [])];
    const first = worker && (others.length > 0 || (!noted && hasWaited)) ? [worker.hostname] : [];
    const waiting = (noted ?? []).filter((name) =>
      this.evidence.purchases.some((other) => !other.claims && other.worker?.hostname === name),
    );
    const names = [...new Set([...others, ...first, ...waiting])].sort();
    return noted || names.length > 0 ? names : undefined;
  }

  private couldHaveMade(purchase: SentAdd, worker: Worker): boolean {
    const { size, request } = purchase;
    if (worker.size && !lookAlike(size, worker.size)) return false;
    const time = madeAt(worker, this.evidence.listedAt);
    const cameAfter = this.cameAfter.get(purchase);
    if (cameAfter) {
      const isTooLate = purchase.claims && time !== undefined && time > this.deadlineOf(request);
      return cameAfter(worker.hostname) && !isTooLate;
    }
    const { record, worker: held } = purchase;
    const delay = (time ?? Infinity) - Date.parse(request.sentAt);
    if (record.status?.claim?.confirmed || isAdopted(record)) return false;
    if (Math.abs(delay) >= this.evidence.timings.provisionTimeout) return false;
    // The first release noted no answers, and took whichever worker joined first.
    const wasGuessed = !request.answeredAt && held && !this.isDatedToUs(held, size);
    // An add that VPSie's dates have proven is undone only by a worker that they tie to us.
    return this.isDatedToUs(worker, size) || (wasGuessed === true && delay >= 0);
  }

  /** A candidate that has merely gone is not ruled out: it may have been ours. */
  private isRuledOut({ size }: SentAdd, hostname: string): boolean {
    const worker = this.evidence.workers.get(hostname);
    if (this.evidence.explained.has(hostname)) return true;
    return wasOursBefore(worker?.node) || (!!worker?.size && !lookAlike(size, worker.size));
  }

  /** Workers of one size are interchangeable, so an add shares the doubts of one whose worker it could have made. */
  private shareCandidates(): void {
    const queue = [...this.candidates].filter(([, names]) => names.size > 0);
    for (const [{ worker }, names] of queue) {
      for (const other of this.cameAfter.keys()) {
        const own = this.candidates.get(other)!;
        const hasChanged = [...names].some((name) => !own.has(name));
        if (!worker || !hasChanged || !this.couldHaveMade(other, worker)) continue;
        for (const name of names) own.add(name);
        queue.push([other, own]);
      }
    }
  }

  private hasUnlistedCandidate({ size }: SentAdd): boolean {
    const unlisted = this.evidence.counts.unlisted(size);
    if (unlisted === 0) return false;
    const awaited = this.evidence.purchases.filter(
      (other) =>
        !other.claims &&
        !other.worker &&
        lookAlike(size, other.size) &&
        other.request.outcome === 'Accepted',
    );
    return unlisted > awaited.length;
  }

  private isDatedToUs(worker: Worker, size: Size): boolean {
    return this.callsOf(worker, size).length > 0;
  }

  /** The accepted adds of this size during whose call the worker was made. */
  private callsOf(worker: Worker, size: Size): SentAdd[] {
    const { purchases, listedAt } = this.evidence;
    const dated = ensure(this.calls, worker, () =>
      purchases.filter(
        ({ record, request }) => isDatedTo(worker, request, listedAt) && !isAdopted(record),
      ),
    );
    return dated.filter((other) => lookAlike(worker.size ?? size, other.size));
  }

  /**
   * An accepted call makes one worker. Where calls overlap, their workers cannot be told apart, so
   * one worker too many among them puts them all in doubt.
   */
  private isAccountedFor(worker: Worker, size: Size): boolean {
    const known = this.accountedFor.get(worker);
    if (known !== undefined) return known;
    const calls = new Set(this.callsOf(worker, size));
    const workers = new Set([worker]);
    for (const call of calls) {
      for (const other of this.workersMadeDuring(call)) {
        if (workers.has(other)) continue;
        workers.add(other);
        for (const next of this.callsOf(other, call.size)) calls.add(next);
      }
    }
    const isEven = workers.size <= calls.size;
    for (const one of workers) this.accountedFor.set(one, isEven);
    return isEven;
  }

  /** For a worker with no date: every add that could have made it is known to have made one. */
  private isTraced(purchase: SentAdd, worker: Worker): boolean {
    const { purchases, listedAt } = this.evidence;
    if (!worker.listed || madeAt(worker, listedAt) !== undefined) return false;
    const isRival = (other: SentAdd): boolean =>
      other.worker !== undefined && this.cameAfter.has(other) && this.couldHaveMade(other, worker);
    return (
      purchase.request.traced === true &&
      purchases.every((other) => other.request.traced || !isRival(other))
    );
  }

  private workersMadeDuring(call: SentAdd): Worker[] {
    const { purchases, listedAt } = this.evidence;
    return purchases.flatMap(({ worker, size }) =>
      worker && lookAlike(size, call.size) && isDatedTo(worker, call.request, listedAt)
        ? [worker]
        : [],
    );
  }

  /** The adds with no clear answer, this one included, that could be mixed up with this one. */
  private unclearAddsBeside(purchase: SentAdd): SentAdd[] {
    const { request, size } = purchase;
    return this.evidence.purchases.filter(
      (other) =>
        other.request.outcome !== 'Accepted' &&
        lookAlike(size, other.size) &&
        (this.overlap(request, other.request) ||
          (other.worker !== undefined && this.couldHaveMade(purchase, other.worker))),
    );
  }

  /** A caller that died has noted no answer, so its call counts as ended after a while. */
  private isUnderWay({ sentAt, answeredAt }: MachineRequest): boolean {
    const { listedAt, timings } = this.evidence;
    return listedAt < (fromTimestamp(answeredAt) ?? Date.parse(sentAt) + timings.unclearAddTimeout);
  }

  private overlap(first: MachineRequest, second: MachineRequest): boolean {
    const distance = Math.abs(Date.parse(first.sentAt) - Date.parse(second.sentAt));
    return distance < this.evidence.timings.provisionTimeout;
  }

  private deadlineOf({ sentAt }: MachineRequest): number {
    return Date.parse(sentAt) + this.evidence.timings.provisionTimeout;
  }
}
