// Lists what an audit of a cluster needs: often where something is happening, and seldom elsewhere.
import { groupBy } from '../../core/collections.js';
import { phaseOf } from '../../core/fleet/machine.js';
import { auditZone, hasAilingMachine, isAiling } from './core/audit.js';
import { zonesOf } from './core/offerings.js';
import { needsOperations } from './core/succession.js';
import { upkeepOf } from './core/upkeep.js';
import type { ZoneAuditInput, ZoneListing } from './core/zone.js';
import { mergeAudits, type AuditResult } from '../../core/inventory/findings.js';
import { hasOpenAdd, isAwaited } from '../../core/inventory/requests.js';
import { isBilled } from '../../core/lifecycle/view.js';
import type { GkeSite } from '../../core/api/gke-fields.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { AuditInput } from '../provider.js';
import { FRESH, placeKey, placeOf, type Age, type Place, type Readings } from './readings.js';

/** A stock-out shows only in the listing, and pods are waiting. */
const POLL_WHILE_AWAITED = SECOND;
const POLL_WHILE_UNSETTLED = 5 * SECOND;

export async function audit(
  readings: Readings,
  site: GkeSite,
  books: AuditInput,
): Promise<AuditResult> {
  const sweepAge = { maxAge: books.timings.sweepPeriod / 2 };
  const [pools, named] = await Promise.all([readings.pools(site, sweepAge), books.offerings()]);
  const onSale = pools
    .filter(({ name }) => named.includes(name))
    .flatMap((pool) => zonesOf(pool).map((zone) => ({ site, pool: pool.name, zone })));
  const places = groupBy([...onSale, ...placed(books).map(placeOf)], placeKey);

  // One view of the Nodes for both steps, so that none is judged ailing by an old listing.
  const nodes = nodesOf(books);
  const booksAt = (): ((place: Place) => ZoneAuditInput) => {
    const byPlace = groupBy(placed(books), (record) => placeKey(placeOf(record)));
    return (place) => ({ ...books, nodes, records: byPlace.get(placeKey(place)) ?? [] });
  };
  const before = booksAt();
  const listings = await Promise.all(
    [...places.values()].map(async ([place]) => ({
      place: place!,
      listing: await list(readings, place!, before(place!), sweepAge),
    })),
  );
  await books.catchUp();
  const after = booksAt();
  return mergeAudits(listings.map(({ place, listing }) => auditZone(listing, after(place))));
}

export function auditPeriod(books: AuditInput): number {
  const [records, nodes] = [placed(books), nodesOf(books)];
  if (records.some(isAwaited)) return POLL_WHILE_AWAITED;
  return records.some((one) => isUnsettled(one, nodes)) ? POLL_WHILE_UNSETTLED : Infinity;
}

async function list(
  readings: Readings,
  place: Place,
  books: ZoneAuditInput,
  sweepAge: Age,
): Promise<ZoneListing> {
  const { records, nodes } = books;
  const isQuiet = !records.some((record) => isUnsettled(record, nodes));
  const old = isQuiet ? await readings.instancesAt(place, sweepAge) : undefined;
  const isCurrent = (instances: ZoneListing['instances']): boolean =>
    instances.every(({ name }) => nodes.has(name)) && !needsOperations(instances, records);
  const { value: instances, at: listedAt } =
    old && isCurrent(old.value) ? old : await readings.instancesAt(place, FRESH);
  if (!hasAilingMachine(instances, books) && !needsOperations(instances, records)) {
    return { instances, listedAt };
  }
  const operations = await readings.operations(place.site);
  return { instances, listedAt, upkeep: upkeepOf(operations, place.site.cluster, place.pool) };
}

/** A record that was written by hand may name no zone, and then has no machine. */
function placed(books: AuditInput): VpsieNode[] {
  return books.records().filter(({ spec }) => spec.grant?.zone);
}

function nodesOf(books: AuditInput): ZoneAuditInput['nodes'] {
  return new Map(books.nodes().map((node) => [node.name, node]));
}

function isUnsettled(record: VpsieNode, nodes: ZoneAuditInput['nodes']): boolean {
  const { vanished, rebuildingSince } = record.status ?? {};
  const isNoted = record.status?.phase === 'Ready' && Boolean(vanished || rebuildingSince);
  // A record waits to be dropped until the ledger has ruled out a successor.
  const isGoing = ['Deleting', 'Failed'].includes(phaseOf(record)) && isBilled(record);
  return isNoted || isGoing || hasOpenAdd(record) || isAiling(record, nodes);
}
