// Lists what an audit of a cluster needs: often where something is happening, and seldom elsewhere.
import { groupBy } from '../../core/collections.js';
import { auditZone, hasAilingMachine, isAiling, lastSeenAfter } from '../../core/gke/audit.js';
import type { LastSeen, ZoneBooks, ZoneListing } from '../../core/gke/audit.js';
import { zonesOf } from '../../core/gke/offerings.js';
import { upkeepOf } from '../../core/gke/upkeep.js';
import { mergeFindings, type Findings } from '../../core/ledger/findings.js';
import { hasOpenAdd, isAwaited } from '../../core/ledger/requests.js';
import type { GkeSite } from '../../core/resources/gke-fields.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { Books } from '../provider.js';
import { placeKey, placeOf, type Place, type Readings } from './readings.js';

/** A stock-out shows only in the listing, and pods are waiting. */
const POLL_WHILE_AWAITED = SECOND;
const POLL_WHILE_UNSETTLED = 5 * SECOND;

/** @param lastSeen By place. Each audit brings it up to date for the next. */
export async function audit(
  readings: Readings,
  site: GkeSite,
  books: Books,
  lastSeen: Map<string, LastSeen>,
): Promise<Findings> {
  const sweepFrom = Date.now() - books.timings.sweepPeriod / 2;
  const [pools, named] = await Promise.all([readings.pools(site, sweepFrom), books.offerings()]);
  const onSale = pools
    .filter(({ name }) => named.includes(name))
    .flatMap((pool) => zonesOf(pool).map((zone) => ({ site, pool: pool.name, zone })));
  const places = groupBy([...onSale, ...placed(books).map(placeOf)], placeKey);

  // One view of the Nodes for both steps, so that none is judged ailing by an old listing.
  const nodes = nodesOf(books);
  const booksAt = (): ((place: Place) => ZoneBooks) => {
    const byPlace = groupBy(placed(books), (record) => placeKey(placeOf(record)));
    return (place) => ({ ...books, nodes, records: byPlace.get(placeKey(place)) ?? [] });
  };
  const before = booksAt();
  const listings = await Promise.all(
    [...places.values()].map(async ([place]) => ({
      place: place!,
      listing: await list(readings, place!, before(place!), sweepFrom),
    })),
  );
  await books.catchUp();
  const after = booksAt();
  const findings = listings.map(({ place, listing }) => {
    const [key, zoneBooks] = [placeKey(place), after(place)];
    const seen = lastSeenAfter(listing, zoneBooks, lastSeen.get(key));
    lastSeen.set(key, seen);
    return auditZone(listing, zoneBooks, seen);
  });
  return mergeFindings(findings);
}

export function auditPeriod(books: Books): number {
  const [records, nodes] = [placed(books), nodesOf(books)];
  if (records.some(isAwaited)) return POLL_WHILE_AWAITED;
  return records.some((one) => isUnsettled(one, nodes)) ? POLL_WHILE_UNSETTLED : Infinity;
}

async function list(
  readings: Readings,
  place: Place,
  books: ZoneBooks,
  sweepFrom: number,
): Promise<ZoneListing> {
  const { records, nodes } = books;
  const isQuiet = !records.some((record) => isUnsettled(record, nodes));
  const old = isQuiet ? await readings.instancesAt(place, sweepFrom) : undefined;
  const { value: instances, at: listedAt } = old?.value.every(({ name }) => nodes.has(name))
    ? old
    : await readings.instancesAt(place, Date.now() - 1);
  const operations = hasAilingMachine(instances, books)
    ? await readings.operations(place.site)
    : [];
  return { instances, listedAt, upkeep: upkeepOf(operations, place.site.cluster, place.pool) };
}

/** A record that was written by hand may name no zone, and then has no machine. */
function placed(books: Books): VpsieNode[] {
  return books.records().filter(({ spec }) => spec.grant?.zone);
}

function nodesOf(books: Books): ZoneBooks['nodes'] {
  return new Map(books.nodes().map((node) => [node.name, node]));
}

function isUnsettled(record: VpsieNode, nodes: ZoneBooks['nodes']): boolean {
  const { vanished, rebuildingSince } = record.status ?? {};
  const isNoted = record.status?.phase === 'Ready' && Boolean(vanished || rebuildingSince);
  return isNoted || hasOpenAdd(record) || isAiling(record, nodes);
}
