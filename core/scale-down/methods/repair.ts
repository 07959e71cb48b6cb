import { formatDuration, SECOND } from '../../time.js';
import type { Candidate } from '../candidates.js';
import type { Pass, RemovalMethod } from '../method.js';
import type { Removal } from '../plan-builder.js';
import { replacementFor } from '../replacement.js';
import { removableSince } from '../waits.js';

/** A deleted Node will not come back, so this need only be long enough for a watch to catch up. */
const VANISHED_AFTER = 30 * SECOND;

/** Replaces machines whose Node is NotReady or gone. */
export const repair: RemovalMethod = {
  blocker: (blockers, candidate) => blockers.absolute(candidate),
  run(pass, candidates) {
    for (const candidate of candidates) if (!candidate.node?.ready) repairOne(pass, candidate);
    return { remaining: candidates.filter(({ node }) => node?.ready) };
  },
};

function repairOne({ plan, simulator }: Pass, candidate: Candidate): void {
  const { now, ignoreWaits } = plan.clock;
  const { settings, machine } = candidate;
  const node = machine.vanished ? undefined : candidate.node;
  const lost = machine.vanished
    ? 'the provider no longer lists its machine'
    : 'its Node has vanished';
  const state = node ? 'it is NotReady' : lost;
  if (!settings.repair) {
    plan.keep(candidate, { code: 'NotReady', reason: `${state}, and repair is turned off` });
    return;
  }
  const reason = node ? `${state}, for over ${formatDuration(settings.notReadyAfterMs)}` : state;
  const removal: Removal = { code: 'Unhealthy', reason, toRemove: [candidate] };
  const brokenAt = node
    ? (node.readySince ?? node.createdAt) + settings.notReadyAfterMs
    : removableSince(candidate, now) + Math.min(settings.notReadyAfterMs, VANISHED_AFTER);
  const rebuiltBy = (machine.rebuildingSince ?? -Infinity) + settings.notReadyAfterMs;
  const dueAt = Math.max(brokenAt, rebuiltBy);
  const wait =
    dueAt > now && !ignoreWaits
      ? ({ code: 'NotReady', reason: 'it has time to recover', until: dueAt } as const)
      : plan.whyMustWait(removal, dueAt);
  if (wait) {
    // A vanished Node is timed from its removable verdict. A NotReady node gets no such verdict,
    // because it would then skip the stabilization window if it recovered.
    if (node) plan.keep(candidate, { ...wait, reason: `${state}; ${wait.reason}` });
    else plan.defer(removal, wait);
    return;
  }
  const deleteOnly = { toRemove: [candidate], options: [], mayWait: true };
  const needed =
    simulator.brokenMinimum(deleteOnly) !== undefined ||
    simulator.strandedBy(deleteOnly).length > 0;
  // If no replacement can be bought, the machine still goes: it runs no pods, and uses up the cap.
  const scenario = (needed && replacementFor(simulator, candidate)) || deleteOnly;
  plan.grant(removal, simulator.force(scenario));
}
