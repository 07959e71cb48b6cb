import { groupBy, pick } from '../../core/collections.js';
import { offeringKey } from '../../core/fleet/offering.js';
import { describePrices, priceSourcesOf, withAges } from '../../core/fleet/price-sources.js';
import { MIB, toResources } from '../../core/scheduling/quantity.js';
import { counted } from '../../core/text.js';
import { sizeName } from '../plan-output.js';
import { money } from '../print.js';
import { table } from '../table.js';
import type { Listing } from './listings.js';

/** The form that `plan --offerings` reads. */
export function toJson(listings: Listing[]): string {
  const byId = groupBy(
    listings.map(({ offering }) => offering),
    ({ id }) => id,
  );
  const entries = [...byId.values()].map((zonal) => ({
    ...pick(zonal[0]!, [
      'id',
      'machineType',
      'spot',
      'monthlyPrice',
      'cpu',
      'memoryMB',
      'allocatable',
    ]),
    zones: zonal[0]!.zone && zonal.map(({ zone }) => zone),
    ...pick(zonal[0]!, ['labels', 'taints', 'attachLimits', 'devices']),
    ...pick(zonal[0]!, [
      'priceSources',
      'billedAsListed',
      'onlyIfNamed',
      'onlyIfNeeded',
      'needsPool',
    ]),
  }));
  return JSON.stringify(entries, null, 2);
}

export function toTable(listings: Listing[], now: number): string {
  const gibibytes = (mebibytes: number): string => `${Number((mebibytes / 1024).toFixed(1))}Gi`;
  // A group may create hundreds of kinds of pool, so each gets one row for all of its zones.
  const alike = groupBy(listings, ({ offering, backoff }) =>
    offering.needsPool && !backoff ? offering.id : offeringKey(offering),
  );
  const rows = [...alike.values()].map((same) => {
    const { offering, groups, backoff } = same[0]!;
    const otherZones = same.slice(1).map((other) => other.offering.zone?.split('-').at(-1));
    const { cpu = 0, memory = 0 } = toResources(offering.allocatable);
    return {
      SIZE: sizeName(offering),
      ZONE: [offering.zone ?? '-', ...otherZones].join(','),
      CPU: offering.cpu,
      MEMORY: gibibytes(offering.memoryMB),
      ALLOCATABLE: `${cpu}m, ${gibibytes(memory / MIB)}`,
      MONTHLY: money(offering.monthlyPrice),
      GROUPS: groups.join(',') || '-',
      NOTE: [
        offering.machineType,
        offering.spot && 'spot',
        offering.needsPool && 'new pool',
        backoff,
      ]
        .filter(Boolean)
        .join(', '),
    };
  });
  const none =
    'Nothing is on sale. On GKE, the pools are listed once a NodeGroup names their cluster.';
  const sources = priceSourcesOf(listings.map(({ offering }) => offering));
  const list = table(`${counted(listings.length, 'offering')}:`, rows) || none;
  return [list, describePrices(withAges(sources, now))].filter(Boolean).join('\n\n');
}
