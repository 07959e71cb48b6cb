import { formatDuration } from '../time.js';

/** The sum behind a removal that evicts pods. Costs are money, paid once. */
export interface Payback {
  monthlySaving: number;
  evictions: number;
  evictionCost: number;
  /** The old machines are still billed while their replacements start. */
  overlapCost: number;
  /** How long the saving takes to pay for both. */
  paysAfterMs: number;
}

/** For example: "Evicting 3 pods is priced at 0.050, which a saving of 48.91 a month pays for in 45m". */
export function describePayback(payback: Payback): string {
  const { evictions, evictionCost, overlapCost, monthlySaving, paysAfterMs } = payback;
  const amount = (money: number): string => (money < 0.1 ? money.toPrecision(2) : money.toFixed(2));
  const pods = evictions === 1 ? '1 pod' : `${evictions} pods`;
  const overlap = overlapCost > 0 ? ` and the overlap at ${amount(overlapCost)}` : '';
  const saving = `a saving of ${monthlySaving.toFixed(2)} a month`;
  return `Evicting ${pods} is priced at ${amount(evictionCost)}${overlap}, which ${saving} pays for in ${formatDuration(paysAfterMs)}`;
}
