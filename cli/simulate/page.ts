// Fills page.html with the runs and the charting library, so that the page needs nothing else.
import { describePrices, type PricesUsed } from '../../core/fleet/price-sources.js';
import { SECOND } from '../../core/time.js';
import { readAsset, toDocument } from '../page/document.js';
import { chartsOf } from './charts.js';
import type { SimulateFlags } from './command.js';
import { COLUMNS, formatSeconds, withoutNoise, type Run } from './output.js';

interface Setting extends Pick<SimulateFlags, 'boot' | 'seed' | 'stockOuts' | 'spotLifetime'> {
  /** When the load began, if it has dates. */
  start?: number;
  prices?: PricesUsed[];
}

export async function toPage(runs: Run[], setting: Setting): Promise<string> {
  const { seconds } = runs[0]!.totals;
  const { sizes, barSeconds, charts } = chartsOf(runs);
  const data = {
    summary: summaryOf(seconds, setting),
    start: setting.start,
    seconds,
    sizes,
    barLength: formatSeconds(barSeconds),
    columns: COLUMNS.map(({ label }) => label),
    runs: runs.map(({ name, totals, notes }, index) => ({
      name,
      notes,
      cells: COLUMNS.map(({ cell }) => String(cell(totals))),
      ...charts[index],
    })),
  };
  // With no `<` in it, no name can end the script element.
  const json = JSON.stringify(data, withoutNoise(2)).replaceAll('<', '\\u003c');
  const parts = [
    `<style>${await readAsset(import.meta.resolve('uplot/dist/uPlot.min.css'))}</style>`,
    `<script>${await readAsset(import.meta.resolve('uplot/dist/uPlot.iife.min.js'))}</script>`,
    `<script id="data" type="application/json">${json}</script>`,
  ];
  const body = await readAsset('cli/simulate/page.html');
  return toDocument({ title: 'Simulation', head: parts.join('\n'), body });
}

function summaryOf(seconds: number, setting: Setting): string {
  const { boot, seed, stockOuts, spotLifetime, start, prices = [] } = setting;
  const from = start === undefined ? '' : ` from ${new Date(start).toUTCString()}`;
  return [
    `${formatSeconds(seconds)} of load${from}`,
    `machines boot in ${formatSeconds(boot / SECOND)}`,
    stockOuts && `sizes are sold out in ${Number((stockOuts * 100).toFixed(2))}% of hours`,
    spotLifetime && `Spot machines last ${formatSeconds(spotLifetime / SECOND)} on average`,
    `seed ${seed}`,
    describePrices(prices),
  ]
    .filter(Boolean)
    .join(' · ');
}
