import { groupBy } from '../../core/collections.js';
import { MIB, toResources } from '../../core/scheduling/quantity.js';
import { sizeName } from '../plan-output.js';
import { counted, money } from '../print.js';
import { table } from '../table.js';
import type { Listing } from './listings.js';

/** The form that `plan --offerings` reads. */
export function toJson(listings: Listing[]): string {
  const sizes = groupBy(
    listings.map(({ offering }) => offering),
    ({ id }) => id,
  );
  const entries = [...sizes.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const { id, machineType, spot, monthlyPrice, cpu, memoryMB, allocatable, labels, taints } =
      first;
    const zones = first.zone && [first, ...others].map(({ zone }) => zone);
    return {
      id,
      machineType,
      spot,
      monthlyPrice,
      cpu,
      memoryMB,
      allocatable,
      zones,
      labels,
      taints,
      attachLimits: first.attachLimits,
    };
  });
  return JSON.stringify(entries, null, 2);
}

export function toTable(listings: Listing[]): string {
  const gibibytes = (mebibytes: number): string => `${Number((mebibytes / 1024).toFixed(1))}Gi`;
  const rows = listings.map(({ offering, groups, backoff }) => {
    const { cpu = 0, memory = 0 } = toResources(offering.allocatable);
    return [
      sizeName(offering),
      offering.zone ?? '-',
      offering.cpu,
      gibibytes(offering.memoryMB),
      `${cpu}m, ${gibibytes(memory / MIB)}`,
      money(offering.monthlyPrice),
      groups.join(',') || '-',
      [offering.machineType, offering.spot && 'spot', backoff].filter(Boolean).join(', '),
    ];
  });
  const head = ['SIZE', 'ZONE', 'CPU', 'MEMORY', 'ALLOCATABLE', 'MONTHLY', 'GROUPS', 'NOTE'];
  const none =
    'Nothing is on sale. On GKE, the pools are listed once a NodeGroup names their cluster.';
  return table(`${counted(rows.length, 'offering')}:`, head, rows) || none;
}
