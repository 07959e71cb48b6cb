import { pick, uniqBy } from '../../core/collections.js';
import { MIB, toResources } from '../../core/scheduling/quantity.js';
import { sizeName } from '../plan-output.js';
import { counted, money } from '../print.js';
import { table } from '../table.js';
import type { Listing } from './listings.js';

/** The form that `plan --offerings` reads. */
export function toJson(listings: Listing[]): string {
  const offerings = listings.map(({ offering }) => offering);
  const entries = uniqBy(offerings, ({ id }) => id).map((size) => ({
    ...pick(size, ['id', 'machineType', 'spot', 'monthlyPrice', 'cpu', 'memoryMB', 'allocatable']),
    zones: size.zone && offerings.filter(({ id }) => id === size.id).map(({ zone }) => zone),
    ...pick(size, ['labels', 'taints', 'attachLimits', 'devices']),
  }));
  return JSON.stringify(entries, null, 2);
}

export function toTable(listings: Listing[]): string {
  const gibibytes = (mebibytes: number): string => `${Number((mebibytes / 1024).toFixed(1))}Gi`;
  const rows = listings.map(({ offering, groups, backoff }) => {
    const { cpu = 0, memory = 0 } = toResources(offering.allocatable);
    return {
      SIZE: sizeName(offering),
      ZONE: offering.zone ?? '-',
      CPU: offering.cpu,
      MEMORY: gibibytes(offering.memoryMB),
      ALLOCATABLE: `${cpu}m, ${gibibytes(memory / MIB)}`,
      MONTHLY: money(offering.monthlyPrice),
      GROUPS: groups.join(',') || '-',
      NOTE: [offering.machineType, offering.spot && 'spot', backoff].filter(Boolean).join(', '),
    };
  });
  const none =
    'Nothing is on sale. On GKE, the pools are listed once a NodeGroup names their cluster.';
  return table(`${counted(rows.length, 'offering')}:`, rows) || none;
}
