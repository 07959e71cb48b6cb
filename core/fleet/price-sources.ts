// Says which prices a result used, and how old they are. Every output words it in the same way.
import type { PriceSource } from '../api/price-fields.js';
import { sortBy, uniqBy } from '../collections.js';
import { HOUR } from '../time.js';
import type { Offering } from './offering.js';

export interface PricesUsed extends PriceSource {
  ageDays?: number;
}

export function priceSourcesOf(offerings: Pick<Offering, 'priceSources'>[]): PriceSource[] {
  const all = offerings.flatMap(({ priceSources = [] }) => priceSources);
  const distinct = uniqBy(all, ({ description, asOf }) => `${description} ${asOf}`);
  return sortBy(distinct, [({ asOf }) => !asOf, 'description']);
}

/** The value of `prices` in a command's JSON. */
export function withAges(sources: PriceSource[], now: number): PricesUsed[] {
  return sources.map((source) => {
    const age = Math.floor((now - Date.parse(source.asOf ?? '')) / (24 * HOUR));
    return Number.isNaN(age) ? source : { ...source, ageDays: Math.max(0, age) };
  });
}

/** One sentence, or nothing if no price was used. */
export function describePrices(used: PricesUsed[]): string | undefined {
  const phrases = used.map(({ description, asOf, ageDays }) => {
    if (ageDays === undefined) return description;
    const age = ['today', '1 day old'][ageDays] ?? `${ageDays} days old`;
    return `${description}, of ${asOf} (${age})`;
  });
  return phrases.length > 0 ? `Prices come from ${phrases.join('; and ')}.` : undefined;
}
