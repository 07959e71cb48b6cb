// A cluster in memory that applies decisions, where machines boot and pods stop at once.
import { sortBy, sumOf } from '../../core/collections.js';
import type { Machine } from '../../core/fleet/machine.js';
import type { CreateMachine, Effect } from '../../core/decisions/effects.js';
import { NO_MEMORY } from '../../core/decisions/memory.js';
import { decideScaleDown } from '../../core/decisions/scale-down.js';
import { decideScaleUp, type DecisionInput } from '../../core/decisions/scale-up.js';
import {
  groupStatusAfter,
  verdictAfter,
  withScaleTime,
} from '../../core/decisions/status-changes.js';
import type { Group } from '../../core/fleet/group.js';
import { asMachine } from '../../core/groups/grants.js';
import { simulateWorkloads, type World } from '../../core/forecast/cluster-forecast.js';
import { renamed } from '../../core/forecast/prediction.js';
import { nextDrainStep } from '../../core/drain/drain-step.js';
import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import { Simulation } from '../../core/scheduling/simulation.js';
import { HOUR, MINUTE } from '../../core/time.js';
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
  private decisions = 0;

  constructor(world: World) {
    this.world = structuredClone(world);
  }

  get monthlyCost(): number {
    return sumOf(this.world.fleet.machines, ({ monthlyPrice }) => monthlyPrice);
  }

  /** Buys for pending pods, which land as planned, as they do behind a hold. */
  grow(): void {
    const { effects, plan } = decideScaleUp(this.input());
    for (const { pod, on } of plan.waiting) this.bind(pod, on);
    this.apply(effects);
  }

  /** Decides and acts until time alone would change nothing. False if that never came. */
  settle(): boolean {
    const end = this.world.now + 7 * 24 * HOUR;
    for (let pass = 0; pass < MOST_PASSES && this.world.now < end; pass++) {
      const { plan, recheckAt } = this.decideRemovals();
      this.drain();
      if (plan.actions.length > 0) this.world.now += MINUTE;
      else if (Number.isFinite(recheckAt)) this.world.now = recheckAt;
      else return true;
    }
    return false;
  }

  /** Makes and applies one scale-down decision, and drains nothing. */
  decideRemovals(): ReturnType<typeof decideScaleDown> {
    const decision = decideScaleDown(this.input());
    const [fault] = decision.plan.faults;
    if (fault) throw new Error(fault.message);
    this.apply(decision.effects);
    return decision;
  }

  private input(): DecisionInput {
    return { ...this.world, memory: NO_MEMORY, planId: String(this.decisions++) };
  }

  /** What the activities do to Kubernetes, done to memory. */
  private apply(effects: Effect[]): void {
    const { fleet, now } = this.world;
    const machines = new Map(fleet.machines.map((machine) => [machine.key, machine]));
    for (const effect of effects) {
      switch (effect.kind) {
        case 'CreateMachine': {
          const nodeName = this.boot(effect);
          for (const pod of effect.launch.pods.filter(needsNode)) this.bind(pod, nodeName);
          break;
        }
        case 'RetireMachines':
          for (const replacement of effect.replacements) this.boot(replacement);
          this.counts.replacements += effect.replacements.length;
          for (const machine of effect.machines) {
            Object.assign(machine, { state: 'leaving', retirement: effect.retirement });
            this.editStatus(machine.group, (status) => withScaleTime(status, 'down', now));
          }
          break;
        case 'SetVerdict': {
          const machine = machines.get(effect.verdict.machine)!;
          machine.verdict = verdictAfter(machine.verdict, effect, now);
          break;
        }
        case 'UpdateGroup':
        case 'SetProposal':
          this.editStatus(effect.group, (status) => groupStatusAfter(status, effect, now));
          break;
        case 'WarnGroup':
          break;
      }
    }
  }

  private editStatus(key: string, edit: (status: Group['status']) => Group['status']): void {
    const group = this.world.fleet.groups.find((one) => one.key === key)!;
    group.status = edit(group.status);
  }

  /** Drains every leaving machine at once, so that their evictions interleave. */
  private drain(): void {
    const { fleet } = this.world;
    const leaving = (): Machine[] => fleet.machines.filter(({ state }) => state === 'leaving');
    while (leaving().length > 0) {
      const queues = leaving().map((machine) => this.step(machine));
      const turns = queues.flatMap((pods) => pods.map((pod, turn) => ({ pod, turn })));
      this.evict(sortBy(turns, ['turn']).map(({ pod }) => pod));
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
      if (state === 'leaving') simulation.exclude(simulation.node(nodeName)!);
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
    cluster.pods = cluster.pods.filter((pod) => !pod.daemon || simulation.nodeOf(pod));
  }

  private bind(pod: Pod, nodeName: string): void {
    Object.assign(pod, { nodeName, phase: 'Running', ready: true, unschedulableAt: undefined });
  }

  /** Returns the name of the new Node. */
  private boot({ machine, launch: { group, offering } }: CreateMachine): string {
    const { cluster, fleet, now } = this.world;
    const empty = { ...cluster, pods: [], nodes: [] };
    const forecast = simulateWorkloads({ cluster: empty, fleet: { ...fleet, machines: [] }, now });
    const { emptyNode: blank, daemons } = forecast.purchaseOptions.all.find(
      (one) => one.group.key === group && one.offering === offering,
    )!;
    const nodeName = `node-${this.serial++}`;
    cluster.nodes.push({ ...renamed(blank.node, nodeName), uid: nodeName, createdAt: now });
    for (const daemon of daemons) {
      cluster.pods.push({ ...daemon, key: `${daemon.key}-${nodeName}`, nodeName });
    }
    fleet.machines.push({
      ...asMachine(machine, now),
      state: 'serving',
      unrequested: false,
      nodeName,
      readyAt: now,
    });
    this.editStatus(group, (status) => withScaleTime(status, 'up', now));
    return nodeName;
  }
}
