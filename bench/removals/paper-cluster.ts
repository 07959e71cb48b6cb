// A cluster on paper: it carries out plans in memory, where machines boot and pods stop at once.
import { sumOf } from '../../core/collections.js';
import type { Machine } from '../../core/fleet/machine.js';
import type { Launch } from '../../core/scale-up/launches.js';
import { simulateWorkloads, type World } from '../../core/forecast/cluster-forecast.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { renamed } from '../../core/forecast/prediction.js';
import { nextDrainStep } from '../../core/drain/drain-step.js';
import { planRemovals, type RemovalPlan } from '../../core/scale-down/plan-removals.js';
import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import { Simulation } from '../../core/scheduling/simulation.js';
import { HOUR, MINUTE, toTimestamp } from '../../core/time.js';
import { chooseHost } from './scheduler.js';

const MOST_PASSES = 400;

export class PaperCluster {
  readonly world: World;
  readonly counts = {
    removed: 0,
    replacements: 0,
    evictions: 0,
    /** Evicted pods that found no node, and waited for a purchase. */
    stranded: 0,
  };
  private serial = 0;

  constructor(world: World) {
    this.world = structuredClone(world);
  }

  get monthlyCost(): number {
    return sumOf(this.world.fleet.machines, ({ monthlyPrice }) => monthlyPrice);
  }

  /** Buys for pending pods, which land as planned, as they do behind a hold. */
  grow(): void {
    const { launch, waiting } = planPurchases(this.world);
    for (const { pod, on } of waiting) this.bind(pod, on);
    for (const each of launch) {
      const { nodeName = '' } = this.boot(each);
      for (const pod of each.pods.filter(needsNode)) this.bind(pod, nodeName);
    }
  }

  /** Plans and acts until time alone would change nothing. False if that never came. */
  settle(onPlan?: (plan: RemovalPlan) => void): boolean {
    const end = this.world.now + 7 * 24 * HOUR;
    for (let pass = 0; pass < MOST_PASSES && this.world.now < end; pass++) {
      const plan = planRemovals(this.world);
      onPlan?.(plan);
      this.record(plan);
      this.drain();
      if (plan.actions.length > 0) this.world.now += MINUTE;
      else if (plan.recheckAt) this.world.now = plan.recheckAt;
      else return true;
    }
    return false;
  }

  /** Stores a plan's verdicts and grants, as the workflows do, and boots its replacements. */
  record({ verdicts, actions }: RemovalPlan): void {
    const { fleet, now } = this.world;
    const at = toTimestamp(now);
    const byKey = new Map(fleet.machines.map((machine) => [machine.key, machine]));
    for (const { machine: key, ...verdict } of verdicts) {
      const machine = byKey.get(key)!;
      const since = machine.verdict?.removable === verdict.removable ? machine.verdict.since : at;
      machine.verdict = { ...verdict, since };
    }
    for (const { code, reason, machines, launch } of actions) {
      const replacements = launch.map((each) => this.boot(each).key);
      this.counts.replacements += launch.length;
      for (const machine of machines) {
        machine.state = 'leaving';
        machine.retirement = { code, reason, replacements, requestedBy: 'plan', requestedAt: at };
        fleet.groups.find(({ key }) => key === machine.group)!.status.lastScaleDownTime = at;
      }
    }
  }

  /** Drains every leaving machine at once, so that their evictions interleave. */
  private drain(): void {
    const { fleet } = this.world;
    const leaving = (): Machine[] => fleet.machines.filter(({ state }) => state === 'leaving');
    while (leaving().length > 0) {
      const queues = leaving().map((machine) => this.step(machine));
      const turns = queues.flatMap((pods) => pods.map((pod, turn) => ({ pod, turn })));
      this.evict(turns.sort((first, second) => first.turn - second.turn).map(({ pod }) => pod));
      if (this.world.cluster.pods.some(needsNode)) this.grow();
    }
    this.grow();
  }

  private step(machine: Machine): Pod[] {
    const { cluster, fleet, now } = this.world;
    const step = nextDrainStep({ ...this.world, machine });
    if (step.kind === 'proceed') return step.evict;
    if (step.kind === 'abort') {
      Object.assign(machine, { state: 'serving', retirement: undefined, drainFailedAt: now });
    } else {
      fleet.machines = fleet.machines.filter((other) => other !== machine);
      cluster.nodes = cluster.nodes.filter(({ name }) => name !== machine.nodeName);
      cluster.pods = cluster.pods.filter(({ nodeName }) => nodeName !== machine.nodeName);
      this.counts.removed++;
    }
    return [];
  }

  private evict(pods: Pod[]): void {
    const { cluster, fleet, now } = this.world;
    const simulation = Simulation.of(cluster);
    for (const { state, nodeName = '' } of fleet.machines) {
      if (state === 'leaving') simulation.close(simulation.host(nodeName)!);
    }
    for (const pod of pods) {
      simulation.unplace(pod);
      if (pod.daemon) continue;
      const host = chooseHost(simulation, pod);
      if (host) simulation.place(pod, host);
      Object.assign(pod, { nodeName: host?.name, unschedulableAt: host ? undefined : now });
      this.counts.evictions++;
      if (!host) this.counts.stranded++;
    }
    cluster.pods = cluster.pods.filter((pod) => !pod.daemon || simulation.hostOf(pod));
  }

  private bind(pod: Pod, nodeName: string): void {
    Object.assign(pod, { nodeName, phase: 'Running', ready: true, unschedulableAt: undefined });
  }

  private boot({ group, offering }: Launch): Machine {
    const { cluster, fleet, now } = this.world;
    const bare = {
      cluster: { ...cluster, pods: [], nodes: [] },
      fleet: { ...fleet, machines: [] },
    };
    const { options } = simulateWorkloads({ ...bare, now }).market;
    const { blank, daemons } = options.find(
      (one) => one.group.key === group && one.offering === offering,
    )!;
    const nodeName = `node-${this.serial++}`;
    cluster.nodes.push({ ...renamed(blank.node, nodeName), uid: nodeName, createdAt: now });
    for (const daemon of daemons) {
      cluster.pods.push({ ...daemon, key: `${daemon.key}-${nodeName}`, nodeName });
    }
    const { id, zone, cpu, memoryMB, monthlyPrice } = offering;
    const size = { offering: id, zone, cpu, memoryMB, monthlyPrice };
    const machine: Machine = {
      key: `paper/${nodeName}`,
      group,
      state: 'serving',
      ...size,
      nodeName,
      createdAt: now,
      readyAt: now,
    };
    fleet.machines.push(machine);
    return machine;
  }
}
