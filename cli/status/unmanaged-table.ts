import { describePrices } from '../../core/fleet/price-sources.js';
import type { Unmanaged } from '../../core/groups/unmanaged.js';
import { counted } from '../../core/text.js';
import { money } from '../print.js';
import { table } from '../table.js';

export function unmanagedTable(unmanaged: Unmanaged | undefined): string {
  const rows = unmanaged?.nodes.map(({ node, offering, machineType, zone, monthlyPrice }) => ({
    NODE: node,
    SIZE: `${offering ?? '-'}${offering && zone ? `@${zone}` : ''}`,
    TYPE: machineType ?? '-',
    MONTHLY: monthlyPrice === null ? 'unknown' : money(monthlyPrice),
  }));
  return table('Not managed (see vpsie-autoscaler adopt):', rows ?? []);
}

/** A node with no price is never counted as free. */
export function unmanagedSummary(unmanaged: Unmanaged | undefined): string {
  if (!unmanaged?.nodes.length) return '';
  const { nodes, monthlyCost, unpriced, prices } = unmanaged;
  const subject = `Not managed: ${counted(nodes.length, 'node')}`;
  if (unpriced.length === nodes.length) return `${subject}, of unknown price.`;
  const rest = unpriced.length > 0 ? `, and more for ${unpriced.length} of unknown price` : '';
  return `${subject}, ${money(monthlyCost)} a month${rest}. ${describePrices(prices) ?? ''}`.trim();
}
