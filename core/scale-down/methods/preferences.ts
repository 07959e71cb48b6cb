import { toCents } from '../../fleet/offering.js';
import { costOf } from '../../forecast/option.js';
import type { Pod } from '../../scheduling/pod.js';
import { describePreferences } from '../../scheduling/preferences.js';
import type { Preference } from '../../scheduling/shape.js';
import { isUnderused, priceOf, type Candidate } from '../candidates.js';
import type { Pass, RemovalMethod } from '../method.js';
import type { Scenario } from '../removal-simulator.js';
import { consolidation } from './consolidation.js';

/** Removes nothing. It finds the savings that only preferences stand in the way of, and says what they cost. */
export const preferences: RemovalMethod = {
  stabilized: true,
  run(pass, candidates) {
    const { podClasses } = pass.simulator.simulation;
    const holders = new Map<Candidate, [Pod, Preference[]]>();
    for (const candidate of candidates.filter(({ settings }) => settings.scaleDown)) {
      const pod = candidate.pods.find((each) => podClasses.of(each).enforced.length > 0);
      if (pod) holders.set(candidate, [pod, pod.shape.preferences ?? podClasses.of(pod).enforced]);
    }
    if (holders.size === 0) return { remaining: candidates };
    pass.simulator.relaxPreferences();
    for (const { toRemove, options } of savingsAmong(pass, [...holders.keys()])) {
      const saving = toCents((priceOf(toRemove) - costOf(options)) / toRemove.length).toFixed(2);
      for (const candidate of toRemove) {
        const [{ key }, kept] = holders.get(candidate)!;
        const reason = `saving ${saving} a month would undo preferences, such as the ${describePreferences(kept)} of pod ${key}`;
        pass.plan.keep(candidate, { code: 'Preference', reason, pod: key });
      }
    }
    return { remaining: candidates };
  },
};

function savingsAmong(pass: Pass, candidates: Candidate[]): Scenario[] {
  const { simulator } = pass;
  const deletions: Scenario[] = [];
  const rest = candidates.filter((candidate) => {
    const scenario = { toRemove: [candidate], options: [] };
    const canGo =
      isUnderused(candidate) &&
      !simulator.brokenMinimum(scenario) &&
      !simulator.attempt(scenario).blocker;
    if (canGo) deletions.push(scenario);
    return !canGo;
  });
  return [...deletions, ...(consolidation.run(pass, rest).savings ?? [])];
}
