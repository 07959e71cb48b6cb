// A machine that replaces others while pods are pending would be filled by those pods before the
// drain. So its Node stays held, and takes only the pods of the workloads that its grant names.
import { groupBy } from '../collections.js';
import type { Machine } from '../fleet/machine.js';
import { workloadKey, type Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { unplaced, type ForecastNode } from './placement.js';

/** The keys of the held replacements whose old machines have yet to be drained. */
export function reservedMachines(machines: Machine[]): Set<string> {
  const awaited = new Set(
    machines
      .filter(({ state, isDrained }) => state === 'leaving' && !isDrained)
      .flatMap(({ retirement }) => retirement?.replacements ?? []),
  );
  const reserved = machines.filter(({ key, grant }) => awaited.has(key) && grant?.hold);
  return new Set(reserved.map(({ key }) => key));
}

/** Gives the node as many pods of each workload as it was bought for. Earlier pods come first. */
export function placeReserved(
  simulation: Simulation,
  pods: Pod[],
  { simNode, machine }: ForecastNode,
): void {
  const kindOf = (pod: Pod): string => `${simulation.podClasses.of(pod).id} ${workloadKey(pod)}`;
  const present = groupBy(simNode.pods, kindOf);
  const waiting = groupBy(unplaced(simulation, pods), kindOf);
  for (const { shape, workload, count } of machine?.grant?.pods ?? []) {
    const kind = `${shape} ${workload}`;
    const lacking = Math.max(count - (present.get(kind)?.length ?? 0), 0);
    for (const pod of waiting.get(kind)?.slice(0, lacking) ?? []) {
      if (simulation.fitsIgnoringOrder(pod, simNode)) simulation.place(pod, simNode);
    }
  }
}
