// Plays a load against the worker's own decisions, on a cluster in memory and a virtual clock.
import { groupBy, sortBy } from '../core/collections.js';
import type { Scenario } from '../core/manifests/scenario.js';
import { SECOND } from '../core/time.js';
import { Autoscaler } from './autoscaler.js';
import { VirtualClock } from './clock.js';
import { Cloud, type CloudSettings } from './cloud.js';
import { MemoryCluster } from './cluster.js';
import type { SimulationEvent } from './events.js';
import { floorFor } from './floor.js';
import { Meter, type Sample, type Totals } from './meter.js';
import { Scheduler } from './scheduler.js';
import { Workloads } from './workloads.js';

/** From `t` on, in seconds from the start, the workload has this many replicas. */
export interface LoadStep {
  t: number;
  /** The key of one of the scenario's workloads. */
  workload: string;
  replicas: number;
}

interface SimulationOptions extends CloudSettings {
  onEvent?: (event: SimulationEvent) => void;
  /** Gets the share of the run that is over, from 0 to 1. */
  onProgress?: (share: number) => void;
}

export interface SimulationResult {
  totals: Totals;
  timeline: Sample[];
  /** What the decisions had to leave out, for people. */
  notes: string[];
}

/** The parts of a run that has begun. It goes on as the cluster's clock is advanced. */
interface Run {
  cluster: MemoryCluster;
  workloads: Workloads;
  autoscaler: Autoscaler;
  meter: Meter;
}

/** The run ends at the load's last step. The same input gives the same events. */
export function simulate(
  scenario: Scenario,
  load: LoadStep[],
  options: SimulationOptions,
): SimulationResult {
  const steps = groupBy(sortBy(load, ['t']), ({ t }) => Math.round(t * SECOND));
  const durationMs = [...steps.keys()].at(-1) ?? 0;
  // The load's first replicas stand in for those of the manifests.
  const first = latestReplicas(steps.get(0) ?? []);
  const atStart = scenario.workloads.map((workload) => ({
    ...workload,
    replicas: first.get(workload.key) ?? workload.replicas,
  }));
  const run = startRun({ ...scenario, workloads: atStart }, durationMs, options);
  const { cluster, workloads, autoscaler, meter } = run;

  for (const [offset, changes] of steps) {
    cluster.clock.advanceTo(scenario.now + offset);
    for (const [workload, replicas] of latestReplicas(changes)) workloads.scale(workload, replicas);
    options.onProgress?.(offset / (durationMs || 1));
  }
  // The pods of the last step are still placed, where there is room.
  cluster.clock.runDueTasks();
  return { totals: meter.finish(), timeline: meter.timeline, notes: [...autoscaler.faults] };
}

/** Sets up the scenario's machines and pods, with the controllers that act on them. */
export function startRun(scenario: Scenario, durationMs: number, options: SimulationOptions): Run {
  const { seed, onEvent } = options;
  const clock = new VirtualClock(scenario.now);
  const cluster = new MemoryCluster(scenario, clock, (change) => {
    meter.note(change);
    onEvent?.({ t: (clock.now - scenario.now) / SECOND, ...change });
  });
  const meter: Meter = new Meter(cluster, floorFor(scenario), durationMs);
  const workloads = new Workloads(cluster, seed);
  const cloud = new Cloud(cluster, workloads, options);
  const autoscaler = new Autoscaler(cluster, workloads, cloud);
  new Scheduler(cluster, workloads, seed);

  meter.watchPods(foreignNodesOf(scenario));
  for (const machine of scenario.fleet.machines) cloud.add(machine);
  for (const pod of scenario.cluster.pods) cluster.pods.set(pod);
  for (const workload of scenario.workloads) workloads.add(workload);
  return { cluster, workloads, autoscaler, meter };
}

function latestReplicas(steps: LoadStep[]): Map<string, number> {
  return new Map(steps.map(({ workload, replicas }) => [workload, replicas]));
}

function foreignNodesOf({ cluster, fleet }: Scenario): Set<string> {
  const ours = new Set(fleet.machines.map(({ nodeName }) => nodeName));
  return new Set(cluster.nodes.map(({ name }) => name).filter((name) => !ours.has(name)));
}
