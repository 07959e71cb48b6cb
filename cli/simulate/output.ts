// The totals of the runs, for people and for scripts.
import { describePrices, type PricesUsed } from '../../core/fleet/price-sources.js';
import { DAY } from '../../core/load/load.js';
import { formatDuration, MONTH, SECOND } from '../../core/time.js';
import type { Totals } from '../../simulator/meter.js';
import type { SimulationResult } from '../../simulator/simulate.js';
import { money } from '../print.js';
import { table } from '../table.js';

export interface Run extends SimulationResult {
  name: string;
  isCompared: boolean;
}

interface Column {
  /** In the terminal, and on the page. */
  heading: string;
  label: string;
  cell: (totals: Totals) => string | number;
}

export const COLUMNS: Column[] = [
  { heading: 'COST', label: 'Cost', cell: ({ cost }) => money(cost) },
  { heading: 'FLOOR', label: 'Floor', cell: ({ floorCost }) => money(floorCost) },
  {
    heading: 'RATIO',
    label: 'Cost ÷ floor',
    cell: ({ cost, floorCost }) => (floorCost > 0 ? (cost / floorCost).toFixed(2) : '-'),
  },
  {
    heading: 'MONTHLY',
    label: 'Cost a month',
    cell: ({ cost, seconds }) => (seconds > 0 ? money((cost * MONTH) / (seconds * SECOND)) : '-'),
  },
  { heading: 'LAUNCHED', label: 'Machines launched', cell: (totals) => totals.machinesLaunched },
  { heading: 'EVICTIONS', label: 'Evictions', cell: ({ evictions }) => evictions },
  {
    heading: 'PER-POD-DAY',
    label: 'Evictions a pod a day',
    cell: ({ evictionsPerPodDay }) => evictionsPerPodDay.toFixed(2),
  },
  { heading: 'PODS', label: 'Pods created', cell: ({ podsCreated }) => podsCreated },
  { heading: 'WAITED', label: 'Pods that waited', cell: ({ podsWaited }) => podsWaited },
  {
    heading: 'MEAN-WAIT',
    label: 'Their mean wait',
    cell: ({ podsWaited, waitSeconds }) =>
      podsWaited > 0 ? formatSeconds(waitSeconds / podsWaited) : '-',
  },
];

export function toTable(runs: Run[], prices: PricesUsed[] = []): string {
  const rows = runs.map(({ name, totals }) => ({
    RUN: name,
    ...Object.fromEntries(COLUMNS.map(({ heading, cell }) => [heading, cell(totals)])),
  }));
  const totals = table(`Over ${formatSeconds(runs[0]!.totals.seconds)}:`, rows);
  return [totals, describePrices(prices)].filter(Boolean).join('\n\n');
}

/** The form that scripts rely on; docs/simulate.md describes it. */
export function toJson(runs: Run[], used: PricesUsed[] = []): string {
  const compared = runs
    .filter(({ isCompared }) => isCompared)
    .map(({ name, totals }) => ({ name, ...totals }));
  const prices = used.length > 0 ? used : undefined;
  const result = {
    ...runs[0]!.totals,
    prices,
    compared: compared.length > 0 ? compared : undefined,
  };
  return JSON.stringify(result, withoutNoise(9), 2);
}

/** A replacer for JSON. Sums have binary noise, as in 0.1 + 0.2. */
export function withoutNoise(decimals: number): (key: string, value: unknown) => unknown {
  return (_, value) => (typeof value === 'number' ? Number(value.toFixed(decimals)) : value);
}

/** `90s` is `1m30s`, and `36h` is `1d12h`. */
export function formatSeconds(seconds: number): string {
  const ms = Math.round(seconds) * SECOND;
  const days = ms >= DAY ? `${Math.floor(ms / DAY)}d` : '';
  const rest = ms % DAY > 0 ? formatDuration(ms % DAY) : '';
  return days + rest || '0s';
}
