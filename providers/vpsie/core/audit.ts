// Compares one VPSie cluster with our records, and says what must be written to them.
import { uniqBy } from '../../../core/collections.js';
import { isDisputed, phaseOf } from '../../../core/fleet/machine.js';
import {
  doubtOf,
  isSameDoubt,
  applyAnswers,
  type Answers,
} from '../../../core/inventory/answers.js';
import { claimOf, knownIdOf, wasOursBefore } from '../../../core/inventory/claims.js';
import { mergeAudits, type AuditResult } from '../../../core/inventory/audit-result.js';
import type { Timings } from '../../../core/lifecycle/timings.js';
import { refOf } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Node } from '../../../core/scheduling/node.js';
import { nextTurns, openAdds, sizeOf, type OpenAdd } from './adds.js';
import { Counts } from './counts.js';
import { matchWorkers, type Matches } from './matching.js';
import { Proofs } from './proof.js';
import { traceAdds, type SentAdd } from './tracing.js';
import { sizeKey, type Size } from './sizes.js';
import { isAlive, joinWorkers, toFound, type ClusterListing, type Worker } from './workers.js';

interface ClusterAuditInput {
  records: VpsieNode[];
  listing: ClusterListing;
  nodes: Node[];
  onSale: (Size & { id?: string })[];
  timings: Timings;
  /** The user has said that nobody else adds workers to this cluster. */
  isOnlyBuyer?: boolean;
}

/** The cluster's workers, sorted out by who holds them. */
interface WorkerIndex extends ClusterAuditInput {
  workers: Worker[];
  /** Each record that has a machine, with its worker if that can be seen. */
  held: Map<VpsieNode, Worker | undefined>;
  unclaimed: Worker[];
  counts: Counts;
}

export function auditCluster(input: ClusterAuditInput): AuditResult {
  const index = indexWorkers(input);
  const { records, held, unclaimed, counts } = index;
  const adds = openAdds(records);
  counts.correctSizes(unclaimed, adds);
  const matches = matchWorkers({ ...index, adds });
  const expected = new Set(matches.pairs.values());
  const unmanaged = unclaimed.filter((worker) => !expected.has(worker));

  const answered = settleQuestions(index, unmanaged);
  const settled = new Set(
    [...answered.proofs, ...answered.reassignments].map(({ record }) => record.uid),
  );
  const isOpen = ({ record }: { record: { uid: string } }): boolean => !settled.has(record.uid);
  const judged = judgePurchases(index, adds, matches);
  const refreshed = [...held].flatMap(([record, worker]) =>
    worker && hasNewFacts(record, worker) ? [{ record: refOf(record), ...toFound(worker) }] : [],
  );

  return {
    ...mergeAudits([]),
    claims: [...judged.claims, ...refreshed].filter(isOpen),
    proofs: [...answered.proofs, ...judged.proofs.filter(isOpen)],
    reassignments: answered.reassignments,
    traces: judged.traces,
    timeouts: matches.timeouts,
    healthChanges: [...held]
      .flatMap(([record, worker]) => {
        const vanished = knownIdOf(record) !== undefined && !isAlive(worker);
        const hasChanged =
          phaseOf(record) === 'Ready' && vanished !== Boolean(record.status?.vanished);
        return hasChanged ? [{ record: refOf(record), vanished }] : [];
      })
      .filter(isOpen),
    turns: nextTurns(records).map(refOf),
    surplus: matches.surplus.map(({ hostname }) => hostname),
    unmanaged: unmanaged.filter(({ listed }) => listed).map(({ hostname }) => hostname),
  };
}

function indexWorkers(input: ClusterAuditInput): WorkerIndex {
  const { records, listing, nodes, onSale } = input;
  const workers = joinWorkers(listing, nodes, {
    onSale: uniqBy([...onSale, ...records.map(sizeOf)], sizeKey),
    claimed: new Set(records.map(({ status }) => status?.hostname?.toLowerCase())),
  });
  const byHostname = new Map(workers.map((worker) => [worker.hostname, worker]));
  const held = new Map<VpsieNode, Worker | undefined>();
  const present = new Set(workers.filter(isAlive));
  for (const record of records) {
    const { hostname, deletedAt, deletionSentAt } = record.status ?? {};
    if (!hostname || deletedAt) continue;
    const sameName = byHostname.get(hostname.toLowerCase());
    const worker = sameName && isSameMachine(record, sameName) ? sameName : undefined;
    held.set(record, worker);
    if (!worker) continue;
    // The record knows the size that was sold, which the Node may not show.
    if (record.spec.grant?.cpu) worker.size = sizeOf(record);
    // Its Node is there before it is first listed, and may stay Ready after it has been deleted.
    if (!worker.listed && !knownIdOf(record)) present.add(worker);
    if (!worker.listed && deletionSentAt) present.delete(worker);
  }
  const claimed = new Set(held.values());
  const sizes = new Map<string, Size>([
    ...records.map((record) => [record.spec.instanceType, sizeOf(record)] as const),
    ...onSale.map((size) => [size.id ?? '', size] as const),
  ]);
  return {
    ...input,
    workers,
    held,
    unclaimed: workers.filter((worker) => !claimed.has(worker)),
    counts: new Counts(listing.groupSizes, sizes, [...present]),
  };
}

