// A replacement is bought before the old machine goes, so a group with no place left under its cap
// of nodes can never swap small machines for large ones. When more room will be needed, the last
// place therefore goes to a machine that also takes over from the smallest ones, and frees theirs.
import { groupBy, maxBy, minBy, sortBy, sumOf } from '../collections.js';
import { peakOf } from '../demand/forecast/history.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import { countsAgainstCaps } from '../fleet/machine.js';
import type { Offering } from '../fleet/offering.js';
import { blockingCap, capsAfter, type Choice } from '../forecast/caps.js';
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { growsOnDemand, tiersOf, type Option } from '../forecast/option.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import type { Launch } from '../scale-up/launches.js';
import type { PurchasePlan } from '../scale-up/plan-purchases.js';
import { isExpectedToGrow } from '../scale-up/ramp.js';
import { isExpendable, needsNode, workloadKey, type Pod } from '../scheduling/pod.js';
import { couldHost } from '../scheduling/quick-check.js';
import { MIB } from '../scheduling/quantity.js';
import { Blockers } from './blockers.js';
import { isBrakeOn } from './brake.js';
import { candidatesOf, oldEnoughAt, type Candidate } from './candidates.js';
import { PlanBuilder, type RemovalAction } from './plan-builder.js';
import { onceReady } from './pod-budgets.js';
import { RemovalSimulator } from './removal-simulator.js';
import { simulateRescheduling } from './rescheduling.js';
import type { Clock } from './waits.js';

export interface Upsizing {
  /** The launch of the purchase plan whose place the action's replacement takes. */
  instead: Launch;
  action: RemovalAction;
}

type Size = Pick<Offering, 'cpu' | 'memoryMB'>;

/** At most one upsizing, for the first group whose last place the plan would take. */
export function planUpsizing(world: World & Clock, plan: PurchasePlan): Upsizing | undefined {
  const launches = groupBy(plan.launch, ({ group }) => group);
  for (const group of world.fleet.groups) {
    const own = launches.get(group.key)?.filter(({ attempt }) => !attempt) ?? [];
    const last = minBy(own, ({ pods }) => pods.length);
    if (!last || !mayOutgrowCap(group, world, plan) || isBrakeOn(world)) continue;
    // A growing workload's own pending pods use up its budget, but they run before the drain begins.
    const starting = plan.launch.flatMap(({ pods }) => pods).filter(needsNode);
    const disruptionBudgets = onceReady(world.cluster.disruptionBudgets, starting);
    const cluster = { ...world.cluster, disruptionBudgets };
    const action = new Upsizer(
      simulateRescheduling({ ...world, cluster }),
      world,
      group,
      plan,
      last,
    ).action();
    if (action) return { instead: last, action };
  }
  return undefined;
}

/** This is quick to see, and nearly always false. */
function mayOutgrowCap(group: Group, world: World, plan: PurchasePlan): boolean {
  const { fleet, now } = world;
  const { key, spec, status, scheduled } = group;
  const machines = fleet.machines.filter((one) => one.group === key && countsAgainstCaps(one));
  const bought = plan.launch.filter((launch) => launch.group === key);
  const isFull = machines.length + bought.length >= spec.maxNodes;
  const isRaised = scheduled !== undefined && spec.minNodes > (scheduled.own.minNodes ?? 0);
  const needsMore =
    plan.unschedulable.some(({ code }) => code === 'AtCap') ||
    (isFull &&
      (isRaised ||
        status.forecast?.room !== undefined ||
        isBelowPeak([...machines, ...bought.map(({ offering }) => offering)], group, now) ||
        isExpectedToGrow(world, group)));
  if (!needsMore || spec.replicas !== undefined) return false;
  const offerings = allowedOfferings(group);
  return machines.some(
    (machine) => machine.state === 'serving' && offerings.some((one) => isMuchLarger(one, machine)),
  );
}

