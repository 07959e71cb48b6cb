// A retired machine's way out, in the steps that its workflow takes.
import { Annotation, TaintKey } from '../core/api/names.js';
import type { DrainFailure } from '../core/api/removal-fields.js';
import { failureOf } from '../core/drain/drain-failure.js';
import { contextOf, nextDrainStep, type DrainRound } from '../core/drain/drain-step.js';
import { DRAINING } from '../core/drain/drained-pods.js';
import { isForceDue, pauseBetweenRounds, timeLeft } from '../core/drain/rounds.js';
import type { Machine } from '../core/fleet/machine.js';
import { DEFAULT_TIMINGS } from '../core/lifecycle/timings.js';
import { PodBudgets } from '../core/scale-down/pod-budgets.js';
import { drainSettings } from '../core/scale-down/settings.js';
import type { Blocker } from '../core/scale-down/verdicts.js';
import { SECOND, toTimestamp } from '../core/time.js';
import type { Steps } from './clock.js';
import type { Cloud } from './cloud.js';
import type { MemoryCluster } from './cluster.js';
import type { Workloads } from './workloads.js';

export class Removal {
  constructor(
    private readonly cluster: MemoryCluster,
    private readonly workloads: Workloads,
    private readonly cloud: Cloud,
    private readonly retired: Machine,
  ) {}

  /** Undefined once the provider has taken it back. */
  private get machine(): Machine | undefined {
    const machine = this.cluster.machines.current(this.retired);
    return machine?.state === 'leaving' ? machine : undefined;
  }

  *run(): Steps {
    if (!(yield* this.awaitReplacements())) {
      const reason = 'its replacement did not become usable';
      return this.cancel({ code: 'ReplacementFailed', reason });
    }
    this.setCordon(true);
    yield DEFAULT_TIMINGS.drainSettle;
    const blocker = yield* this.drain();
    const { machine } = this;
    if (!machine) return;
    if (!blocker) return this.cloud.delete(machine);
    this.cancel(failureOf(blocker, contextOf({ ...this.cluster.world(), machine })));
  }

  private *awaitReplacements(): Steps<boolean> {
    for (;;) {
      const keys = this.machine?.retirement?.replacements ?? [];
      const states = keys.map((key) => this.cluster.machines.get(key)?.state);
      if (states.every((state) => state === 'serving')) return true;
      if (states.some((state) => state !== 'serving' && state !== 'arriving')) return false;
      yield SECOND;
    }
  }

  /** Returns what ended the drain, unless the node is empty. */
  private *drain(): Steps<Blocker | undefined> {
    const { clock, groups } = this.cluster;
    const settings = drainSettings(groups.get(this.retired.group)?.spec ?? {});
    const startedAt = clock.now;
    let progressedAt = startedAt;
    for (let { machine } = this; machine; { machine } = this) {
      const force = isForceDue(settings, clock.now - startedAt);
      const step = nextDrainStep({ ...this.cluster.world(), machine, force });
      if (step.kind === 'done') break;
      if (step.kind === 'abort') return step;
      if (this.evict(machine, step, force) || step.stopping) progressedAt = clock.now;
      const stalledFor = clock.now - progressedAt;
      const hasStalled = stalledFor >= Math.max(settings.timeoutMs, SECOND);
      if (hasStalled && timeLeft(settings, clock.now - startedAt) <= 0) {
        return { ...step.cause, reason: `it ran out of time waiting for ${step.waitingFor}` };
      }
      yield step.stopping ? SECOND : pauseBetweenRounds(stalledFor);
    }
    return undefined;
  }

  /** As the API server does, this refuses an eviction that its budget does not allow. */
  private evict(machine: Machine, { evict, surge, tryFirst }: DrainRound, force: boolean): boolean {
    const budgets = (): PodBudgets => new PodBudgets(this.cluster.disruptionBudgets());
    if (tryFirst.some((pod) => budgets().refusal(pod))) return false;
    for (const pod of surge) this.workloads.restart(pod);
    const evicted: string[] = [];
    for (const pod of evict) {
      if (!force && budgets().refusal(pod)) continue;
      this.workloads.evict(pod, 'Drain');
      evicted.push(pod.key);
    }
    if (evicted.length === 0) return false;
    this.cluster.machines.update(machine, {
      evictedPods: [...(machine.evictedPods ?? []), ...evicted],
    });
    return true;
  }

  private setCordon(isOn: boolean): void {
    const { nodes, machines, clock } = this.cluster;
    const { machine } = this;
    const node = nodes.get(machine?.nodeName ?? '');
    if (!machine || !node) return;
    const others = node.taints.filter(({ key }) => key !== TaintKey.draining);
    machines.update(machine, { isDraining: isOn });
    nodes.update(node, {
      unschedulable: isOn,
      taints: isOn ? [...others, DRAINING] : others,
      annotations: { ...node.annotations, [Annotation.drainStartTime]: toTimestamp(clock.now) },
    });
  }

  private cancel(drainFailure: DrainFailure): void {
    const { machine } = this;
    if (!machine) return;
    this.setCordon(false);
    this.cluster.machines.update(machine, {
      state: 'serving',
      drainFailure,
      drainFailedAt: this.cluster.clock.now,
      retirement: undefined,
      evictedPods: undefined,
      verdict: undefined,
    });
  }
}
