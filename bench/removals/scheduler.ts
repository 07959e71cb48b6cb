// A stand-in for kube-scheduler: our model of its filters, and the default scores that tell like
// nodes apart. It spreads a workload's pods too, which the removal planner does not foresee.
import { minBy } from '../../core/collections.js';
import type { SimulatedNode } from '../../core/scheduling/simulated-node.js';
import { CPU, MEMORY } from '../../core/scheduling/pod-class.js';
import type { Pod } from '../../core/scheduling/pod.js';
import type { Simulation } from '../../core/scheduling/simulation.js';

const SPREAD_WEIGHT = 2;
const DEFAULT_MAX_SKEW = 3;

export function chooseHost(simulation: Simulation, pod: Pod): SimulatedNode | undefined {
  const feasible = simulation.nodes().filter((host) => simulation.fits(pod, host));
  const crowding = feasible.map((host) => {
    const siblings = [...host.pods].filter(({ owner }) => owner?.name === pod.owner?.name).length;
    return Math.round(siblings * Math.log(feasible.length + 2) + DEFAULT_MAX_SKEW - 1);
  });
  const most = Math.max(...crowding);
  const least = Math.min(...crowding);
  const { needs } = simulation.podClasses.of(pod);
  const best = minBy(feasible.entries(), ([at, { free, node }]) => {
    const cpu = (free[CPU]! - needs[CPU]!) / node.allocatable.cpu!;
    const memory = (free[MEMORY]! - needs[MEMORY]!) / node.allocatable.memory!;
    const leastAllocated = (cpu + memory) / 2;
    const balanced = 1 - Math.abs(cpu - memory) / 2;
    const spread = (most + least - crowding[at]!) / most;
    return -(leastAllocated + balanced + SPREAD_WEIGHT * spread);
  });
  return best?.[1];
}
