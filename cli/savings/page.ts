// The report as one page. It has no script, so it also shows in a mail preview and prints well.
import type { Share } from '../../core/savings/bill.js';
import type { Savings } from '../../core/savings/savings.js';
import { counted } from '../../core/text.js';
import { toTimestamp } from '../../core/time.js';
import { readAsset, toDocument } from '../page/document.js';
import { markup, type Content, type Markup } from '../page/markup.js';
import { BLOCKERS_EXPLAINED, describeBasis, describeKept, describeUnpriced } from './words.js';
import {
  describeAmounts,
  headline,
  leading,
  nodeCount,
  nodeGroupsYaml,
  percent,
  SPOT_STEP,
  typeOf,
} from './words.js';

const MOST_BARS = 12;
const BLOCKERS_SHOWN = 8;

interface Bar extends Share {
  /** A class of page.css. */
  colour?: 'now' | 'after' | 'spot' | 'idle';
}

export async function toPage(savings: Savings, now: number): Promise<string> {
  const isPriced = nodeCount(savings, 'now') > 0;
  const body = markup`
    <h1>Savings</h1>
    <p class="lead">${headline(savings, amount)}</p>
    ${isPriced && markup`<p class="amounts">${describeAmounts(savings)}</p>`}
    ${isPriced ? [tiles(savings), notes(savings), charts(savings), blockers(savings)] : notes(savings)}
    ${nodeGroups(savings)}
    <p class="basis">
      Estimated on ${toTimestamp(now).slice(0, 10)}. ${isPriced && describeBasis(savings)}
    </p>`;
  const head = `<style>${await readAsset('cli/savings/page.css')}</style>`;
  return toDocument({ title: 'Savings', head, body: body.source });
}

function amount(value: number): string {
  return value.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

function tiles(savings: Savings): Markup {
  const { monthlyCost, idleMonthlyCost: idle } = savings;
  const { now, after } = monthlyCost;
  const change = Math.abs(now - after);
  const tile = (label: string, value: number, detail: string, colour = ''): Markup =>
    markup`<div class="card">
      <p>${label}</p><strong class="${colour}">${amount(value)}</strong><p>${detail}</p>
    </div>`;
  const all = [
    tile('A month now', now, `on ${counted(nodeCount(savings, 'now'), 'node')}`),
    tile('Idle now', idle, `${percent(idle, now)} of the bill`),
    tile(
      'A month with the autoscaler',
      after,
      `on ${counted(nodeCount(savings, 'after'), 'node')}`,
    ),
    tile(
      after > now ? 'More a month' : 'Saved a month',
      change,
      `${amount(change * 12)} a year`,
      after < now ? 'after' : '',
    ),
  ];
  return markup`<div class="tiles">${all}</div>`;
}

function notes(savings: Savings): Content {
  const { unpriced } = savings;
  return [
    unpriced.length > 0 &&
      markup`<details class="note" ${unpriced.length <= MOST_BARS && 'open'}>
        <summary>${describeUnpriced(savings)}</summary>${unpriced.join(', ')}
      </details>`,
    savings.notes.map((note) => markup`<p class="note">${note}</p>`),
  ];
}

function charts(savings: Savings): Markup {
  const { monthlyCost, namespaces, workloads, idleMonthlyCost } = savings;
  const { now, after, withSpot } = monthlyCost;
  const steps: Bar[] = [
    { name: 'Now', monthlyCost: now },
    { name: 'With the autoscaler', monthlyCost: after, colour: 'after' },
  ];
  if (withSpot !== undefined)
    steps.push({ name: 'And with Spot', monthlyCost: withSpot, colour: 'spot' });
  const idle: Bar = { name: '(idle)', monthlyCost: idleMonthlyCost, colour: 'idle' };
  const cards = [
    card('The monthly bill', 'For the same pods, under the same rules', [
      barChart(steps, now),
      withSpot !== undefined && markup`<p>${SPOT_STEP}</p>`,
    ]),
    card('Machines', 'By type, now and with the autoscaler', machineTable(savings)),
    card(
      'Cost now, by namespace',
      "Each node's price is shared out by what its pods request",
      barChart([idle, ...leading(namespaces, MOST_BARS - 1)], now),
    ),
    card(
      'Cost now, by workload',
      'The dearest first',
      barChart(leading(workloads, MOST_BARS), now),
    ),
  ];
  return markup`<div class="charts">${cards}</div>`;
}

function card(title: string, subtitle: string, content: Content): Markup {
  return markup`<section class="card"><h3>${title}</h3><p>${subtitle}</p>${content}</section>`;
}

function machineTable({ machines }: Savings): Markup {
  const head = ['Type', 'Nodes now', 'A month', 'Nodes after', 'A month'];
  const rows = machines.map((row) => {
    const cells = [row.now, row.after]
      .flatMap(({ nodes, monthlyCost }) => (nodes > 0 ? [nodes, amount(monthlyCost)] : ['', '']))
      .map((cell) => markup`<td>${cell}</td>`);
    return markup`<tr><th scope="row">${typeOf(row)}</th>${cells}</tr>`;
  });
  return markup`<table class="figures">
    <thead><tr>${head.map((label) => markup`<th>${label}</th>`)}</tr></thead>
    <tbody>${rows}</tbody>
  </table>`;
}

function barChart(bars: Bar[], whole: number): Markup {
  const longest = Math.max(...bars.map(({ monthlyCost }) => monthlyCost)) || 1;
  const rows = bars.map(({ name, monthlyCost, colour = 'now' }) => {
    const width = ((100 * monthlyCost) / longest).toFixed(1);
    return markup`<tr>
      <th scope="row">${name}</th>
      <td><svg class="${colour}" aria-hidden="true"><rect width="${width}%" height="100%" rx="3" /></svg></td>
      <td>${amount(monthlyCost)}</td><td>${percent(monthlyCost, whole)}</td>
    </tr>`;
  });
  return markup`<table class="bars">${rows}</table>`;
}

function blockers({ blockers: all }: Savings): Content {
  if (all.length === 0) return '';
  const cards = all.map(
    (blocker) => markup`<section class="card blocker">
      <h3>${blocker.workload ?? blocker.code} <span>${describeKept(blocker, amount)}</span></h3>
      <p><b>Why:</b> ${blocker.reason}.</p>
      <p><b>Fix:</b> ${blocker.fix}.</p>
    </section>`,
  );
  const rest = cards.splice(BLOCKERS_SHOWN);
  return markup`<h2>What stands in the way of saving more</h2>
    <p>${BLOCKERS_EXPLAINED}</p>
    ${cards}
    ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary>${rest}</details>`}`;
}

function nodeGroups(savings: Savings): Content {
  if (savings.nodeGroups.length === 0) return '';
  return markup`<h2>A NodeGroup to start from</h2>
    <details>
      <summary>The figures above are for these settings.</summary>
      <pre class="card">${nodeGroupsYaml(savings)}</pre>
    </details>`;
}