/** Whether these machines could not hold the most pods that the group has lately had. */
function isBelowPeak(sizes: Size[], { status }: Group, now: number): boolean {
  const peak = peakOf(status.forecast?.history, now);
  return (
    peak !== undefined &&
    (peak.pods * peak.millicores > sumOf(sizes, ({ cpu }) => cpu * 1000) ||
      peak.pods * peak.memoryMiB > sumOf(sizes, ({ memoryMB }) => memoryMB))
  );
}

/** A smaller gain would not be worth the evictions. */
function isMuchLarger(one: Size, other: Size): boolean {
  return one.cpu >= 2 * other.cpu && one.memoryMB >= 2 * other.memoryMB;
}

class Upsizer {
  private readonly simulator: RemovalSimulator;
  private readonly builder: PlanBuilder;
  /** What the group could buy in place of `last`, cheapest first. */
  private readonly options: Option[];
  private readonly takesLastPlace: boolean;

  constructor(
    private readonly forecast: ClusterForecast,
    clock: Clock,
    private readonly group: Group,
    private readonly plan: PurchasePlan,
    private readonly last: Launch,
  ) {
    this.simulator = new RemovalSimulator(forecast);
    this.builder = new PlanBuilder(forecast, clock);
    const others = plan.launch.filter((launch) => launch !== last);
    const caps = capsAfter(forecast.caps, others.map(this.choiceOf));
    const after = capsAfter(caps, [this.choiceOf(last)]);
    const placeCaps = after.filter(({ measure }) => measure === 'nodes');
    this.takesLastPlace = blockingCap(placeCaps, this.choiceOf(last)) !== undefined;
    const classes = last.pods.map((pod) => forecast.simulation.podClasses.of(pod));
    const suits = (option: Option): boolean =>
      option.group === group &&
      growsOnDemand(option) &&
      option.offering.cpu >= last.offering.cpu &&
      option.offering.memoryMB >= last.offering.memoryMB &&
      !blockingCap(caps, option) &&
      [...new Set(classes)].every((podClass) => couldHost(podClass, option.emptyNode));
    this.options = tiersOf(forecast.purchaseOptions.onSale(suits))[0] ?? [];
  }

  action(): RemovalAction | undefined {
    if (!this.takesLastPlace) return undefined;
    const smallest = this.smallestMachines();
    for (let count = smallest.length; count > 0; count--) {
      const action = this.replace(smallest.slice(0, count));
      if (action) return action;
    }
    return undefined;
  }

  private readonly choiceOf = ({ group, offering }: Launch): Choice => {
    return { group: this.forecast.world.fleet.groups.find(({ key }) => key === group)!, offering };
  };

  /** The pods that only the cap keeps from a machine of this size. */
  private podsLeftOver({ emptyNode }: Option): Pod[] {
    const { podClasses } = this.forecast.simulation;
    return this.plan.unschedulable
      .filter(({ code, pod }) => code === 'AtCap' && couldHost(podClasses.of(pod), emptyNode))
      .map(({ pod }) => pod);
  }

  /** As many as the pods that are left over need places, as far as one machine can take over from. */
  private smallestMachines(): Candidate[] {
    const { forecast, group, builder } = this;
    const largest = maxBy(this.options, ({ offering }) => offering.cpu * offering.memoryMB);
    if (!largest) return [];
    const { cpu, memoryMB } = largest.offering;
    const blockers = new Blockers(forecast, builder.podBudgets);
    const members = candidatesOf(forecast).filter(
      (one) =>
        one.group === group &&
        isMuchLarger(largest.offering, one.machine) &&
        mayBeUpsized(one, builder.clock) &&
        !(blockers.absolute(one) ?? blockers.voluntary(one)),
    );
    const leftOver = this.podsLeftOver(largest);
    const requested = (resource: string): number =>
      sumOf(leftOver, ({ shape }) => shape.requests[resource] ?? 0);
    const short = Math.max(requested('cpu') / 1000 / cpu, requested('memory') / MIB / memoryMB);
    const shareOf = ({ machine }: Candidate): number =>
      Math.max(machine.cpu / cpu, machine.memoryMB / memoryMB);
    const chosen: Candidate[] = [];
    for (const member of sortBy(members, [shareOf, ({ pods }) => pods.length])) {
      const taken = sumOf(chosen, shareOf);
      if (chosen.length - taken > short || taken + shareOf(member) > 1) break;
      chosen.push(member);
    }
    return chosen.slice(0, group.spec.maxNodes - this.simulator.minimumOf(group));
  }

