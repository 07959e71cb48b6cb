import { compareText, sumOf, tally } from '../../collections.js';
import { sizeBounds, type Group } from '../../fleet/group.js';
import { countsTowardSize } from '../../fleet/machine.js';
import type { Host } from '../../scheduling/host.js';
import { isExpendable, isMovable, type Pod } from '../../scheduling/pod.js';
import type { Misfit, Simulation } from '../../scheduling/simulation.js';
import { offeringOf } from '../purchases/berths.js';
import { buyCheapest, type Purchase } from '../purchases/buy.js';
import { blockingCap, capsAfter, drawOn, type Cap, type Choice } from '../purchases/caps.js';
import { keepHeadroom, type Outlook } from '../purchases/outlook.js';
import { headroomGroupOf } from '../purchases/headroom.js';
import type { Option } from '../purchases/market.js';
import { placeAll, unplaced } from '../purchases/placement.js';
import { topUp } from '../purchases/top-up.js';
import { rankBy, type Candidate } from './candidates.js';
import { land, largestFirst, openHosts } from './landing.js';
import type { Blocker } from './verdicts.js';

/** Machines to take away, and the ones to buy first. */
export interface Move {
  victims: Candidate[];
  options: Option[];
}

/** A pass tries many moves, so each gets the greedy packing alone. */
const EFFORT = 0;
const BETWEEN_PODS: (Misfit | undefined)[] = ['PodAffinity', 'PodAntiAffinity', 'TopologySpread'];

/** Plays moves out in a simulation, each on top of those that were kept before it. */
export class Rehearsal {
  readonly simulation: Simulation;
  /** How many pods it has lifted off their nodes, by which searches bound their work. */
  work = 0;
  private readonly hosts: Host[];
  private readonly headroom: Pod[];
  private sizes = new Map<string, number>();
  private purchases: Purchase[] = [];

  constructor(readonly outlook: Outlook) {
    this.simulation = outlook.simulation;
    this.hosts = openHosts(outlook);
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
    const result = this.briefly(steps);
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
    const blocker = this.whyStranded(stranded[0]);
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
      const { purchases, left } = buyCheapest(this.outlook, order);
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

  private play(
    { victims, options }: Move,
    giveUp = false,
  ): { purchases: Purchase[]; stranded: Pod[] } {
    const pods = this.podsOn(victims);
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
    const homeless = land(this.simulation, pods, hosts, giveUp);
    if (giveUp && homeless.length > 0) return { purchases, stranded: homeless };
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

  private keep({ victims }: Move, purchases: Purchase[]): Purchase[] {
    for (const { group } of victims) tally(this.sizes, group.key, -1);
    for (const { group } of purchases) tally(this.sizes, group.key, 1);
    this.purchases.push(...purchases);
    return purchases;
  }

  private withChoices({ victims, options }: Move, choices: Choice[]): Move {
    const chosen = choices.flatMap(({ group, offering }) =>
      this.outlook.market.options.filter((one) => one.group === group && one.offering === offering),
    );
    return { victims, options: [...options, ...chosen] };
  }

  private whyStranded(pod: Pod): Blocker {
    const group = headroomGroupOf(pod);
    if (group) return { code: 'Headroom', reason: `it holds the headroom of ${group}` };
    return whyNowhere(this.simulation, pod, this.hosts);
  }

  private briefly<T>(steps: () => T): T {
    const mark = this.simulation.checkpoint();
    const result = steps();
    this.simulation.rollback(mark);
    return result;
  }
}

export function whyNowhere(simulation: Simulation, pod: Pod, hosts: Host[]): Blocker {
  const problem = simulation.volumeProblem(pod);
  if (problem) return { code: 'NoRoom', reason: `pod ${pod.key} cannot move: ${problem}` };
  const kind = simulation.kinds.of(pod);
  const isRuledOut = (host: Host): boolean =>
    host.shortage(kind) < 0 && BETWEEN_PODS.includes(simulation.whyNot(pod, host));
  return hosts.some(isRuledOut)
    ? {
        code: 'Affinity',
        reason: `affinity or spread rules keep pod ${pod.key} off the other nodes`,
      }
    : { code: 'NoRoom', reason: `pod ${pod.key} would find no other node` };
}

function hostsOf(purchases: Purchase[]): Host[] {
  return purchases.map(({ host }) => host);
}
