// Compares one VPSie cluster with our records, and says what must be written down.
import { phaseOf } from '../fleet/machine.js';
import type { Claim, Findings } from '../ledger/findings.js';
import type { LedgerTimings } from '../ledger/requests.js';
import { refOf } from '../resources/names.js';
import type { VpsieNode } from '../resources/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { nextTurns, sizeOf } from './adds.js';
import { matchWorkers } from './matching.js';
import type { Size } from './sizes.js';
import { joinWorkers, type ClusterListing, type Worker } from './workers.js';

export interface LedgerInput {
  records: VpsieNode[];
  listing: ClusterListing;
  nodes: Node[];
  onSale: Size[];
  timings: LedgerTimings;
}

export function reviewLedger(input: LedgerInput): Findings {
  const { records, listing, nodes, timings } = input;
  const workers = joinWorkers(listing, nodes, {
    onSale: distinct([...input.onSale, ...records.map(sizeOf)]),
    claimed: new Set(records.map(({ status }) => status?.hostname?.toLowerCase())),
  });
  const byHostname = new Map(workers.map((worker) => [worker.hostname, worker]));
  const owned = records.flatMap((record) => {
    const { hostname, deletedAt } = record.status ?? {};
    if (!hostname || deletedAt) return [];
    const worker = byHostname.get(hostname.toLowerCase());
    return [{ record, worker: worker && isSameMachine(record, worker) ? worker : undefined }];
  });
  const claimed = new Set(owned.map(({ worker }) => worker));
  const unclaimed = workers.filter((worker) => !claimed.has(worker));
  const matches = matchWorkers({ records, unclaimed, listing, timings });

  return {
    claims: [
      ...matches.claims.map(({ record, worker, unproven }) => ({
        ...toClaim(record, worker),
        unproven,
      })),
      ...owned.flatMap(({ record, worker }) =>
        worker && hasNews(record, worker) ? [toClaim(record, worker)] : [],
      ),
    ],
    lapses: matches.lapses.map(({ record, lapse }) => ({ record: refOf(record), lapse })),
    sightings: owned.flatMap(({ record, worker }) => {
      const vanished = hasVanished(record, worker);
      const isNews = phaseOf(record) === 'Ready' && vanished !== Boolean(record.status?.vanished);
      return isNews ? [{ record: refOf(record), vanished }] : [];
    }),
    losses: [],
    turns: nextTurns(records).map(refOf),
    repeats: [],
    surplus: matches.surplus.map(({ hostname }) => hostname),
    strangers: unclaimed
      .filter((worker) => worker.listed && !matches.expected.includes(worker))
      .map(({ hostname }) => hostname),
  };
}

function distinct(sizes: Size[]): Size[] {
  return [...new Map(sizes.map((size) => [`${size.cpu}/${size.memoryMB}`, size])).values()];
}

/** A later machine may reuse a hostname, but never an id. */
function isSameMachine({ spec }: VpsieNode, { listed }: Worker): boolean {
  return !spec.vpsieNodeIdentifier || !listed?.id || spec.vpsieNodeIdentifier === listed.id;
}

/** The list entry came after the Node, or the kubelet has registered again. */
function hasNews({ spec, status }: VpsieNode, { listed, node }: Worker): boolean {
  if (!listed) return false;
  const learnedId = listed.id !== undefined && !spec.vpsieNodeIdentifier;
  return learnedId || (node !== undefined && node.uid !== status?.nodeUID);
}

/** A Ready Node outweighs a listing, which may be partial. */
function hasVanished(record: VpsieNode, worker: Worker | undefined): boolean {
  const wasListed = Boolean(record.spec.vpsieNodeIdentifier);
  return wasListed && !worker?.listed && !worker?.node?.ready;
}

function toClaim(record: VpsieNode, { hostname, listed, node }: Worker): Claim {
  return {
    record: refOf(record),
    machine: listed ?? { hostname },
    node: node && { name: node.name, uid: node.uid },
  };
}
