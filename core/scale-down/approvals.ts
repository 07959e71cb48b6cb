import type { Proposal } from '../api/disruption-fields.js';
import { digest } from '../digest.js';
import type { Group } from '../fleet/group.js';
import { offeringKey } from '../fleet/offering.js';
import { costOf } from '../forecast/option.js';
import { toTimestamp } from '../time.js';
import { priceOf } from './candidates.js';
import type { Saving } from './method.js';
import { toCents } from './plan-builder.js';
import type { Blocker } from './verdicts.js';

/** Consolidations in groups with `requireApproval`. Each group shows one proposal at a time. */
export class Approvals {
  private readonly open = new Map<Group, Proposal>();

  constructor(private readonly now: number) {}

  wait(saving: Saving): Blocker | undefined {
    const group = approversOf(saving).find(({ status: { proposal } }) => {
      return !proposal?.approvedAt || proposal.id !== idOf(saving);
    });
    return group && { code: 'AwaitingApproval', reason: `it waits for approval in ${group.key}` };
  }

  /** Proposes a saving that was not granted, unless one of its groups already has a proposal. */
  propose(saving: Saving): void {
    const groups = approversOf(saving);
    if (groups.some((group) => this.open.has(group))) return;
    for (const group of groups) this.open.set(group, this.proposalOf(saving, group));
  }

  proposals(): { group: string; proposal: Proposal }[] {
    return [...this.open].map(([{ key }, proposal]) => ({ group: key, proposal }));
  }

  private proposalOf(saving: Saving, { status }: Group): Proposal {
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
    return { id, summary, remove, launch, monthlySaving, proposedAt: toTimestamp(this.now) };
  }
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
