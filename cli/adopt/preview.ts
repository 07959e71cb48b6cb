// What `adopt` shows before it changes anything.
import { allowedOfferings, sizeBounds } from '../../core/fleet/group.js';
import type { NewMachine } from '../../core/groups/grants.js';
import { withoutEviction } from '../../core/migration/adopted-node.js';
import { describeAutoscaling } from '../../core/migration/adopted-pools.js';
import {
  whyNotBought,
  type AdoptionPlan,
  type Outlook,
} from '../../core/migration/adoption-plan.js';
import { formatTaint } from '../../core/scheduling/taints.js';
import { sumOf } from '../../core/collections.js';
import { counted } from '../../core/text.js';
import { money, print, printNote } from '../print.js';
import { table } from '../table.js';

export function showPlan(
  plan: AdoptionPlan,
  outlook: Outlook,
  { dryRun }: { dryRun: boolean },
): void {
  const { group, adoptions, skipped } = plan;
  const workers = `${counted(adoptions.length, 'worker')} into ${group.key}`;
  const rows = adoptions.map((adoption) => toRow(adoption, outlook));
  const sections =
    adoptions.length === 0
      ? [poolTable(plan), nothingLeft(plan)]
      : [
          poolTable(plan),
          table(`${dryRun ? 'Would adopt' : 'Adopting'} ${workers}:`, rows),
          summary(plan, outlook),
        ];
  print(sections.filter(Boolean).join('\n\n'));
  for (const why of skipped) printNote(`Left out: ${why}`);
  noteOtherSizes(plan, outlook);
  if (group.halted && plan.pools.length > 0) {
    printNote(
      `${group.key} ${group.halted.reason}, so nothing scales these pools until you resume it.`,
    );
  }
}

function nothingLeft({ group, otherPools }: AdoptionPlan): string {
  const advice =
    otherPools.length > 0
      ? ` Other pools have nodes: ${otherPools.join(', ')}. Name one with --pool to take it over.`
      : '';
  return `There is no worker left to adopt into ${group.key}.${advice}`;
}

function poolTable({ group, pools }: AdoptionPlan): string {
  const rows = pools.map((pool) => {
    const cause = whyNotBought(group, pool);
    return {
      POOL: pool.name,
      'ITS OWN AUTOSCALING': pool.autoscaling
        ? `Is turned off. Remembered: ${describeAutoscaling(pool.autoscaling)}`
        : 'Is off already',
      'NEW NODES': cause ? `None: ${cause}` : 'The group may add them',
    };
  });
  const { min, max } = sizeBounds(group.spec);
  return table(`Pools, which the group's ${min} to ${max} nodes will bound together:`, rows);
}

function toRow({ name, spec }: NewMachine, outlook: Outlook): Record<string, string> {
  const node = spec.nodeName ?? '';
  const price = money(spec.grant?.monthlyPrice ?? 0);
  return {
    NODE: node,
    SIZE: spec.instanceType,
    MONTHLY: price,
    VPSIENODE: name,
    THEN: outlook.nodes.get(node) ?? '',
  };
}

function summary({ group, adoptions }: AdoptionPlan, { monthlyChange }: Outlook): string {
  const labels = Object.entries(group.spec.labels ?? {}).map(
    (label) => `the label ${label.join('=')}`,
  );
  const taints = withoutEviction(group.spec.taints ?? []).map(
    (taint) => `the taint ${formatTaint(taint)}`,
  );
  const marks = ["the autoscaler's own labels", ...labels, ...taints].join(', ');
  const cost = sumOf(adoptions, ({ spec }) => spec.grant?.monthlyPrice ?? 0);
  return [
    `Adoption restarts no pod. The Nodes get ${marks}.`,
    `They cost ${money(cost)} a month, and ${money(cost + monthlyChange)} after the steps under THEN.`,
    "Those steps come later, within the group's waiting periods and every disruption budget.",
  ].join('\n');
}

function noteOtherSizes({ group, adoptions }: AdoptionPlan, outlook: Outlook): void {
  const allowed = new Set(allowedOfferings(group).map(({ id }) => id));
  for (const { spec } of adoptions.filter(({ spec }) => !allowed.has(spec.instanceType))) {
    if (outlook.drifted.has(spec.nodeName ?? '')) continue;
    printNote(
      `${spec.nodeName} has a size that the group does not buy. The next change of its sizes replaces it.`,
    );
  }
}
