// Consolidations in groups with `requireApproval` wait until a person approves their proposal.
import type { Proposal } from '../api/disruption-fields.js';
import { digest } from '../digest.js';
import type { Group } from '../fleet/group.js';
import { offeringKey, toCents } from '../fleet/offering.js';
import { costOf } from '../forecast/option.js';
import { toTimestamp } from '../time.js';
import { priceOf } from './candidates.js';
import type { Saving } from './method.js';
import type { Blocker } from './verdicts.js';

export interface GroupProposal {
  group: string;
  proposal: Proposal;
}

export function approvalWait(saving: Saving): Blocker | undefined {
  const group = approversOf(saving).find(
    ({ status: { proposal } }) => !proposal?.approvedAt || proposal.id !== idOf(saving),
  );
  return group && { code: 'AwaitingApproval', reason: `it waits for approval in ${group.key}` };
}

export function needsApproval(saving: Saving): boolean {
  return approversOf(saving).length > 0;
}

/** Each group shows one proposal at a time, so a saving is left out if one of its groups has one. */
export function proposalsFor(waiting: Saving[], now: number): GroupProposal[] {
  const open = new Map<Group, Proposal>();
  for (const saving of waiting) {
    const groups = approversOf(saving);
    if (groups.some((group) => open.has(group))) continue;
    for (const group of groups) open.set(group, proposalOf(saving, group, now));
  }
  return [...open].map(([{ key }, proposal]) => ({ group: key, proposal }));
}

function proposalOf(saving: Saving, { status }: Group, now: number): Proposal {
  const id = idOf(saving);
  if (status.proposal?.id === id) return status.proposal;
  const remove = saving.toRemove.map(({ machine }) => machine.key).sort();
  const launch = saving.options.map(({ offering }) => offeringKey(offering)).sort();
  const monthlySaving = toCents(priceOf(saving.toRemove) - costOf(saving.options));
  const change =
    launch.length > 0
      ? `Replace ${remove.join(', ')} by ${launch.join(', ')}`
      : `Remove ${remove.join(', ')}`;
  const summary = `${change}, saving ${monthlySaving.toFixed(2)} a month`;
  return { id, summary, remove, launch, monthlySaving, proposedAt: toTimestamp(now) };
}

function approversOf({ code, toRemove }: Saving): Group[] {
  if (code !== 'Consolidated') return [];
  const asking = toRemove.filter(({ settings }) => settings.requireApproval);
  return [...new Set(asking.map(({ group }) => group))];
}

/** The id covers all that a person approves: what is removed, what is bought, and at what price. */
function idOf({ toRemove, options }: Saving): string {
  const remove = toRemove.map(({ machine }) => machine.key).sort();
  const launch = options.map(
    ({ group, offering }) => `${group.key} ${offeringKey(offering)} ${offering.monthlyPrice}`,
  );
  return digest(JSON.stringify([remove, launch.sort()])).slice(0, 8);
}
