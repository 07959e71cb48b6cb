// A grant holds the price on the day of its purchase. Where a provider bills running machines at
// today's price, the group's status passes that price on to whatever reads only the resources.
import type { NodeGroup, NodeGroupStatus } from '../api/node-group.js';
import { keyOf } from '../api/names.js';
import type { PriceSource } from '../api/price-fields.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import {
  countsAgainstCaps,
  groupKeyOf,
  phaseOf,
  toMachine,
  type Machine,
} from '../fleet/machine.js';
import { answersTo, type Offering } from '../fleet/offering.js';
import { priceSourcesOf } from '../fleet/price-sources.js';
import { listedOffering } from './authority.js';

/** The name of the record's entry in its group's `status.nodes`. */
export function entryNameOf({ metadata, status }: VpsieNode): string {
  return status?.nodeName ?? metadata.name;
}

/** Today's price of each record's machine, where that applies. A known one outlives an outage. */
export function currentPricesIn(group: Group): (record: VpsieNode) => number | undefined {
  const known = pricesIn(group.status);
  return (record) => {
    const offering = listedOffering(toMachine(record), group);
    if (!offering) return known.get(entryNameOf(record));
    return offering.billedAsListed ? offering.monthlyPrice : undefined;
  };
}

/** Copies of the records for adding up costs. They must never be written back. */
export function atCurrentPrices(records: VpsieNode[], groups: NodeGroup[]): VpsieNode[] {
  const byGroup = new Map(groups.map((one) => [keyOf(one.metadata), pricesIn(one.status)]));
  return records.map((record) =>
    withPrice(record, byGroup.get(groupKeyOf(record))?.get(entryNameOf(record))),
  );
}

export function withPrice(record: VpsieNode, monthlyPrice: number | undefined): VpsieNode {
  const { spec } = record;
  // A Pending record is confirmed by a digest of its grant, and is not billed yet.
  if (!spec.grant || phaseOf(record) === 'Pending') return record;
  if (monthlyPrice === undefined || monthlyPrice === spec.grant.monthlyPrice) return record;
  return { ...record, spec: { ...spec, grant: { ...spec.grant, monthlyPrice } } };
}

/** The sources of the prices of these machines and purchases, or with none, of what could be bought. */
export function priceSourcesIn(
  groups: Group[],
  machines: Machine[],
  purchases: Offering[] = [],
): PriceSource[] {
  const running = groups.flatMap(({ key, catalogue }) => {
    const own = machines.filter((one) => one.group === key && countsAgainstCaps(one));
    const sizes = [...new Set(own.map(({ offering }) => offering))];
    return sizes.flatMap((size) => catalogue.find((one) => answersTo(one, size)) ?? []);
  });
  const used = [...running, ...purchases];
  const onSale = (group: Group): Offering[] => allowedOfferings(group).slice(0, 1);
  return priceSourcesOf(used.length > 0 ? used : groups.flatMap(onSale));
}

function pricesIn(status: NodeGroupStatus = {}): Map<string, number | undefined> {
  return new Map(status.nodes?.map(({ nodeName, monthlyPrice }) => [nodeName, monthlyPrice]));
}
