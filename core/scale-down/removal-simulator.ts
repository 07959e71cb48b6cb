import { compareText, sumOf, tally } from '../collections.js';
import { sizeBounds, type Group } from '../fleet/group.js';
import { countsTowardSize } from '../fleet/machine.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Node } from '../scheduling/node.js';
import { isExpendable, isMovable, type Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { offeringOf } from '../forecast/expected-nodes.js';
import { buyCheapest, type Purchase } from '../scale-up/buy.js';
import { blockingCap, capsAfter, drawOn, type Cap, type Choice } from '../forecast/caps.js';
import { keepHeadroom, type ClusterForecast } from '../forecast/cluster-forecast.js';
import { headroomGroupOf } from '../demand/headroom.js';
import type { Option } from '../forecast/market.js';
import { placeAll, unplaced } from '../forecast/placement.js';
import { topUp } from '../demand/top-up.js';
import { rankBy, type Candidate } from './candidates.js';
import { asDraining, leavingNodes, playEvictions, whyNowhere } from './evictions.js';
import { withDomainsOf, withoutHostname } from './evictions.js';
import { largestFirst, openHosts } from './landing.js';
import { PodBudgets } from './pod-budgets.js';
import type { Blocker } from './verdicts.js';

/** Machines to take away, and the ones to buy first. */
export interface Move {
  victims: Candidate[];
  options: Option[];
  /** A pod may stay Pending until its old node is gone, if its budget lets the drain finish. */
  mayWait?: boolean;
  /** The group must shrink, so neither headroom nor pods that have yet to run keep a node. */
  isShrink?: boolean;
}

/** A pass tries many moves, so each gets the greedy packing alone. */
const EFFORT = 0;

/** Plays moves out in a simulation, each on top of those that were kept before it. */
export class RemovalSimulator {
  readonly simulation: Simulation;
  /** How many pods it has lifted off their nodes, by which searches bound their work. */
  work = 0;
  private readonly hosts: SimulatedNode[];
  private readonly headroom: Pod[];
  private readonly budgets: PodBudgets;
  /** The nodes that are leaving, and those that the moves so far would drain. */
  private draining: Node[];
  private sizes = new Map<string, number>();
  private purchases: Purchase[] = [];

  constructor(readonly outlook: ClusterForecast) {
    this.simulation = outlook.simulation;
    this.hosts = openHosts(outlook);
    this.budgets = new PodBudgets(outlook.world.cluster.disruptionBudgets);
    this.draining = leavingNodes(outlook.world).map(asDraining);
    for (const machine of outlook.world.fleet.machines) {
      if (countsTowardSize(machine)) tally(this.sizes, machine.group, 1);
    }
    // Headroom that is short already is the purchase planner's to make up.
    this.headroom = this.briefly(() =>
      keepHeadroom(outlook, []).filter((pod) => this.simulation.hostOf(pod)),
    );
  }

  sizeOf({ key }: Group): number {
    return this.sizes.get(key) ?? 0;
  }

  /** Runs the steps, then takes back every move that they kept. */
  dryRun<T>(steps: () => T): T {
    const [sizes, purchases] = [new Map(this.sizes), [...this.purchases]];
    const draining = [...this.draining];
    const result = this.briefly(steps);
    this.draining = draining;
    [this.sizes, this.purchases] = [sizes, purchases];
    return result;
  }

  /** The pods, real or headroom, that the move would leave without a node. */
  strandedBy(move: Move): Pod[] {
    return this.briefly(() => this.play(move).stranded);
  }

  /** Keeps the move if every pod lands, and says why not otherwise. */
  attempt(move: Move): Purchase[] | Blocker {
    const mark = this.simulation.checkpoint();
    const { purchases, stranded } = this.play(move, true);
    if (!stranded[0]) return this.keep(move, purchases);
    const blocker = this.whyStranded(stranded[0], hostsOf(purchases));
    this.simulation.rollback(mark);
    return blocker;
  }

  /** Keeps the move whatever becomes of its pods. */
  force(move: Move): Purchase[] {
    return this.keep(move, this.play(move).purchases);
  }

  /** The pods that need room if the victims go: their own, and those expected on them. */
  podsOn(victims: Candidate[]): Pod[] {
    return victims
      .toSorted((first, second) => compareText(first.machine.key, second.machine.key))
      .flatMap(({ host }) => {
        const pods = [...(host?.pods ?? [])].filter((pod) => isMovable(pod) && !isExpendable(pod));
        return largestFirst(this.simulation, pods);
      });
  }

  /** The move, with the cheapest machines for these pods added. Undefined if some fit none. */
  buyFor(move: Move, pods: Pod[], allows: (option: Option) => boolean): Move | undefined {
    return this.briefly(() => {
      this.vacate(move.victims);
      const order = { pods, allows, effort: EFFORT, caps: this.capsFor(move) };
      // A spread still counts the victims' zones, so the new machines may have to be in them.
      const zones = nodesOf(move).map(withoutHostname);
      const { purchases, left } = withDomainsOf(this.simulation, zones, () =>
        buyCheapest(this.outlook, order),
      );
      return left.length > 0 ? undefined : this.withChoices(move, purchases);
    });
  }

  /** The move, with one more machine of the group's usual size. Undefined if none can be had. */
  addOne(move: Move, group: Group): Move | undefined {
    const outlook = { ...this.outlook, caps: this.capsFor(move) };
    const { purchases } = this.briefly(() =>
      topUp(outlook, [{ group: group.key, reason: '' }], []),
    );
    return purchases.length > 0 ? this.withChoices(move, purchases) : undefined;
  }

  /** A group that the move would take below its minimum. */
  shortGroup({ victims, options }: Move): Group | undefined {
    return victims.find(({ group }) => {
      const count = (all: { group: Group }[]): number =>
        all.filter((one) => one.group === group).length;
      const change = count(options) - count(victims);
      return change < 0 && this.sizeOf(group) + change < sizeBounds(group.spec).min;
    })?.group;
  }

  /** What is left to buy with. Victims count against every cap until they have gone, but a pin or a share. */
  capsFor({ victims, options }: Move): Cap[] {
    const caps = capsAfter(this.outlook.caps, this.purchases).map((cap) => {
      if (cap.measure === 'spot') {
        const gone = victims.map(({ group, machine }) => ({
          group,
          offering: offeringOf(machine, group),
        }));
        return { ...cap, left: cap.left + sumOf(gone, (choice) => drawOn(cap, choice)) };
      }
      const group = cap.pin && this.outlook.world.fleet.groups.find(({ key }) => key === cap.group);
      if (!group) return cap;
      const freed = victims.filter((victim) => victim.group === group).length;
      return { ...cap, left: sizeBounds(group.spec).max - this.sizeOf(group) + freed };
    });
    return capsAfter(caps, options);
  }

  /** Each purchase is checked with those before it made. On-demand ones make room for spot. */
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
    // Another move's machines may never come, so they are no place for these pods.
    const hosts = purchases.length > 0 ? [...this.hosts, ...hostsOf(purchases)] : this.hosts;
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
    return { purchases, stranded: [...homeless, ...this.lostHeadroom()] };
  }

  private vacate(victims: Candidate[]): void {
    for (const { host } of victims) {
      if (!host) continue;
      this.simulation.close(host);
      this.work += this.simulation.removeNode(host).length + 1;
    }
  }

  private lostHeadroom(): Pod[] {
    const { simulation, headroom } = this;
    if (headroom.length === 0) return [];
    const hosts = simulation.hosts().sort((first, second) => compareText(first.name, second.name));
    return this.briefly(() => placeAll(simulation, unplaced(simulation, headroom), hosts));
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
    const group = headroomGroupOf(pod);
    if (group) return { code: 'Headroom', reason: `it holds the headroom of ${group}` };
    return whyNowhere(this.simulation, pod, [...this.hosts, ...bought]);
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
