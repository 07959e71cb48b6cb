import { compareText, groupBy, maxBy, sortBy, sumOf, tally } from '../collections.js';
import type { Demand } from '../demand/demand.js';
import { sizeBounds, type Group } from '../fleet/group.js';
import { countsTowardSize } from '../fleet/machine.js';
import { blockingCap, capsAfter, capUsage, type Cap } from '../forecast/caps.js';
import { placeSpareDemand, type ClusterForecast } from '../forecast/cluster-forecast.js';
import { defaultOption } from '../forecast/default-option.js';
import { choiceOf, type Option, type Purchase } from '../forecast/option.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { buyCheapest } from '../scale-up/buy.js';
import { withZonesOf } from '../scheduling/domains.js';
import { isSteeredAway, type Node } from '../scheduling/node.js';
import { CPU, MEMORY } from '../scheduling/pod-class.js';
import { isExpendable, isWorthMoving, type Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { isSoftTaint } from '../scheduling/taints.js';
import { drainsAtOnce } from './budgets.js';
import type { Candidate } from './candidates.js';
import { asDraining, leavingNodes, simulateEvictions, whyNoNodeFits } from './evictions.js';
import { isLeftAlone, keepPreferences } from './kept-preferences.js';
import { largestFirst, readyNodes } from './rescheduling.js';
import { PodBudgets } from './pod-budgets.js';
import type { Blocker } from './verdicts.js';

/** A change to try in the simulation: machines to remove, and the options to buy first. */
export interface Scenario {
  toRemove: Candidate[];
  options: Option[];
  /** A pod may stay Pending until its old node is gone, if its budget lets the drain finish. */
  mayWait?: boolean;
  /** The group must shrink, so neither headroom nor pods that have yet to run keep a node. */
  isShrink?: boolean;
}

/** The machines to buy for a removal that can go ahead, or the reason why it cannot. */
export type Outcome = { purchases: Purchase[]; blocker?: undefined } | { blocker: Blocker };

/** Simulates removals, each on top of those that were committed before it. */
export class RemovalSimulator {
  readonly simulation: Simulation;
  /** How many pods it has taken off their nodes so far. Searches use this to limit their work. */
  work = 0;
  private readonly readyNodes: SimulatedNode[];
  /** The pods of spare demand that have room now, which no removal may take away. */
  private readonly spare = new Map<Pod, Demand>();
  /** By group key, the demand with the highest `minMachines`. */
  private readonly minimums = new Map<string | undefined, Demand | undefined>();
  private readonly budgets: PodBudgets;
  private readonly drainsAtOnce = new Map<Group, number>();
  /** The nodes that are leaving, and those that the committed scenarios would drain. */
  private draining: Node[];
  private sizes = new Map<string, number>();
  private purchases: Purchase[] = [];
  /** The pods whose preferences are enforced, and those among them that prefer to be near others. */
  private kept: Pod[] = [];
  private followers: Pod[] = [];

  constructor(readonly forecast: ClusterForecast) {
    this.simulation = forecast.simulation;
    this.readyNodes = readyNodes(forecast);
    this.budgets = new PodBudgets(forecast.world.cluster.disruptionBudgets);
    this.draining = leavingNodes(forecast.world).map(asDraining);
    for (const machine of forecast.world.fleet.machines) {
      if (countsTowardSize(machine)) tally(this.sizes, machine.group, 1);
    }
    for (const group of forecast.world.fleet.groups) {
      const members = forecast.world.fleet.machines.filter((one) => one.group === group.key);
      this.drainsAtOnce.set(group, drainsAtOnce(group.spec, members));
    }
    this.withRollback(() => {
      const spareDemands = placeSpareDemand(forecast, []);
      for (const demand of spareDemands) {
        // Demand that is unmet already is for the purchase planner to make up.
        for (const pod of demand.pods) if (this.simulation.nodeOf(pod)) this.spare.set(pod, demand);
      }
      const byGroup = groupBy([...forecast.demands, ...spareDemands], ({ group }) => group?.key);
      for (const [key, demands] of byGroup) this.minimums.set(key, maxBy(demands, minimumIn));
    });
  }

  /** The fewest machines that any demand lets the group have. */
  minimumOf({ key }: Group): number {
    return minimumIn(this.minimums.get(key));
  }

  private sizeOf({ key }: Group): number {
    return this.sizes.get(key) ?? 0;
  }

  /**
   * Runs the steps, then undoes every scenario that they committed. They do not see our scale-in
   * taints, since a search that saw its own last result could keep changing it.
   */
  dryRun<T>(steps: () => T): T {
    const sizes = new Map(this.sizes);
    const purchases = [...this.purchases];
    const draining = [...this.draining];
    const steered = this.readyNodes.filter(({ node }) => isSteeredAway(node));
    for (const simNode of steered)
      simNode.isLastResort = simNode.node.taints.filter(isSoftTaint).length > 1;
    const result = this.withRollback(steps);
    for (const simNode of steered) simNode.isLastResort = true;
    this.sizes = sizes;
    this.purchases = purchases;
    this.draining = draining;
    return result;
  }

  /** From now on, no scenario may leave a preference less well met than it is. */
  keepPreferences(): void {
    const { podClasses } = this.simulation;
    this.kept = keepPreferences(this.forecast);
    this.followers = this.kept.filter((pod) =>
      podClasses.of(pod).enforced.some(({ kind }) => kind === 'PodAffinity'),
    );
  }

  /** A dry run in which scenarios may undo preferences. It is skipped if none is being kept. */
  withoutPreferences<T>(steps: () => T): T | undefined {
    if (this.kept.length === 0) return undefined;
    return this.dryRun(() => {
      this.simulation.relax(this.kept);
      return steps();
    });
  }

  /** Runs the steps with the preferences of these machines' pods enforced, and then undoes them. */
  withPreferencesOf<T>(toRemove: Candidate[], steps: () => T): T {
    return this.withRollback(() => {
      keepPreferences(
        this.forecast,
        toRemove.flatMap(({ simNode }) => simNode ?? []),
      );
      return steps();
    });
  }

  /** The pods, real or placeholder, that the scenario would leave without a node. */
  strandedBy(scenario: Scenario): Pod[] {
    return this.withRollback(() => this.simulate(scenario).stranded);
  }

  /** False if the other nodes lack the room for one of its pods or for all, which is quick to see. */
  mayFitElsewhere({ simNode, pods }: Candidate): boolean {
    const others = this.readyNodes.filter((other) => other !== simNode && !other.excluded);
    const moving = pods.filter((pod) => !isExpendable(pod));
    const classes = moving.map((pod) => this.simulation.podClasses.of(pod));
    return (
      classes.every((podClass) => others.some((other) => other.insufficientSlot(podClass) < 0)) &&
      [CPU, MEMORY].every(
        (slot) =>
          sumOf(classes, ({ needs }) => needs[slot]!) <=
          sumOf(others, ({ free }) => Math.max(free[slot]!, 0)),
      )
    );
  }

  /** Commits the scenario if every pod finds a node, and says why not otherwise. */
  attempt(scenario: Scenario): Outcome {
    const mark = this.simulation.checkpoint();
    const { purchases, stranded } = this.simulate(scenario, true);
    const loser = stranded[0] ?? this.followers.find((pod) => isLeftAlone(this.simulation, pod));
    if (!loser) return { purchases: this.commit(scenario, purchases) };
    const blocker = this.whyStranded(loser, simNodesOf(purchases));
    this.simulation.rollback(mark);
    return { blocker };
  }

  /** Later scenarios start only once the nodes of the committed ones are gone. */
  finishDrains(): void {
    this.draining = [];
  }

  /** Commits the scenario even if some pods find no node. */
  force(scenario: Scenario): Purchase[] {
    return this.commit(scenario, this.simulate(scenario).purchases);
  }

  /** The pods that need room if these machines go, those expected on them included, in the order of eviction. */
  podsOn(toRemove: Candidate[]): Pod[] {
    const inTurn = sortBy(toRemove, [({ machine }) => machine.key]);
    const atOnce = Math.min(...toRemove.map(({ group }) => this.drainsAtOnce.get(group)!));
    const turns = groupBy(inTurn, (one) => Math.floor(inTurn.indexOf(one) / atOnce));
    return [...turns.values()].flatMap((together) => {
      const pods = together.flatMap(({ simNode }) => [...(simNode?.pods ?? [])]);
      return largestFirst(this.simulation, pods.filter(isWorthMoving));
    });
  }

  /** Adds the cheapest machines for these pods to the scenario. Undefined if some pod fits none. */
  buyFor(
    scenario: Scenario,
    pods: Pod[],
    allows: (option: Option) => boolean,
  ): Scenario | undefined {
    return this.withRollback(() => {
      this.removeNodes(scenario.toRemove);
      // A pass tries many scenarios, so each gets only the greedy packing.
      const request = { pods, allows, effort: 0, caps: this.capsFor(scenario) };
      // A spread still counts the zones of draining nodes, so new machines may have to go there.
      const zones = nodesOf(scenario).map(asDraining);
      const { purchases, left } = withZonesOf(this.simulation, zones, () =>
        buyCheapest(this.forecast, request),
      );
      if (left.length > 0) return undefined;
      const { all } = this.forecast.purchaseOptions;
      const chosen = purchases.flatMap(({ group, offering }) =>
        all.filter((one) => one.group === group && one.offering === offering),
      );
      return { ...scenario, options: [...scenario.options, ...chosen] };
    });
  }

  /** Adds one machine of the group's default size. Undefined if none can be bought. */
  addOne(scenario: Scenario, group: Group): Scenario | undefined {
    const option = defaultOption(this.forecast, group, this.capsFor(scenario), []);
    return option && { ...scenario, options: [...scenario.options, option] };
  }

  /** The demand for a minimum size that the scenario would break, if there is one. */
  brokenMinimum({ toRemove, options }: Scenario): (Demand & { group: Group }) | undefined {
    for (const { group } of toRemove) {
      const count = (all: { group: Group }[]): number =>
        all.filter((one) => one.group === group).length;
      const change = count(options) - count(toRemove);
      const demand = this.minimums.get(group.key);
      if (!demand?.minMachines || change >= 0) continue;
      if (this.sizeOf(group) + change < demand.minMachines) return { ...demand, group };
    }
    return undefined;
  }

  /** Machines being removed still count against caps, except the replica pin and the spot share. */
  capsFor({ toRemove, options }: Scenario): Cap[] {
    const caps = capsAfter(this.forecast.caps, this.purchases).map((cap) => {
      if (cap.measure === 'spot') {
        const gone = toRemove.map(({ group, machine }) => choiceOf(machine, group));
        return { ...cap, left: cap.left + sumOf(gone, (choice) => capUsage(cap, choice)) };
      }
      const group =
        cap.pin && this.forecast.world.fleet.groups.find(({ key }) => key === cap.group);
      if (!group) return cap;
      const freed = toRemove.filter((candidate) => candidate.group === group).length;
      return { ...cap, left: sizeBounds(group.spec).max - this.sizeOf(group) + freed };
    });
    return capsAfter(caps, options);
  }

  /** On-demand purchases are checked first, because they raise the allowance for spot. */
  isWithinCaps({ toRemove, options: all }: Scenario): boolean {
    const options = sortBy(all, [({ offering }) => offering.spot ?? false]);
    return options.every(
      (option, at) =>
        !blockingCap(this.capsFor({ toRemove, options: options.slice(0, at) }), option),
    );
  }

  private simulate(scenario: Scenario, giveUp = false): { purchases: Purchase[]; stranded: Pod[] } {
    const { toRemove, options, mayWait, isShrink } = scenario;
    const pods = this.podsOn(toRemove).filter(({ nodeName }) => !isShrink || nodeName);
    this.removeNodes(toRemove);
    const purchases = options.map((option) => this.forecast.purchaseOptions.buy(option));
    // The machines of other scenarios may never arrive, so these pods cannot count on them.
    const simNodes =
      purchases.length > 0 ? [...this.readyNodes, ...simNodesOf(purchases)] : this.readyNodes;
    const leftOver = simulateEvictions(this.simulation, {
      nodes: nodesOf(scenario),
      pods,
      simNodes,
      others: this.draining,
      budgets: this.budgets,
      mayWait,
      giveUp,
    });
    if (isShrink || (giveUp && leftOver.length > 0)) return { purchases, stranded: leftOver };
    return { purchases, stranded: [...leftOver, ...this.spareWithoutRoom(scenario)] };
  }

  private removeNodes(toRemove: Candidate[]): void {
    for (const { simNode } of toRemove) {
      if (!simNode) continue;
      this.simulation.exclude(simNode);
      this.work += this.simulation.removeNode(simNode).length + 1;
    }
  }

  /** Optional room stops a removal that only saves money, and no replacement that has to be made. */
  private spareWithoutRoom({ mayWait }: Scenario): Pod[] {
    const { simulation, spare } = this;
    if (spare.size === 0) return [];
    const simNodes = simulation.nodes().sort((one, other) => compareText(one.name, other.name));
    const kept = [...spare.keys()].filter((pod) => !(mayWait && spare.get(pod)!.isOptional));
    return this.withRollback(() => placeAll(simulation, unplaced(simulation, kept), simNodes));
  }

  private commit(scenario: Scenario, purchases: Purchase[]): Purchase[] {
    this.draining.push(...nodesOf(scenario).map(asDraining));
    for (const { group } of scenario.toRemove) tally(this.sizes, group.key, -1);
    for (const { group } of purchases) tally(this.sizes, group.key, 1);
    this.purchases.push(...purchases);
    return purchases;
  }

  private whyStranded(pod: Pod, bought: SimulatedNode[]): Blocker {
    const demand = this.spare.get(pod);
    if (demand) {
      const reason = `it holds the ${demand.name} of ${demand.group?.key ?? 'the cluster'}`;
      return { code: 'Headroom', reason };
    }
    return whyNoNodeFits(this.simulation, pod, [...this.readyNodes, ...bought]);
  }

  private withRollback<T>(steps: () => T): T {
    const mark = this.simulation.checkpoint();
    const result = steps();
    this.simulation.rollback(mark);
    return result;
  }
}

function minimumIn(demand: Demand | undefined): number {
  return demand?.minMachines ?? 0;
}

function nodesOf({ toRemove }: Scenario): Node[] {
  return toRemove.flatMap(({ simNode }) => simNode?.node ?? []);
}

function simNodesOf(purchases: Purchase[]): SimulatedNode[] {
  return purchases.map(({ simNode }) => simNode);
}
