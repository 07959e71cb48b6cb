import type { Share } from '../../core/savings/bill.js';
import type { Savings } from '../../core/savings/savings.js';
import { money } from '../print.js';
import { table } from '../table.js';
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

const MOST_ROWS = 15;
const MOST_BLOCKERS = 10;

export function toTables(savings: Savings): string {
  const { monthlyCost, namespaces, workloads, idleMonthlyCost, nodeGroups } = savings;
  const caveats = [unpricedSection(savings), notesSection(savings)].filter(Boolean);
  if (nodeCount(savings, 'now') === 0) return [headline(savings), ...caveats].join('\n\n');
  const shares = (heading: string, all: Share[]): Record<string, string>[] =>
    all.map(({ name, monthlyCost: cost }) => ({
      [heading]: name,
      MONTHLY: money(cost),
      SHARE: percent(cost, monthlyCost.now).padStart('SHARE'.length),
    }));
  const idle = { name: '(idle)', monthlyCost: idleMonthlyCost };
  return [
    `${headline(savings)}\n${describeAmounts(savings)}`,
    monthlyCost.withSpot !== undefined &&
      `As a further step, Spot would bring that to ${money(monthlyCost.withSpot)}.\n${SPOT_STEP}`,
    ...caveats,
    machinesSection(savings, 'now', 'Machines now'),
    machinesSection(savings, 'after', 'Machines with the autoscaler'),
    table('Cost now, by namespace', shares('NAMESPACE', [...leading(namespaces, MOST_ROWS), idle])),
    table('Cost now, by workload', shares('WORKLOAD', leading(workloads, MOST_ROWS))),
    blockersSection(savings),
    describeBasis(savings),
    nodeGroups.length > 0 &&
      `# A NodeGroup to start from. The figures above are for what follows.\n${nodeGroupsYaml(savings)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function machinesSection({ machines }: Savings, when: 'now' | 'after', title: string): string {
  const rows = machines
    .filter((row) => row[when].nodes > 0)
    .map((row) => ({
      TYPE: typeOf(row),
      NODES: row[when].nodes,
      MONTHLY: money(row[when].monthlyCost),
    }));
  return table(title, rows);
}

function unpricedSection(savings: Savings): string {
  const { unpriced } = savings;
  if (unpriced.length === 0) return '';
  const names = unpriced.slice(0, MOST_ROWS).map((name) => `  ${name}`);
  return [describeUnpriced(savings), ...names, ...more(unpriced, MOST_ROWS)].join('\n');
}

function notesSection({ notes }: Savings): string {
  return notes.length > 0 ? ['Notes', ...notes.map((note) => `  ${note}`)].join('\n') : '';
}

function blockersSection({ blockers }: Savings): string {
  if (blockers.length === 0) return '';
  const entries = blockers
    .slice(0, MOST_BLOCKERS)
    .flatMap((blocker, at) => [
      `  ${at + 1}. ${blocker.workload ?? blocker.code} ${describeKept(blocker)}.`,
      `     Why: ${blocker.reason}.`,
      `     Fix: ${blocker.fix}.`,
    ]);
  const title = 'What stands in the way of saving more';
  return [title, `  ${BLOCKERS_EXPLAINED}`, ...entries, ...more(blockers, MOST_BLOCKERS)].join(
    '\n',
  );
}

function more({ length }: unknown[], shown: number): string[] {
  return length > shown ? [`  ${length - shown} more are listed by -o json and -o html.`] : [];
}
