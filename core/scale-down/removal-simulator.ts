import { sumBy } from 'es-toolkit';
import { compareText, tally } from '../collections.js';
import { sizeBounds, type Group } from '../fleet/group.js';
import { countsTowardSize } from '../fleet/machine.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Node } from '../scheduling/node.js';
import { isExpendable, isMovable, type Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { offeringOf } from '../forecast/expected-nodes.js';
import { buyCheapest } from '../scale-up/buy.js';
import { blockingCap, capsAfter, drawOn, type Cap, type Choice } from '../forecast/caps.js';
import { placeSpareDemand, type ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Option, Purchase } from '../forecast/option.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { rankBy, type Candidate } from './candidates.js';
import {
  asDraining,
  leavingNodes,
  playEvictions,
  whyNowhere,
  withDomainsOf,
  withoutHostname,
} from './evictions.js';
import { largestFirst, openHosts } from './landing.js';
import { PodBudgets } from './pod-budgets.js';
import type { Blocker } from './verdicts.js';
import type { Demand } from '../demand/demand.js';
import { defaultOption } from '../forecast/default-option.js';

/** A change to try in the simulation: machines to remove, and the options to buy first. */
export interface Move {
  victims: Candidate[];
  options: Option[];
  /** A pod may stay Pending until its old node is gone, if its budget lets the drain finish. */
  mayWait?: boolean;
  /** The group must shrink, so neither headroom nor pods that have yet to run keep a node. */
  isShrink?: boolean;
}

/** The machines to buy for a removal that can go ahead, or the reason why it cannot. */
export type Outcome = { purchases: Purchase[]; blocker?: undefined } | { blocker: Blocker };

/** A pass tries many scenarios, so each gets only the greedy packing. */
const EFFORT = 0;

/** Simulates removals, each on top of those that were committed before it. */
export class RemovalSimulator {
  readonly simulation: Simulation;
  /** How many pods it has taken off their nodes so far. Searches use this to limit their work. */
  work = 0;
  private readonly readyNodes: SimulatedNode[];
  /** The pods of spare demand that have room now, which no removal may take away. */
  private readonly spare = new Map<Pod, Demand>();
  /** By group key, the demand with the highest `minMachines`. */
  private readonly minimums = new Map<string, Demand>();
  private readonly budgets: PodBudgets;
  /** The nodes that are leaving, and those that the committed scenarios would drain. */
  private draining: Node[];
  private sizes = new Map<string, number>();
  private purchases: Purchase[] = [];

  constructor(readonly outlook: ClusterForecast) {
    this.simulation = outlook.simulation;
    this.readyNodes = openHosts(outlook);
    this.budgets = new PodBudgets(outlook.world.cluster.disruptionBudgets);
    this.draining = leavingNodes(outlook.world).map(asDraining);
    for (const machine of outlook.world.fleet.machines) {
      if (countsTowardSize(machine)) tally(this.sizes, machine.group, 1);
    }
    this.briefly(() => {
      const spareDemands = placeSpareDemand(outlook, []);
      for (const demand of spareDemands) {
        // Demand that is unmet already is for the purchase planner to make up.
        for (const pod of demand.pods) if (this.simulation.hostOf(pod)) this.spare.set(pod, demand);
      }
      for (const demand of [...outlook.demands, ...spareDemands]) {
        const { group, minMachines = 0 } = demand;
        if (!group) continue;
        const highest = this.minimums.get(group.key)?.minMachines ?? 0;
        if (minMachines > highest) this.minimums.set(group.key, demand);
      }
    });
  }

  private sizeOf({ key }: Group): number {
    return this.sizes.get(key) ?? 0;
  }

  /** Runs the steps, then undoes every scenario that they committed. */
  dryRun<T>(steps: () => T): T {
    const sizes = new Map(this.sizes);
    const purchases = [...this.purchases];
    const draining = [...this.draining];
    const result = this.briefly(steps);
    this.sizes = sizes;
    this.purchases = purchases;
    this.draining = draining;
    return result;
  }

  /** The pods, real or placeholder, that the scenario would leave without a node. */
  strandedBy(move: Move): Pod[] {
    return this.briefly(() => this.play(move).stranded);
  }

  /** Commits the scenario if every pod finds a node, and says why not otherwise. */
  attempt(move: Move): Outcome {
    const mark = this.simulation.checkpoint();
    const { purchases, stranded } = this.play(move, true);
    if (!stranded[0]) return { purchases: this.keep(move, purchases) };
    const blocker = this.whyStranded(stranded[0], hostsOf(purchases));
    this.simulation.rollback(mark);
    return { blocker };
  }

  /** Commits the scenario even if some pods find no node. */
  force(move: Move): Purchase[] {
    return this.keep(move, this.play(move).purchases);
  }

  /** The pods that need room if these machines go: their own, and those expected on them. */
  podsOn(victims: Candidate[]): Pod[] {
    return victims
      .toSorted((first, second) => compareText(first.machine.key, second.machine.key))
      .flatMap(({ host }) => {
        const pods = [...(host?.pods ?? [])].filter((pod) => isMovable(pod) && !isExpendable(pod));
        return largestFirst(this.simulation, pods);
      });
  }

  /** Adds the cheapest machines for these pods to the scenario. Undefined if some pod fits none. */
  buyFor(move: Move, pods: Pod[], allows: (option: Option) => boolean): Move | undefined {
    return this.briefly(() => {
      this.vacate(move.victims);
      const order = { pods, allows, effort: EFFORT, caps: this.capsFor(move) };
      // A spread still counts the zones of draining nodes, so the new machines may have to be
      // there.
      const zones = nodesOf(move).map(withoutHostname);
      const { purchases, left } = withDomainsOf(this.simulation, zones, () =>
        buyCheapest(this.outlook, order),
      );
      return left.length > 0 ? undefined : this.withChoices(move, purchases);
    });
  }

  /**
   * Adds one machine of the group's default size to the scenario. Undefined if none can be bought.
   */
  addOne(move: Move, group: Group): Move | undefined {
    const option = defaultOption(this.outlook, group, this.capsFor(move), []);
    return option && { ...move, options: [...move.options, option] };
  }

  /** The demand for a minimum size that the scenario would break, if there is one. */
  brokenMinimum({ victims, options }: Move): (Demand & { group: Group }) | undefined {
    for (const { group } of victims) {
      const count = (all: { group: Group }[]): number =>
        all.filter((one) => one.group === group).length;
      const change = count(options) - count(victims);
      const demand = this.minimums.get(group.key);
      if (!demand?.minMachines || change >= 0) continue;
      if (this.sizeOf(group) + change < demand.minMachines) return { ...demand, group };
    }
    return undefined;
  }

  /** Machines being removed still count against caps, except the replica pin and the spot share. */
  capsFor({ victims, options }: Move): Cap[] {
    const caps = capsAfter(this.outlook.caps, this.purchases).map((cap) => {
      if (cap.measure === 'spot') {
        const gone = victims.map(({ group, machine }) => ({
          group,
          offering: offeringOf(machine, group),
        }));
        return { ...cap, left: cap.left + sumBy(gone, (choice) => drawOn(cap, choice)) };
      }
      const group = cap.pin && this.outlook.world.fleet.groups.find(({ key }) => key === cap.group);
      if (!group) return cap;
      const freed = victims.filter((victim) => victim.group === group).length;
      return { ...cap, left: sizeBounds(group.spec).max - this.sizeOf(group) + freed };
    });
    return capsAfter(caps, options);
  }

  /**
   * Checks the purchases in turn, on-demand ones first, because they raise the allowance for spot.
   */
  isWithinCaps({ victims, options: all }: Move): boolean {
    const options = rankBy(all, ({ offering }) => [offering.spot ?? false]);
    return options.every(
      (option, at) =>
        !blockingCap(this.capsFor({ victims, options: options.slice(0, at) }), option),
    );
  }

  private play(move: Move, giveUp = false): { purchases: Purchase[]; stranded: Pod[] } {
    const { victims, options, mayWait, isShrink } = move;
    const pods = this.podsOn(victims).filter(({ nodeName }) => !isShrink || nodeName);
    this.vacate(victims);
    const purchases = options.map((option) => {
      return {
        group: option.group,
        offering: option.offering,
        host: this.outlook.market.launch(option),
      };
    });
    // The machines of other scenarios may never arrive, so these pods cannot count on them.
    const hosts = purchases.length > 0 ? [...this.readyNodes, ...hostsOf(purchases)] : this.readyNodes;
    const homeless = playEvictions(this.simulation, {
      nodes: nodesOf(move),
      pods,
      hosts,
      others: this.draining,
      budgets: this.budgets,
      mayWait,
      giveUp,
    });
    if (isShrink || (giveUp && homeless.length > 0)) return { purchases, stranded: homeless };
    return { purchases, stranded: [...homeless, ...this.spareWithoutRoom()] };
  }

  private vacate(victims: Candidate[]): void {
    for (const { host } of victims) {
      if (!host) continue;
      this.simulation.close(host);
      this.work += this.simulation.removeNode(host).length + 1;
    }
  }

  private spareWithoutRoom(): Pod[] {
    const { simulation, spare } = this;
    if (spare.size === 0) return [];
    const hosts = simulation.hosts().sort((first, second) => compareText(first.name, second.name));
    return this.briefly(() => placeAll(simulation, unplaced(simulation, [...spare.keys()]), hosts));
  }

  private keep(move: Move, purchases: Purchase[]): Purchase[] {
    this.draining.push(...nodesOf(move).map(asDraining));
    for (const { group } of move.victims) tally(this.sizes, group.key, -1);
    for (const { group } of purchases) tally(this.sizes, group.key, 1);
    this.purchases.push(...purchases);
    return purchases;
  }

  private withChoices(move: Move, choices: Choice[]): Move {
    const chosen = choices.flatMap(({ group, offering }) =>
      this.outlook.market.options.filter((one) => one.group === group && one.offering === offering),
    );
    return { ...move, options: [...move.options, ...chosen] };
  }

  private whyStranded(pod: Pod, bought: SimulatedNode[]): Blocker {
    const demand = this.spare.get(pod);
    if (demand) {
      const reason = `it holds the ${demand.name} of ${demand.group?.key ?? 'the cluster'}`;
      return { code: 'Headroom', reason };
    }
    return whyNowhere(this.simulation, pod, [...this.readyNodes, ...bought]);
  }

  private briefly<T>(steps: () => T): T {
    const mark = this.simulation.checkpoint();
    const result = steps();
    this.simulation.rollback(mark);
    return result;
  }
}

function nodesOf({ victims }: Move): Node[] {
  return victims.flatMap(({ host }) => host?.node ?? []);
}

function hostsOf(purchases: Purchase[]): SimulatedNode[] {
  return purchases.map(({ host }) => host);
}
