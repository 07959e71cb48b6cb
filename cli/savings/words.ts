// The sentences that the tables and the page share.
import { dumpYaml } from '../../adapters/files/yaml.js';
import { sumOf } from '../../core/collections.js';
import { describePrices } from '../../core/fleet/price-sources.js';
import type { MachineCounts, Share } from '../../core/savings/bill.js';
import type { Obstacle } from '../../core/savings/obstacles.js';
import type { Savings } from '../../core/savings/savings.js';
import { counted } from '../../core/text.js';
import { money } from '../print.js';

export const SPOT_STEP =
  'Spot machines can be taken away at any time. That figure is for "spotConfig: { maxSpotPercentage: 100 }" in each NodeGroup; a lower share is safer.';
export const BLOCKERS_EXPLAINED =
  'The causes with the highest idle cost come first. A node can go only once all of its causes are fixed.';

export function nodeCount({ machines }: Savings, when: 'now' | 'after'): number {
  return sumOf(machines, (row) => row[when].nodes);
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

export function headline(savings: Savings, format = money): string {
  const { now, after } = savings.monthlyCost;
  if (nodeCount(savings, 'now') === 0) return 'No node could be priced, so the cost is not known.';
  const subject = savings.unpriced.length > 0 ? 'The nodes that could be priced' : 'The nodes';
  const start = `${subject} cost ${format(now)} a month.`;
  if (after === now) return `${start} The autoscaler would find nothing to save.`;
  const change = `${format(Math.abs(now - after))} (${percent(Math.abs(now - after), now)})`;
  return `${start} With the autoscaler they would cost ${format(after)}, which is ${change} ${after < now ? 'less' : 'more'}.`;
}

export function describeUnpriced({ unpriced, unpricedSizes }: Savings): string {
  return `The figures leave out ${counted(unpriced.length, 'node')}, as no price is known for ${unpricedSizes.join(', ')}. To price every node, list all of the cluster's sizes in --offerings.`;
}

/** Whoever compares the figures with an invoice has to know why they differ. */
export function describeAmounts({ prices }: Savings): string {
  const kinds = prices.map(({ kind }) => kind);
  if (!kinds.includes('BuiltIn'))
    return 'Amounts are for nodes alone, in the currency of the offerings.';
  const discounts = kinds.includes('Stated')
    ? 'with only the discounts that the NodeGroups state'
    : 'at list prices, without sustained use or committed use discounts';
  return `Amounts are in US dollars, for nodes and their boot disks, ${discounts}.`;
}

export function describeBasis({ prices }: Savings): string {
  const source = describePrices(prices) ?? 'Prices come from the list of offerings that was given.';
  return `${source} A month is 730 hours. Pods are sized by their requests, and not by what they use.`;
}

export function typeOf({ type, spot }: MachineCounts): string {
  return spot ? `${type} (Spot)` : type;
}

export function describeKept(
  { nodes, monthlyCost, idleMonthlyCost }: Obstacle,
  format = money,
): string {
  return `keeps ${counted(nodes.length, 'node')} at ${format(monthlyCost)} a month, of which ${format(idleMonthlyCost)} is idle`;
}

/** The first so many, and one entry for all the others. */
export function leading(shares: Share[], most: number): Share[] {
  if (shares.length <= most + 1) return shares;
  const rest = shares.slice(most);
  const monthlyCost = sumOf(rest, (share) => share.monthlyCost);
  return [...shares.slice(0, most), { name: `(${rest.length} others)`, monthlyCost }];
}

/** `adopt` writes the pools into the group itself, with settings that a later `apply` must not undo. */
function adoptCommand({ nodeGroup, pools, nodes }: Savings['adoptions'][number]): string {
  const what = pools.length > 0 ? `--pool ${pools.join()}` : nodes.join(' ');
  return `Once it is applied: vpsie-autoscaler adopt ${nodeGroup} ${what}`;
}

export function nodeGroupsYaml({ nodeGroups, adoptions }: Savings): string {
  const texts = nodeGroups.map((group, at) => {
    // Each requirement and taint is three levels deep, and reads best on one line.
    const text = dumpYaml(group, { flowLevel: 3 });
    return adoptions[at]?.nodes.length ? `${text}\n# ${adoptCommand(adoptions[at])}\n` : text;
  });
  return texts.join('---\n').trimEnd();
}
