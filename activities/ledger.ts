// Watches one VPSie cluster for workers that come and go, and writes what it finds on the records.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { digest } from '../core/digest.js';
import { phaseOf } from '../core/fleet/machine.js';
import type { ResolvedGroup } from '../core/groups/resolve.js';
import { unprovenMessage } from '../core/lifecycle/retirement.js';
import { enter } from '../core/lifecycle/transitions.js';
import { refOf, type ObjectRef } from '../core/resources/names.js';
import { PHASES } from '../core/resources/phases.js';
import type { VpsieNode, VpsieNodeStatus } from '../core/resources/vpsie-node.js';
import { SECOND, toTimestamp } from '../core/time.js';
import { hasOpenAdd, nextTurns } from '../core/vpsie/adds.js';
import { reviewLedger, type Claim, type LedgerEntries } from '../core/vpsie/ledger.js';
import type { Dependencies } from './dependencies.js';
import { advance } from './machine/journal.js';
import { editNode, outfit } from './machine/own-node.js';
import { isStillValid, validFromNow, type Validity } from './validity.js';
import { resolveAll } from './world.js';

export interface LedgerNews extends Pick<LedgerEntries, 'claims' | 'unresolved' | 'vanished'> {
  turns: ObjectRef[];
  /** Set when the workers that are not ours have changed. */
  report?: { surplus: boolean; message: string };
  fingerprint: string;
  summary: string;
  validity: Validity;
}

export interface LedgerActivities {
  /** Returns when there is something to record, or with nothing once the cluster is out of use. */
  watchLedger: (clusterId: string, reported: string) => Promise<LedgerNews | undefined>;
  recordLedger: (clusterId: string, news: LedgerNews) => Promise<void>;
}

const POLL_WHILE_ADDING = 5 * SECOND;
const TICK = 100;

