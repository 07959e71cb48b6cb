// The worker's decisions, with their effects applied to the cluster in memory.
import type { Effect } from '../core/decisions/effects.js';
import type { Fault } from '../core/decisions/isolation.js';
import { NO_MEMORY } from '../core/decisions/memory.js';
import { decideScaleDown } from '../core/decisions/scale-down.js';
import { decideScaleUp, type DecisionInput } from '../core/decisions/scale-up.js';
import { groupStatusAfter, verdictAfter, withScaleTime } from '../core/decisions/status-changes.js';
import { isSameJson } from '../core/json.js';
import { QUIET_PERIOD } from '../core/lifecycle/timings.js';
import { SCALE_IN_TAINT } from '../core/scale-down/steering.js';
import { isSteeredAway } from '../core/scheduling/node.js';
import { Timer } from './clock.js';
import type { Cloud } from './cloud.js';
import type { MemoryCluster } from './cluster.js';
import { releaseHolds } from './holds.js';
import { Removal } from './removal.js';
import type { Workloads } from './workloads.js';

export class Autoscaler {
  /** What the decisions had to leave out, for people. */
  readonly faults = new Set<string>();
  private readonly purchases: Timer;
  private readonly removals: Timer;
  private removalsPausedUntil = 0;
  private decisions = 0;

  constructor(
    private readonly cluster: MemoryCluster,
    private readonly workloads: Workloads,
    private readonly cloud: Cloud,
  ) {
    const { clock, pods, nodes, machines, groups } = cluster;
    this.purchases = new Timer(clock, () => this.scaleUp());
    this.removals = new Timer(clock, () => this.scaleDown());
    // The worker is woken by these changes, and by few that it makes to a status.
    pods.onChange((before, after) => {
      const facts = ['uid', 'nodeName', 'unschedulableAt', 'terminatingAt'] as const;
      if (facts.some((fact) => before?.[fact] !== after?.[fact])) this.wake();
      else if (before?.ready !== after?.ready && cluster.disruptionBudgets().length > 0)
        this.wake();
    });
    nodes.onChange((before, after) => {
      const isOnlySteered = before && after && isSteeredAway(before) !== isSteeredAway(after);
      if (!isOnlySteered) this.wake();
    });
    groups.onChange((before, after) => {
      const [was, is] = [before, after].map((group) => [
        group?.spec.schedules && group.status.slowestBoot,
        group?.status.forecast?.room?.pods,
      ]);
      if (!isSameJson(was, is)) this.wake();
    });
    machines.onChange((before, after) => before?.state !== after?.state && this.wake());
    this.wake();
  }

  private wake(): void {
    const time = this.cluster.clock.now + QUIET_PERIOD;
    this.purchases.runBy(time);
    this.removals.runBy(Math.max(time, this.removalsPausedUntil));
  }

  private scaleUp(): void {
    const { effects, plan, recheckAt } = decideScaleUp(this.input());
    this.apply(effects, plan.faults);
    // With nothing to buy, the worker looks again soon only in case a provider or a write has failed.
    const next = plan.launch.length > 0 ? recheckAt : (plan.recheckAt ?? Infinity);
    this.purchases.runBy(this.notBefore(Math.min(next, this.releaseHeldNodes())));
  }

  private scaleDown(): void {
    const { effects, plan, recheckAt, pause } = decideScaleDown(this.input());
    this.removalsPausedUntil = this.cluster.clock.now + pause;
    this.apply(effects, plan.faults);
    this.removals.runBy(Math.max(this.notBefore(recheckAt), this.removalsPausedUntil));
  }

  /** Returns when the next nodes may be due. */
  private releaseHeldNodes(): number {
    return releaseHolds(this.cluster);
  }

  private apply(effects: Effect[], faults: Fault[]): void {
    for (const { group = 'A pod', message } of faults)
      this.faults.add(`${group} is left out. ${message}`);
    for (const effect of effects) this.applyOne(effect);
  }

  private applyOne(effect: Effect): void {
    const { cluster, workloads, cloud } = this;
    const { clock, machines, nodes, pods } = cluster;
    switch (effect.kind) {
      case 'CreateMachine':
        cloud.buy(effect);
        return cluster.editStatus(effect.machine.group, (status) =>
          withScaleTime(status, 'up', clock.now),
        );
      case 'RetireMachines':
        for (const replacement of effect.replacements) this.applyOne(replacement);
        for (const machine of effect.machines) {
          machines.update(machine, { state: 'leaving', retirement: effect.retirement });
          cluster.editStatus(machine.group, (status) => withScaleTime(status, 'down', clock.now));
          clock.start(new Removal(cluster, workloads, cloud, machine).run());
        }
        return;
      case 'SetVerdict': {
        const machine = machines.get(effect.verdict.machine)!;
        return machines.update(machine, {
          verdict: verdictAfter(machine.verdict, effect, clock.now),
        });
      }
      case 'UpdateGroup':
      case 'SetProposal':
        return cluster.editStatus(effect.group, (status) =>
          groupStatusAfter(status, effect, clock.now),
        );
      case 'SetScaleInTaint': {
        const node = nodes.get(effect.node.name)!;
        const others = node.taints.filter(({ key }) => key !== SCALE_IN_TAINT.key);
        return nodes.update(node, { taints: effect.isOn ? [...others, SCALE_IN_TAINT] : others });
      }
      case 'SetDeletionCost':
        return pods.update(pods.get(effect.pod.uid)!, { deletionCost: effect.cost });
      case 'WarnGroup':
        return;
    }
  }

  private input(): DecisionInput {
    return { ...this.cluster.world(), memory: NO_MEMORY, planId: String(this.decisions++) };
  }

  /** The worker also decides at every resync, which finds nothing that a decision has not foreseen. */
  private notBefore(time: number): number {
    return Math.max(time, this.cluster.clock.now + 1);
  }
}
