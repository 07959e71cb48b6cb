// When Karpenter removes and replaces the nodes of a NodePool or a Provisioner, in our fields.
import { z } from 'zod';
import { budget as ourBudget, type Budget } from '../../api/budget-fields.js';
import { count, countOrPercent, duration } from '../../api/fields.js';
import { DURATION_PATTERN, formatDuration, parseDuration, SECOND } from '../../time.js';
import { windowSeconds, type DraftSpec } from '../draft.js';
import type { Fields } from '../fields.js';

type Removal = Pick<DraftSpec, 'scaleDownPolicy' | 'costOptimization' | 'disruption'>;
type Reason = NonNullable<Budget['reasons']>[number];

const MOST_BUDGETS = 16;
const REASONS = {
  Empty: ['Empty'],
  Underutilized: ['Underused', 'Consolidated'],
  Drifted: ['Drifted'],
} satisfies Record<string, Reason[]>;

const policies = z.enum(['WhenEmpty', 'WhenEmptyOrUnderutilized', 'WhenUnderutilized', 'Balanced']);
const reasonList = z.array(z.enum(['Empty', 'Underutilized', 'Drifted']));
const durationOrNever = z
  .string()
  .regex(new RegExp(`^Never$|${DURATION_PATTERN}`), 'must be a duration such as 30s, or Never');

const NEVER: Removal = {
  scaleDownPolicy: { enabled: false },
  costOptimization: { enabled: false },
};

/** Karpenter evicts pods that have an emptyDir, where ours by default keep their node. */
const DRAIN = { deleteEmptyDirData: true };

export function nodePoolRemoval(spec: Fields): Removal {
  const disruption = spec.at('disruption');
  const policy = disruption.read('consolidationPolicy', policies);
  if (policy === 'Balanced') {
    disruption.explain(
      'consolidationPolicy',
      'is Balanced. Our nearest is optimizeFor: Balanced, the default, which weighs evictions by rules of its own.',
    );
  }
  // Without a wait of its own, a group keeps our default, since a window of 0 makes evictions free.
  const after =
    disruption.read('consolidateAfter', durationOrNever) ?? (policy === 'Balanced' ? '10m' : '0s');
  const wait = parseDuration(after);
  const window =
    wait === undefined
      ? undefined
      : windowSeconds(spec, disruption.nameOf('consolidateAfter'), wait);
  // The field moved between v1beta1 and v1.
  const expireAfter =
    spec.read('template.spec.expireAfter', durationOrNever) ??
    disruption.read('expireAfter', durationOrNever) ??
    '720h';
  const timeout = spec.read('template.spec.terminationGracePeriod', duration);
  return {
    ...(window === undefined ? NEVER : scaleDown(window, policy === 'WhenEmpty')),
    disruption: {
      budgets: readBudgets(disruption),
      maxNodeAge: expireAfter === 'Never' ? undefined : expireAfter,
      drain: { ...DRAIN, ...(timeout && { timeout, force: true }) },
    },
  };
}

/** A Provisioner removes nothing unless it says so. */
export function provisionerRemoval(spec: Fields): Removal {
  const afterEmpty = spec.read('ttlSecondsAfterEmpty', count);
  const untilExpired = spec.read('ttlSecondsUntilExpired', count);
  const whenEmpty =
    afterEmpty === undefined
      ? NEVER
      : scaleDown(
          windowSeconds(spec, spec.nameOf('ttlSecondsAfterEmpty'), afterEmpty * SECOND),
          true,
        );
  return {
    ...(spec.read('consolidation.enabled', z.boolean()) ? scaleDown(0, false) : whenEmpty),
    disruption: {
      maxNodeAge: untilExpired ? formatDuration(untilExpired * SECOND) : undefined,
      drain: DRAIN,
    },
  };
}

function scaleDown(stabilizationWindowSeconds: number, isEmptyOnly: boolean): Removal {
  if (!isEmptyOnly) return { scaleDownPolicy: { stabilizationWindowSeconds } };
  return {
    scaleDownPolicy: { stabilizationWindowSeconds, cpuThreshold: 0, memoryThreshold: 0 },
    costOptimization: { enabled: false },
  };
}

/** Karpenter's default is written out, since ours puts no limit on empty nodes. */
function readBudgets(disruption: Fields): Budget[] {
  const budgets = disruption.items('budgets').map(readBudget);
  if (budgets.length === 0) return [{ nodes: '10%' }];
  if (budgets.length <= MOST_BUDGETS) return budgets;
  disruption.explain(
    'budgets',
    `has more than our ${MOST_BUDGETS} entries, so the last ones give way to one that allows no disruption. Merge them by hand.`,
  );
  return [...budgets.slice(0, MOST_BUDGETS - 1), { nodes: 0 }];
}

function readBudget(item: Fields): Budget {
  const nodes = item.read('nodes', countOrPercent) ?? '10%';
  const named = item.read('reasons', reasonList) ?? [];
  const schedule = item.read('schedule', z.string());
  const length = item.read('duration', duration);
  // No budget holds back Karpenter's expiry, and a standing budget of 0 would stop ours for good.
  const isStandingBan = named.length === 0 && !schedule && parseInt(String(nodes)) === 0;
  const reasons = isStandingBan ? Object.values(REASONS) : named.map((reason) => REASONS[reason]);
  const always = { nodes, reasons: reasons.length > 0 ? [...new Set(reasons.flat())] : undefined };
  const scheduled = {
    ...always,
    schedule: schedule?.trim().replaceAll('?', '*'),
    duration: length,
  };
  const problem = ourBudget.safeParse(scheduled).error?.issues[0];
  if (!problem) return scheduled;
  item.explain('schedule', `cannot be kept (${problem.message}), so this budget always applies.`);
  return always;
}
