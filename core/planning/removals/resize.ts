import { groupBy } from '../../collections.js';
import { sizeBounds } from '../../fleet/group.js';
import { fullness, rankBy, type Candidate } from './candidates.js';
import type { Pass } from './pass.js';
import { isEssential } from './protection.js';

/** Takes each group down to maxNodes or its pin, at once and whether or not the pods have room. */
export function resize({ ledger, rehearsal, blockers }: Pass, candidates: Candidate[]): void {
  for (const [group, members] of groupBy(candidates, (candidate) => candidate.group)) {
    const { max } = sizeBounds(group.spec);
    // Machines on their way are judged once they serve, when they are the emptiest.
    const excess = ledger.machinesOf(group).filter(({ state }) => state === 'serving').length - max;
    if (excess <= 0) continue;
    const limit = group.spec.replicas === undefined ? 'maxNodes' : 'replicas';
    const reason = `${group.key} is above its ${limit} of ${max}`;
    const ranked = rankBy(members, (member) => [
      member.node?.ready ?? false,
      member.pods.some(isEssential),
      blockers.ofPods(member) !== undefined,
      !member.node?.unschedulable,
      member.pods.length > 0,
      !member.drift,
      fullness(member),
      -member.machine.monthlyPrice,
    ]);
    for (const victim of ranked.slice(0, excess)) {
      const victims = [victim];
      ledger.grant({ code: 'Resized', reason, victims }, rehearsal.force({ victims, options: [] }));
    }
  }
}