export function createLedgerActivities(dependencies: Dependencies): LedgerActivities {
  const { cache, vpsie, records, events, timings } = dependencies;
  const recordsOf = (clusterId: string): VpsieNode[] =>
    cache.records.all().filter(({ spec }) => spec.resourceIdentifier === clusterId);

  // Counters, so that a waiting ledger checks two numbers and not every object.
  const seen = { nodes: 0, records: 0 };
  cache.records.onChange(() => seen.records++);
  cache.cluster.nodes.onChange((before, after) => {
    if (after && before?.uid !== after.uid) seen.nodes++;
  });

  /** Waits for a reason to list the workers again, or for a turn to give. */
  async function nextOccasion(clusterId: string, listedAt: number, nodes: number): Promise<void> {
    const addingPeriod = Math.min(POLL_WHILE_ADDING, timings.unclearAddTimeout / 2);
    let [checked, period] = [-1, timings.sweepPeriod];
    while (seen.nodes === nodes && Date.now() < listedAt + period) {
      if (checked !== seen.records) {
        checked = seen.records;
        const ours = recordsOf(clusterId);
        if (nextTurns(ours).length > 0) return;
        period = Math.min(timings.sweepPeriod, ours.some(hasOpenAdd) ? addingPeriod : Infinity);
      }
      await sleep(TICK);
    }
  }

  async function review(clusterId: string): Promise<LedgerEntries & { turns: ObjectRef[] }> {
    const unclear = recordsOf(clusterId).some(
      (record) => hasOpenAdd(record) && record.status?.request?.outcome === 'Unclear',
    );
    const datacenterID = recordsOf(clusterId)[0]?.spec.datacenterID;
    const [listing, catalogue] = await Promise.all([
      vpsie.listing(clusterId, Date.now() - 1, unclear),
      vpsie.catalogue({ resourceIdentifier: clusterId, datacenterID }).catch(() => undefined),
    ]);
    // The records must be no older than the workers, or one of ours would look like a stranger.
    const nodes = cache.cluster.nodes.all();
    await cache.records.catchUp();
    const ours = recordsOf(clusterId);
    const onSale = catalogue?.offerings ?? [];
    const unclearTimeout = timings.unclearAddTimeout;
    const entries = reviewLedger({ records: ours, listing, nodes, onSale, unclearTimeout });
    return { ...entries, turns: nextTurns(ours).map(refOf) };
  }

  async function groupsOf(clusterId: string): Promise<ResolvedGroup[]> {
    const groups = await resolveAll(dependencies);
    return groups.filter(({ source }) => source?.site.resourceIdentifier === clusterId);
  }

  async function recordClaim(claim: Claim): Promise<void> {
    const { machine, record: ref } = claim;
    const edited = await advance(dependencies, ref, [...PHASES], (record, now) =>
      claimed(record, claim, now),
    );
    const record = edited?.after;
    if (record?.status?.hostname !== machine.hostname) return;
    if (claim.unproven) {
      const message = unprovenMessage(record);
      events.record(record, { reason: 'MachineUnproven', message, warning: true });
    }
    // Without waiting for the machine's workflow: the Node is bare, and may be Ready any moment.
    if (phaseOf(record) === 'Provisioned') {
      await editNode(dependencies, record, outfit(dependencies, record));
    }
    const facts = {
      nodeName: claim.node?.name,
      vpsieNodeIdentifier: machine.id,
      vpsieInstanceID: machine.number,
      ipAddress: machine.ipAddress,
    };
    const known = Object.fromEntries(Object.entries(facts).filter(([, value]) => value));
    await records.edit(ref, (old) => ({ ...old, spec: { ...old.spec, ...known } }), record);
  }

  async function recordUnresolved(ref: ObjectRef): Promise<void> {
    const edited = await advance(dependencies, ref, ['Provisioning'], ({ status }) =>
      status?.request?.outcome === 'Unclear'
        ? { ...status, request: { ...status.request, outcome: 'Unresolved' } }
        : undefined,
    );
    if (!edited?.changed) return;
    const message =
      'The request left no trace. It may be replaced; a late machine is still claimed';
    events.record(edited.after, { reason: 'RequestUnresolved', message, warning: true });
  }

  async function recordVanished(ref: ObjectRef): Promise<void> {
    await advance(dependencies, ref, ['Ready'], ({ status }, now) => ({
      retirement: {
        code: 'Unhealthy',
        reason: 'the provider no longer lists its machine',
        requestedBy: 'the sweep',
        requestedAt: toTimestamp(now),
      },
      ...status,
    }));
  }

  async function recordTurn(ref: ObjectRef): Promise<void> {
    await advance(dependencies, ref, ['Pending'], ({ status }) => ({ ...status, turn: 'Granted' }));
  }

  return {
    async watchLedger(clusterId, reported) {
      while (recordsOf(clusterId).length > 0 || (await groupsOf(clusterId)).length > 0) {
        const [listedAt, nodes] = [Date.now(), seen.nodes];
        const { strangers, surplus, ...entries } = await review(clusterId);
        const fingerprint = strangers.length > 0 ? digest(strangers.join()) : '';
        const summary = describeStrangers(strangers);
        if (fingerprint !== reported || Object.values(entries).some((list) => list.length > 0)) {
          const changed = fingerprint !== reported && strangers.length > 0;
          const report = changed ? { surplus: surplus.length > 0, message: summary } : undefined;
          return { ...entries, report, fingerprint, summary, validity: validFromNow() };
        }
        await nextOccasion(clusterId, listedAt, nodes);
      }
      return undefined;
    },

    async recordLedger(clusterId, news) {
      const writes = [
        ...news.claims.map((claim) => () => recordClaim(claim)),
        ...news.turns.map((ref) => () => recordTurn(ref)),
        ...news.unresolved.map((ref) => () => recordUnresolved(ref)),
        ...news.vanished.map((ref) => () => recordVanished(ref)),
      ];
      await pLimit(16).map(writes, (write) => (isStillValid(news.validity) ? write() : undefined));
      if (!news.report) return;
      const { surplus, message } = news.report;
      const reason = surplus ? 'SurplusWorkers' : 'UnmanagedWorkers';
      for (const { resource } of await groupsOf(clusterId)) {
        events.record(resource, { reason, message, warning: surplus });
      }
    },
  };
}

function claimed(record: VpsieNode, claim: Claim, now: number): VpsieNodeStatus | undefined {
  const { machine, node, unproven } = claim;
  const { hostname, request } = record.status ?? {};
  if (hostname ? hostname !== machine.hostname : !hasOpenAdd(record)) return undefined;
  const arrives = phaseOf(record) === 'Provisioning';
  return {
    ...(arrives ? enter(record, 'Provisioned', now) : record.status),
    hostname: machine.hostname,
    request: request && { sentAt: request.sentAt, outcome: request.outcome },
    ...(node && { nodeName: node.name, nodeUID: node.uid }),
    ...(unproven && { unproven }),
  };
}

function describeStrangers(hostnames: string[]): string {
  if (hostnames.length === 0) return 'Every worker that VPSie lists is accounted for.';
  const more = hostnames.length > 10 ? ` and ${hostnames.length - 10} more` : '';
  return `VPSie bills workers that no VPSieNode accounts for. They are never deleted: ${hostnames.slice(0, 10).join(', ')}${more}.`;
}
