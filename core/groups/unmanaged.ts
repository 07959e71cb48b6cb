// The nodes that are in no group, and what they cost. docs/commands.md describes the JSON.
import { Label } from '../api/names.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { sortBy, sumOf } from '../collections.js';
import { toCents, type Offering } from '../fleet/offering.js';
import { priceSourcesOf, withAges, type PricesUsed } from '../fleet/price-sources.js';
import { isControlPlane, type Node } from '../scheduling/node.js';

export type PricedSize = Pick<Offering, 'id' | 'machineType' | 'monthlyPrice' | 'priceSources'>;

interface UnmanagedNode {
  node: string;
  /** The size, or on GKE the pool. */
  offering: string | null;
  machineType: string | null;
  zone: string | null;
  /** Null if it is not known. */
  monthlyPrice: number | null;
}

export interface Unmanaged {
  nodes: UnmanagedNode[];
  /** Of the nodes that have a price. */
  monthlyCost: number;
  /** The names of those that have none. */
  unpriced: string[];
  prices: PricesUsed[];
}

/** @param isComplete Whether the records are all that there are. If not, a Node's label speaks for its record. */
export function unmanagedNodes(nodes: Node[], records: VpsieNode[], isComplete: boolean): Node[] {
  const held = new Set(
    records.flatMap(({ spec, status = {} }) => {
      if (status.deletedAt) return [];
      // A record that `adopt` has just written has no status yet.
      return (
        status.nodeName ??
        status.hostname ??
        status.request?.name ??
        (status.phase ? [] : spec.nodeName)
      );
    }),
  );
  const isManaged = ({ name, labels }: Node): boolean =>
    held.has(name) || (!isComplete && Label.vpsieNode in labels);
  return sortBy(
    nodes.filter((node) => !isControlPlane(node) && !isManaged(node)),
    ['name'],
  );
}

export function unmanagedOverview(
  nodes: Node[],
  sizeOf: (node: Node) => PricedSize | undefined,
  now: number,
): Unmanaged {
  const sizes = nodes.map(sizeOf);
  const rows = nodes.map(({ name, labels }, at) => ({
    node: name,
    offering: sizes[at]?.id ?? null,
    machineType: sizes[at]?.machineType ?? labels[Label.instanceType] ?? null,
    zone: labels[Label.zone] ?? null,
    monthlyPrice: sizes[at]?.monthlyPrice ?? null,
  }));
  return {
    nodes: rows,
    monthlyCost: toCents(sumOf(rows, ({ monthlyPrice }) => monthlyPrice ?? 0)),
    unpriced: rows.filter(({ monthlyPrice }) => monthlyPrice === null).map(({ node }) => node),
    prices: withAges(priceSourcesOf(sizes.flatMap((size) => size ?? [])), now),
  };
}