function settleQuestions(index: WorkerIndex, unmanaged: Worker[]): Answers {
  const { held, counts, listing, timings } = index;
  const free = unmanaged.filter((worker) => isAlive(worker) && !wasOursBefore(worker.node));
  const isRecent = ({ status }: VpsieNode): boolean =>
    listing.listedAt < Date.parse(status?.request?.sentAt ?? '') + timings.provisionTimeout;
  const isUncounted = (record: VpsieNode): boolean => counts.unlisted(sizeOf(record)) === 0;
  return applyAnswers([...held.keys()], {
    free: new Map(free.map((worker) => [worker.hostname, toFound(worker)])),
    isGone: (record) =>
      !isAlive(held.get(record)) &&
      Object.keys(listing.groupSizes).length > 0 &&
      isUncounted(record) &&
      (knownIdOf(record) !== undefined || !isRecent(record)),
    mayStillCome: (record) =>
      record.status?.request?.workersBefore !== undefined &&
      // A candidate that has gone may be all that came of the request.
      ((isRecent(record) && doubtOf(record)?.candidates.length === 0) || !isUncounted(record)),
  });
}

function judgePurchases(
  { records, workers, held, counts, listing, timings, isOnlyBuyer }: WorkerIndex,
  adds: OpenAdd[],
  { pairs, claiming }: Matches,
): Pick<AuditResult, 'claims' | 'proofs' | 'traces'> {
  const purchases: SentAdd[] = [
    ...adds.map((add) => ({ ...add, worker: pairs.get(add), claims: claiming.has(add) })),
    ...[...held].flatMap(([record, worker]) => {
      const request = claimOf(record) && record.status?.request;
      return request ? [{ record, request, size: sizeOf(record), worker, claims: true }] : [];
    }),
  ];
  const traces = [...traceAdds(purchases, { listing, counts, workers })].map(([add, traced]) => {
    add.request = { ...add.request, traced };
    return { record: refOf(add.record), traced };
  });
  const proofs = new Proofs({
    purchases,
    workers: new Map(workers.map((worker) => [worker.hostname, worker])),
    explained: new Set([
      ...records.flatMap(({ status }) => status?.hostname?.toLowerCase() ?? []),
      ...[...pairs.values()].map(({ hostname }) => hostname),
    ]),
    counts,
    listedAt: listing.listedAt,
    timings,
    isOnlyBuyer,
  });

  const updates: Pick<AuditResult, 'claims' | 'proofs'> = { claims: [], proofs: [] };
  for (const purchase of purchases) {
    const { status = {} } = purchase.record;
    const record = refOf(purchase.record);
    if (!purchase.claims) {
      const candidates = proofs.candidatesOf(purchase);
      const doubt = candidates && { reason: 'OtherMachines' as const, candidates };
      if (!isSameDoubt(doubt, status.doubt)) updates.proofs.push({ record, doubt });
    } else if (!status.hostname) {
      const found = toFound(purchase.worker!);
      updates.claims.push({ record, ...found, ...proofs.certaintyOf(purchase) });
    } else if (!status.deletionSentAt && !isDisputed(purchase.record)) {
      const { doubt, watched = false } = proofs.certaintyOf(purchase);
      const wasWatched = purchase.request.workersBefore !== undefined;
      if (watched !== wasWatched || !isSameDoubt(doubt, doubtOf(purchase.record))) {
        updates.proofs.push({ record, hostname: status.hostname, doubt, watched });
      }
    }
  }
  return { ...updates, traces };
}

/** A later machine may reuse a hostname, but never an id. */
function isSameMachine(record: VpsieNode, { listed }: Worker): boolean {
  const id = knownIdOf(record);
  return !id || !listed?.id || id === listed.id;
}

/** The list entry came after the Node, the kubelet has registered again, or the spec was edited. */
function hasNewFacts(record: VpsieNode, { listed, node }: Worker): boolean {
  const claim = claimOf(record);
  if (!listed || !claim) return false;
  const ids = [claim.id, record.spec.vpsieNodeIdentifier];
  const lacksId = listed.id !== undefined && ids.some((id) => id !== listed.id);
  return lacksId || (node !== undefined && node.uid !== record.status?.nodeUID);
}
