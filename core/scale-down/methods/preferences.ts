import { costOf } from '../../forecast/option.js';
import { describePreferences } from '../../scheduling/preferences.js';
import { priceOf, type Candidate } from '../candidates.js';
import type { Pass, RemovalMethod } from '../method.js';
import type { RemovalSimulator, Scenario } from '../removal-simulator.js';
import { consolidation } from './consolidation.js';
import { simulateRemoval } from './unneeded.js';

/** Removes nothing. It finds the savings that only preferences stand in the way of, and says what they cost. */
export const preferences: RemovalMethod = {
  stabilized: true,
  run(pass, candidates) {
    const { simulator, plan } = pass;
    const eligible = candidates.filter(({ settings }) => settings.scaleDown);
    for (const scenario of simulator.withoutPreferences(() => savingsAmong(pass, eligible)) ?? []) {
      // The first search may have missed this saving only because its work is limited.
      if (!simulator.dryRun(() => simulator.attempt(scenario).blocker)) continue;
      const { toRemove, options } = scenario;
      const saving = ((priceOf(toRemove) - costOf(options)) / toRemove.length).toFixed(2);
      const reason = `saving ${saving} a month would undo ${whatIsUndone(simulator, scenario)}`;
      for (const candidate of toRemove) plan.keep(candidate, { code: 'Preference', reason });
    }
    return { remaining: candidates };
  },
};

function savingsAmong(pass: Pass, candidates: Candidate[]): Scenario[] {
  const deletions = candidates.filter((one) => !simulateRemoval(pass, one));
  const rest = candidates.filter((one) => !deletions.includes(one));
  return [
    ...deletions.map((one) => ({ toRemove: [one], options: [] })),
    ...(consolidation.run(pass, rest).savings ?? []),
  ];
}

function whatIsUndone(simulator: RemovalSimulator, scenario: Scenario): string {
  const { podClasses } = simulator.simulation;
  const pod = simulator.strandedBy(scenario).find((one) => podClasses.of(one).enforced.length > 0);
  if (!pod) return 'the preferred affinity or anti-affinity of pods on other nodes';
  const kept = pod.shape.preferences ?? podClasses.of(pod).enforced;
  return `the ${describePreferences(kept)} of pod ${pod.key}`;
}
