// Watches one cluster of a provider for machines that come and go.
import { sleep } from '@temporalio/activity';
import { monotonicNow } from '../../../adapters/clock.js';
import type { AuditInput } from '../../../providers/provider.js';
import { digest } from '../../../core/digest.js';
import { allowedOfferings } from '../../../core/fleet/group.js';
import { locationKey, type ProviderLocation } from '../../../core/fleet/location.js';
import type { ResolvedGroup } from '../../../core/groups/resolve.js';
import { answerOf, doubtOf } from '../../../core/inventory/answers.js';
import { claimOf } from '../../../core/inventory/claims.js';
import type { StatusUpdates } from '../../../core/inventory/findings.js';
import { hasOpenAdd, isAcceptedAdd } from '../../../core/inventory/requests.js';
import { TaintKey } from '../../../core/api/names.js';
import { SECOND } from '../../../core/time.js';
import type { Dependencies } from '../dependencies.js';
import { recordStatusUpdates } from './record.js';
import { validFromNow, type Validity } from '../validity.js';
import { resolveAll } from '../world.js';

export interface InventoryChanges extends StatusUpdates {
  /** Of the machines that are not ours. */
  fingerprint: string;
  summary: string;
  validity: Validity;
}

export interface InventoryActivities {
  /** Returns when there is something to record, or with nothing once the cluster is out of use. */
  watchInventory: (site: ProviderLocation, shown: string) => Promise<InventoryChanges | undefined>;
  recordInventory: (news: InventoryChanges) => Promise<void>;
}

/** When a listing began, and how many reasons to list there had been by then. */
interface Look {
  at: number;
  turnover: number;
}

const TICK = 100;
const POLL_WHILE_UPGRADING = 5 * SECOND;

export function createInventoryActivities(dependencies: Dependencies): InventoryActivities {
  const { cache, providerFor, events, timings } = dependencies;

  // Counters, so that a waiting ledger checks two numbers and not every object.
  const seen = { turnover: 0, changes: 0 };
  cache.records.onChange((before, after) => {
    // A person's answer is acted on at once, and so is the first claim to a machine from outside.
    const isAnswered = after && answerOf(after) && answerOf(after) !== (before && answerOf(before));
    const isTakenOver =
      before && after && !claimOf(before) && claimOf(after) && !hasOpenAdd(before);
    // The sooner a listing follows an add, the fewer other people's workers it can show.
    const isAccepted = isAcceptedAdd(after) && before !== undefined && !isAcceptedAdd(before);
    if (isAnswered || isTakenOver || isAccepted) seen.turnover++;
    else seen.changes++;
  });
  cache.cluster.nodes.onChange((before, after) => {
    const [came, failed] = [after && before?.uid !== after.uid, before?.ready && !after?.ready];
    // A node that we have closed is expected to go, and its own workflow sees to that.
    const closed = before?.taints.some(({ key }) => key === TaintKey.draining);
    if (came || (failed && !closed)) seen.turnover++;
    else if (before?.ready !== after?.ready) seen.changes++;
  });

  async function groupsAt(site: ProviderLocation): Promise<ResolvedGroup[]> {
    const groups = await resolveAll(dependencies);
    return groups.filter(({ source }) => source && locationKey(source.site) === locationKey(site));
  }

  function booksOf(site: ProviderLocation): AuditInput {
    const key = locationKey(site);
    return {
      records: () => cache.records.all().filter(({ spec }) => locationKey(spec) === key),
      nodes: () => cache.cluster.nodes.all(),
      offerings: async () => (await groupsAt(site)).flatMap(allowedOfferings).map(({ id }) => id),
      catchUp: () => cache.records.catchUp(),
      timings,
    };
  }

  /** Waits for a reason to list the machines again. */
  async function nextOccasion(site: ProviderLocation, last: Look, longest: number): Promise<void> {
    let [checked, period] = [-1, longest];
    while (seen.turnover === last.turnover && monotonicNow() < last.at + period) {
      if (checked !== seen.changes) {
        checked = seen.changes;
        period = Math.min(longest, providerFor(site).auditPeriod(booksOf(site)));
      }
      if (period > 0) await sleep(TICK);
    }
  }

  async function report(
    site: ProviderLocation,
    message: string,
    isSurplus: boolean,
  ): Promise<void> {
    const reason = isSurplus ? 'SurplusWorkers' : 'UnmanagedWorkers';
    for (const { resource } of await groupsAt(site)) {
      events.keepUp(resource, { reason, message, warning: isSurplus });
    }
  }

  return {
    async watchInventory(site, shown) {
      const books = booksOf(site);
      while (books.records().length > 0 || (await groupsAt(site)).length > 0) {
        const look = { at: monotonicNow(), turnover: seen.turnover };
        const findings = await providerFor(site).audit(site, books);
        // The records were brought up to date last, so the findings are as old as this moment.
        const validity = validFromNow();
        const { strangers: unheld, surplus, isUpgrading, ...entries } = findings;
        // A candidate of an open question may be ours, and `status` names it there.
        const asked = new Set(books.records().flatMap((one) => doubtOf(one)?.candidates ?? []));
        const strangers = unheld.filter((name) => !asked.has(name) || surplus.includes(name));
        const fingerprint = strangers.length > 0 ? digest(strangers.join()) : '';
        const summary = describeStrangers(strangers);
        if (strangers.length > 0) await report(site, summary, surplus.length > 0);
        if (fingerprint !== shown || Object.values(entries).some((list) => list.length > 0)) {
          return { ...entries, fingerprint, summary, validity };
        }
        const longest = Math.min(
          timings.sweepPeriod,
          isUpgrading ? POLL_WHILE_UPGRADING : Infinity,
        );
        await nextOccasion(site, look, longest);
      }
      return undefined;
    },

    recordInventory: (news) => recordStatusUpdates(dependencies, news, news.validity),
  };
}

function describeStrangers(hostnames: string[]): string {
  if (hostnames.length === 0) return 'Every worker that the provider lists is accounted for.';
  const more = hostnames.length > 10 ? ` and ${hostnames.length - 10} more` : '';
  return `The provider bills workers that no VPSieNode accounts for. They are never deleted: ${hostnames.slice(0, 10).join(', ')}${more}.`;
}
