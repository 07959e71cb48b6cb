// The wording that the explanations share.
import { findCondition } from '../../core/api/conditions.js';
import { sumOf, uniqBy } from '../../core/collections.js';
import { groupAlike } from '../../core/explain/node-blockers.js';
import type { Group } from '../../core/fleet/group.js';
import type { Machine } from '../../core/fleet/machine.js';
import { nameFromKey } from '../../core/api/names.js';
import type { StatusSummary } from '../../core/lifecycle/status-summary.js';
import { remedyFor } from '../../core/scale-down/remedies.js';
import type { Blocker } from '../../core/scale-down/verdicts.js';
import { counted } from '../../core/text.js';
import { money } from '../print.js';

export type Keeper = Blocker & { machine: Machine };

const MOST_NAMES = 3;

export function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
}

export function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

export function listNames(names: string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return `${names.slice(0, MOST_NAMES).join(', ')}${more}`;
}

export function nameOf({ nodeName, key }: Machine): string {
  return nodeName ?? nameFromKey(key).name;
}

export function describeProblem({ code, reason }: StatusSummary): string {
  return `${code}: ${sentence(reason)}`;
}

/** What the worker has recorded as going wrong, which a plan made here cannot foresee. */
export function errorOf({ status }: Group): StatusSummary | undefined {
  const error = findCondition(status.conditions, 'Error');
  if (error?.status !== 'True') return undefined;
  return { code: error.reason ?? 'Error', reason: error.message ?? '' };
}

/** A sentence to follow the news that a machine is leaving. A failed drain ends any other removal. */
export function whyHeldUp({ state, retirement, drainFailure }: Machine): string {
  const isHeldUp = state === 'leaving' && !retirement;
  return isHeldUp && drainFailure ? ` Its last drain failed: ${sentence(drainFailure.reason)}` : '';
}

/** One sentence for blockers that say the same of several pods. */
export function describeAlike(alike: Blocker[]): string {
  const others = new Set(alike.map(({ pod }) => pod)).size - 1;
  const more = others > 0 ? ` The same goes for ${counted(others, 'more pod')}.` : '';
  return `${describeProblem(alike[0]!)}${more}`;
}

/** Each remedy is given once, after the first blocker that it lifts. */
export function remedyOnce(given = new Set<string>()): (code: string) => string[] {
  return (code) => {
    const remedy = !given.has(code) && remedyFor(code);
    given.add(code);
    return remedy ? [`  To lift it, ${remedy}.`] : [];
  };
}

/** Each blocker with the nodes that it keeps. Those that a person can lift come first, the dearest first. */
export function describeKeepers(keepers: Keeper[]): string[] {
  const remedy = remedyOnce();
  return groupAlike(keepers)
    .map((alike) => {
      const machines = uniqBy(alike, ({ machine }) => machine.key).map(({ machine }) => machine);
      const cost = sumOf(machines, ({ monthlyPrice }) => monthlyPrice);
      return { alike, machines, cost, canLift: Number(Boolean(remedyFor(alike[0]!.code))) };
    })
    .sort((first, second) => second.canLift - first.canLift || second.cost - first.cost)
    .flatMap(({ alike, machines, cost }) => [
      describeAlike(alike),
      `  That holds for ${listNames(machines.map(nameOf))}, at ${money(cost)} a month.`,
      ...remedy(alike[0]!.code),
    ]);
}
