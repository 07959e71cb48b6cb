// Every reason that a node stays. The worker's own decisions stop at the first, which is quicker.
import { groupBy } from '../collections.js';
import { sizeBounds } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { Blockers } from '../scale-down/blockers.js';
import { BRAKE_REASON, isBrakeOn } from '../scale-down/brake.js';
import { candidatesOf, isUnderused, type Candidate } from '../scale-down/candidates.js';
import { PodBudgets } from '../scale-down/pod-budgets.js';
import { RemovalSimulator } from '../scale-down/removal-simulator.js';
import { simulateRescheduling } from '../scale-down/rescheduling.js';
import type { Blocker } from '../scale-down/verdicts.js';

/** By the key of each serving machine that is wanted. Waiting periods are not among them. */
export function nodeBlockers(
  world: World,
  isWanted: (machine: Machine) => boolean,
): Map<string, Blocker[]> {
  const forecast = simulateRescheduling(world);
  const checks = new Blockers(forecast, new PodBudgets(world.cluster.disruptionBudgets));
  const simulator = new RemovalSimulator(forecast);
  const brake: Blocker[] = isBrakeOn(world) ? [{ code: 'Brake', reason: BRAKE_REASON }] : [];
  const members = groupBy(candidatesOf(forecast), ({ group }) => group);
  const entries = [...members].flatMap(([group, own]) => {
    const isShrink = own.length > sizeBounds(group.spec).max;
    return own
      .filter(({ machine }) => isWanted(machine))
      .map((candidate): [string, Blocker[]] => [
        candidate.machine.key,
        [
          ...brake,
          ...checks.all(candidate, { isShrink }),
          ...(candidate.node?.ready ? needsOf(candidate, simulator, isShrink) : []),
        ],
      ]);
  });
  return new Map(entries);
}

/** Why the group would still need the node if nothing protected it. */
function needsOf(candidate: Candidate, simulator: RemovalSimulator, isShrink: boolean): Blocker[] {
  const { group, settings, pods } = candidate;
  const scenario = { toRemove: [candidate], options: [], mayWait: isShrink, isShrink };
  const lackOfRoom = (): Blocker | undefined => {
    const blocker = simulator.dryRun(() => simulator.attempt(scenario).blocker);
    return blocker && { pod: /\bpod (\S+\/[\w.-]*\w)/.exec(blocker.reason)?.[1], ...blocker };
  };
  if (isShrink) return [lackOfRoom() ?? []].flat();

  const found: Blocker[] = [];
  if (!settings.scaleDown) {
    found.push({ code: 'Disabled', reason: `${group.key} has scale-down turned off` });
  }
  const minimum = simulator.brokenMinimum(scenario);
  if (minimum) {
    const reason = `${group.key} needs it for its ${minimum.name} of ${minimum.minMachines}`;
    found.push({ code: 'MinNodes', reason });
  }
  const isBusy = pods.length > 0 && !isUnderused(candidate);
  const need = isBusy ? ({ code: 'Needed', reason: 'it is not underused' } as const) : lackOfRoom();
  return need ? [...found, need] : found;
}

/** Gathers the blockers that say the same of different pods of one workload. */
export function groupAlike<B extends Blocker>(blockers: B[]): B[][] {
  const wording = ({ code, reason, pod }: B): string =>
    `${code} ${pod ? reason.replaceAll(pod, pod.replace(/-[a-z0-9]+$/, '')) : reason}`;
  return [...groupBy(blockers, wording).values()];
}
