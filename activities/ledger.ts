// Watches one VPSie cluster for workers that come and go, and writes what it finds on the records.
import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { digest } from '../core/digest.js';
import { groupKeyOf, phaseOf } from '../core/fleet/machine.js';
import type { ResolvedGroup } from '../core/groups/resolve.js';
import { unprovenMessage } from '../core/lifecycle/retirement.js';
import { refOf, type ObjectRef } from '../core/resources/names.js';
import { PHASES } from '../core/resources/phases.js';
import type { VpsieNode } from '../core/resources/vpsie-node.js';
import { SECOND, toTimestamp } from '../core/time.js';
import { hasOpenAdd, nextTurns } from '../core/vpsie/adds.js';
import { holds, withClaim, withLapse } from '../core/vpsie/entries.js';
import { reviewLedger, type Claim, type LedgerEntries } from '../core/vpsie/ledger.js';
import type { Dependencies } from './dependencies.js';
import { advance } from './machine/journal.js';
import { dress } from './machine/own-node.js';
import { isStillValid, validFromNow, type Validity } from './validity.js';
import { resolveAll } from './world.js';

export interface LedgerNews extends Pick<LedgerEntries, 'claims' | 'lapses' | 'sightings'> {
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
    const entries = reviewLedger({ records: ours, listing, nodes, onSale, timings });
    return { ...entries, turns: nextTurns(ours).map(refOf) };
  }

  async function groupsOf(clusterId: string): Promise<ResolvedGroup[]> {
    const groups = await resolveAll(dependencies);
    return groups.filter(({ source }) => source?.site.resourceIdentifier === clusterId);
  }

  async function recordClaim(claim: Claim): Promise<void> {
    const { machine, record: ref } = claim;
    const edited = await advance(dependencies, ref, [...PHASES], (record, now) =>
      withClaim(record, claim, now),
    );
    const record = edited?.after;
    if (!record || !holds(record, claim)) return;
    if (claim.unproven) {
      const message = unprovenMessage(record);
      events.record(record, { reason: 'MachineUnproven', message, warning: true });
    }
    // Without waiting for the machine's workflow: the Node is bare, and may be Ready any moment.
    if (phaseOf(record) === 'Provisioned') {
      await dress(dependencies, record, cache.groups.get(groupKeyOf(record)));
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

  async function recordLapse({ record, lapse }: LedgerEntries['lapses'][number]): Promise<void> {
    const edited = await advance(dependencies, record, ['Provisioning', 'Failed'], (current, now) =>
      withLapse(current, lapse, now),
    );
    if (!edited?.changed || lapse !== 'unresolved') return;
    const message =
      'The request left no trace. It may be replaced; a late machine is still claimed';
    events.record(edited.after, { reason: 'RequestUnresolved', message, warning: true });
  }

  /** Only the fact: it is the planner that grants a repair, within the brake and the budgets. */
  async function recordSighting({
    record,
    vanished,
  }: LedgerEntries['sightings'][number]): Promise<void> {
    await advance(dependencies, record, ['Ready'], ({ status }) => ({ ...status, vanished }));
  }

  async function recordTurn(ref: ObjectRef): Promise<void> {
    await advance(dependencies, ref, ['Pending'], ({ status }, now) => ({
      ...status,
      turn: 'Granted',
      turnAt: toTimestamp(now),
    }));
  }

  return {
    async watchLedger(clusterId, reported) {
      while (recordsOf(clusterId).length > 0 || (await groupsOf(clusterId)).length > 0) {
        const [listedAt, nodes, validity] = [Date.now(), seen.nodes, validFromNow()];
        const { strangers, surplus, ...entries } = await review(clusterId);
        const fingerprint = strangers.length > 0 ? digest(strangers.join()) : '';
        const summary = describeStrangers(strangers);
        if (fingerprint !== reported || Object.values(entries).some((list) => list.length > 0)) {
          const changed = fingerprint !== reported && strangers.length > 0;
          const report = changed ? { surplus: surplus.length > 0, message: summary } : undefined;
          return { ...entries, report, fingerprint, summary, validity };
        }
        await nextOccasion(clusterId, listedAt, nodes);
      }
      return undefined;
    },

    async recordLedger(clusterId, news) {
      const writes = [
        ...news.claims.map((claim) => () => recordClaim(claim)),
        ...news.turns.map((ref) => () => recordTurn(ref)),
        ...news.lapses.map((lapse) => () => recordLapse(lapse)),
        ...news.sightings.map((sighting) => () => recordSighting(sighting)),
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

function describeStrangers(hostnames: string[]): string {
  if (hostnames.length === 0) return 'Every worker that VPSie lists is accounted for.';
  const more = hostnames.length > 10 ? ` and ${hostnames.length - 10} more` : '';
  return `VPSie bills workers that no VPSieNode accounts for. They are never deleted: ${hostnames.slice(0, 10).join(', ')}${more}.`;
}