  private replace(toRemove: Candidate[]): RemovalAction | undefined {
    const { simulator, builder, last } = this;
    const reason = `${this.group.key} is at a cap of nodes, and needs its place for a larger machine`;
    const removal = { code: 'Consolidated', reason, toRemove } as const;
    if (builder.whyMustWait(removal, builder.clock.now)) return undefined;
    const option = this.cheapestFor(toRemove);
    const outcome = option && simulator.attempt({ toRemove, options: [option] });
    if (!outcome || outcome.blocker) return undefined;
    const { simulation } = simulator;
    const simNodes = outcome.purchases.map(({ simNode }) => simNode);
    placeAll(simulation, unplaced(simulation, last.pods), simNodes);
    builder.grant(removal, outcome.purchases);
    const action = builder.actions[0]!;
    return { ...action, launch: action.launch.map((launch) => this.reserved(launch)) };
  }

  /** The cheapest size that has room for all the pods. If pods will be left over anyway, the largest. */
  private cheapestFor(toRemove: Candidate[]): Option | undefined {
    const { simulator, last } = this;
    const { simulation } = simulator;
    const takenOf = (pods: Pod[], option: Option): number =>
      simulator.dryRun(() => {
        const outcome = simulator.attempt({ toRemove, options: [option] });
        if (outcome.blocker) return -1;
        const simNodes = outcome.purchases.map(({ simNode }) => simNode);
        return pods.length - placeAll(simulation, unplaced(simulation, pods), simNodes).length;
      });
    const isLarger = ({ offering }: Option): boolean =>
      offering.cpu >= sumOf(toRemove, ({ machine }) => machine.cpu) &&
      toRemove.every(({ machine }) => isMuchLarger(offering, machine));
    let best: { option: Option; taken: number } | undefined;
    for (const option of this.options.filter(isLarger)) {
      const taken = takenOf(last.pods, option);
      if (taken > (best?.taken ?? -1)) best = { option, taken };
      if (taken === last.pods.length) break;
    }
    return best?.option;
  }

  /** Names each pod's workload, so that an evicted pod's room goes to no other workload's pod. */
  private reserved(launch: Launch): Launch {
    const { podClasses } = this.forecast.simulation;
    const kinds = groupBy(launch.pods, (pod) => `${podClasses.of(pod).id} ${workloadKey(pod)}`);
    const shapes = [...kinds.values()].map(({ 0: pod, length: count }) => {
      return { shape: podClasses.of(pod!).id, workload: workloadKey(pod!), count };
    });
    return { ...launch, shapes, hold: true };
  }
}

/** It is a consolidation that does not wait, so only replicas that any other can stand in for are moved. */
function mayBeUpsized(candidate: Candidate, { now }: Clock): boolean {
  const { settings, group, node, pods } = candidate;
  const isReplica = (pod: Pod): boolean =>
    pod.owner?.kind === 'ReplicaSet' && pod.claims.length === 0 && !pod.shape.claimsDevices;
  return (
    Boolean(node?.ready) &&
    settings.scaleDown &&
    settings.consolidate &&
    !settings.requireApproval &&
    (!group.spec.disruption?.minNodeAge || oldEnoughAt(candidate) <= now) &&
    pods.every((pod) => isExpendable(pod) || isReplica(pod))
  );
}
