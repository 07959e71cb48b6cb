import type { Option } from '../forecast/option.js';
import type { Candidate } from './candidates.js';
import type { Scenario, RemovalSimulator } from './removal-simulator.js';

/** A replacement keeps its pods' preferences if it can, but has to be made even if it cannot. */
export function replacementFor(
  simulator: RemovalSimulator,
  candidate: Candidate,
): Scenario | undefined {
  const buy = (): Scenario | undefined => buyInOwnGroup(simulator, candidate);
  return simulator.withPreferencesOf([candidate], buy) ?? buy();
}

/** Buys for all of the machine's pods, or else for those that need it. */
function buyInOwnGroup(simulator: RemovalSimulator, candidate: Candidate): Scenario | undefined {
  const { group } = candidate;
  const deleteOnly = { toRemove: [candidate], options: [], mayWait: true };
  const allows = (option: Option): boolean => option.group === group;
  let scenario =
    simulator.buyFor(deleteOnly, simulator.podsOn([candidate]), allows) ??
    simulator.buyFor(deleteOnly, simulator.strandedBy(deleteOnly), allows);
  if (scenario?.options.length === 0) scenario = simulator.addOne(scenario, group);
  const stranded = scenario ? simulator.strandedBy(scenario) : [];
  if (!scenario || stranded.length === 0) return scenario;
  const larger = simulator.buyFor(scenario, stranded, allows);
  return larger && simulator.strandedBy(larger).length >= stranded.length ? scenario : larger;
}
