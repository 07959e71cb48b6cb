import type { Option } from '../forecast/option.js';
import type { Candidate } from './candidates.js';
import type { Scenario, RemovalSimulator } from './removal-simulator.js';

/** Buys in the machine's own group for all of its pods, or else for those that need it. */
export function replacementFor(
  simulator: RemovalSimulator,
  candidate: Candidate,
): Scenario | undefined {
  const { group } = candidate;
  const deleteOnly = { toRemove: [candidate], options: [], mayWait: true };
  const allows = (option: Option): boolean => option.group === group;
  let scenario =
    simulator.buyFor(deleteOnly, simulator.podsOn([candidate]), allows) ??
    simulator.buyFor(deleteOnly, simulator.strandedBy(deleteOnly), allows);
  if (scenario?.options.length === 0) scenario = simulator.addOne(scenario, group);
  const stranded = scenario ? simulator.strandedBy(scenario) : [];
  return scenario && stranded.length > 0 ? simulator.buyFor(scenario, stranded, allows) : scenario;
}
