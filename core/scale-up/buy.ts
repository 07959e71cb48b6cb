import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import { blockingCap, capsAfter, type Cap } from '../forecast/caps.js';
import { cheapestMix } from './cheapest-mix.js';
import { toPodBatches } from './pod-batches.js';
import { costOf, tiersOf, type Option, type Purchase } from '../forecast/option.js';
import { bestSingle, fillInTurns, inseparable, type Queues } from './one-by-one.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import type { Work } from './packing/problem.js';
import { byKind, dependsOnOrder, placeAll, unplaced } from '../forecast/placement.js';
import { withinSpotShares } from '../forecast/spot.js';
import { ZoneBalance } from '../forecast/zones.js';
import { isPerNode } from '../scheduling/counters.js';

export interface Order {
  /** Pods that are not placed in the simulation. */
  pods: Pod[];
  /** Machines bought earlier in the same plan, to fill first. */
  earlier?: Purchase[];
  /** Defaults to the forecast's caps. After other purchases, pass what `capsAfter` leaves. */
  caps?: Cap[];
  /** Narrows what may be bought. Halted groups and offerings in back-off never are. */
  allows?: (option: Option) => boolean;
  /**
   * The steps that the search may take, at about 30,000 a millisecond. The default grows with the
   * pods.
   */
  effort?: number;
}

export interface Bought {
  purchases: Purchase[];
  /** The pods that nothing on sale takes within the caps. */
  left: Pod[];
  monthlyCost: number;
}

const MOST_ROUNDS = 8;

/**
 * Adds the cheapest mix of machines for the pods to the simulation, and places the pods on them.
 */
export function buyCheapest(outlook: ClusterForecast, order: Order): Bought {
  if (order.pods.length === 0) return { purchases: [], left: [], monthlyCost: 0 };
  const mark = outlook.simulation.checkpoint();
  return withinSpotShares(order.caps ?? outlook.caps, (caps) => {
    outlook.simulation.rollback(mark);
    return buyEitherWay(outlook, { ...order, caps });
  });
}

/**
 * Buys on the assumption that new nodes leave the minimum of each per-node spread as it is. If that
 * proves wrong, it also buys without the assumption, and keeps the better result.
 */
function buyEitherWay(outlook: ClusterForecast, order: Order): Bought {
  const mark = outlook.simulation.checkpoint();
  const hopeful = new Buyer(outlook, order, false);
  const bought = hopeful.buy();
  if (!hopeful.overreached) return bought;
  const attempt = (cautious: boolean): Bought => {
    outlook.simulation.rollback(mark);
    return new Buyer(outlook, order, cautious).buy();
  };
  const cautious = attempt(true);
  const gap =
    cautious.left.length - bought.left.length || cautious.monthlyCost - bought.monthlyCost;
  return gap <= 0 ? cautious : attempt(false);
}

/** Allows tens of milliseconds for a usual burst, and about a second at most. */
function effortFor(pods: number): number {
  return Math.min(10_000 * pods, 1.2e6 + 1000 * pods, 2.5e7);
}

/**
 * Drops pods whose volumes cannot be mounted. Of those that share a ReadWriteOncePod claim, it
 * keeps the first.
 */
function mountable(simulation: Simulation, pods: Pod[]): Pod[] {
  const taken = new Set<string>();
  return pods.filter((pod) => {
    if (pod.claims.length === 0) return true;
    const own = simulation.kinds.mounts.of(pod).filter(({ exclusive }) => exclusive);
    if (simulation.volumeProblem(pod) || own.some(({ claim }) => taken.has(claim))) return false;
    for (const { claim } of own) taken.add(claim);
    return true;
  });
}

class Buyer {
  /** A new node lowered the minimum of a spread constraint, so placed pods broke their maxSkew. */
  overreached = false;
  private purchases: Purchase[] = [];
  private readonly simulation: Simulation;
  private readonly work: Work;

  constructor(
    private readonly outlook: ClusterForecast,
    private readonly order: Order,
    private readonly cautious: boolean,
  ) {
    this.simulation = outlook.simulation;
    this.work = { left: order.effort ?? effortFor(order.pods.length) };
  }

  buy(): Bought {
    const { market } = this.outlook;
    const { allows = () => true } = this.order;
    const onSale = market.options.filter((option) => market.isOnSale(option) && allows(option));
    const tiers = tiersOf(onSale);
    // A spread may need zones from several tiers at once, so what is left gets them all.
    for (const tier of tiers.length > 1 ? [...tiers, onSale] : tiers) {
      this.buyOneByOne(tier, inseparable(this.simulation, this.queues()));
      for (let round = 0; round < MOST_ROUNDS; round++) {
        if (!this.buyMix(tier)) break;
      }
      this.buyOneByOne(tier, this.queues());
    }
    const { purchases } = this;
    const left = unplaced(this.simulation, this.order.pods);
    return { purchases, left, monthlyCost: costOf(purchases) };
  }

  /** Packs the unplaced pods and buys the result. Returns true if another round may place more. */
  private buyMix(tier: Option[]): boolean {
    const { simulation, work, cautious } = this;
    const pods = this.placeOnPurchases();
    const caps = this.caps();
    const options = tier.filter((option) => !blockingCap(caps, option));
    if (pods.length === 0 || options.length === 0) return false;
    const lots = toPodBatches(simulation, mountable(simulation, pods), options);
    const zones = this.zones();
    for (const machine of cheapestMix(simulation, { lots, options, caps, work, cautious })) {
      const host = this.launch(zones.pick(machine.option, options, machine.suits));
      for (const pod of machine.pods)
        if (simulation.fitsIgnoringOrder(pod, host)) simulation.place(pod, host);
    }
    const skewed = this.isSkewed(new Set(pods));
    this.overreached ||= skewed && !cautious;
    // Spread and affinity were only known to hold if every pod got its machine.
    const short = lots.some((lot) => unplaced(simulation, lot.pods).length > 0);
    if (skewed || short) this.placeAgain();
    this.dropEmpty();
    return skewed || unplaced(simulation, pods).length < pods.length;
  }

  private buyOneByOne(tier: Option[], wanted: Queues): void {
    const { simulation, work } = this;
    if (wanted.length === 0) return;
    const zones = this.zones();
    let caps = this.caps();
    for (let queues = wanted; queues.length > 0;) {
      const options = tier.filter((option) => !blockingCap(caps, option));
      const option = bestSingle(this.outlook, queues, { options, work, zones });
      if (!option) return;
      fillInTurns(simulation, queues, { option, host: this.launch(option) });
      caps = capsAfter(caps, [option]);
      queues = queues.flatMap(([kind, pods]): Queues => {
        const next = pods.findIndex((pod) => !simulation.hostOf(pod));
        return next < 0 ? [] : [[kind, pods.slice(next)]];
      });
    }
  }

  private launch(option: Option): SimulatedNode {
    const host = this.outlook.market.launch(option);
    this.purchases.push({ group: option.group, offering: option.offering, host });
    return host;
  }

  /**
   * Whether the new nodes put a placed pod past its maxSkew. For the pods of this round only
   * per-node spreads are checked, as their zones were assigned with the new nodes in mind.
   */
  private isSkewed(sharedOut: Set<Pod>): boolean {
    const { simulation } = this;
    return this.order.pods.some((pod) => {
      const host = pod.shape.spread.length > 0 && simulation.hostOf(pod);
      if (!host) return false;
      return simulation.topology
        .rulesOf(simulation.kinds.of(pod))
        .spread.some(
          ({ counter, maxSkew, minDomains }) =>
            (isPerNode(counter) || !sharedOut.has(pod)) &&
            counter.at(host.node) - counter.minimum(minDomains) > maxSkew,
        );
    });
  }

  private placeAgain(): void {
    for (const pod of this.order.pods) if (dependsOnOrder(pod)) this.simulation.unplace(pod);
    this.placeOnPurchases();
  }

  private placeOnPurchases(): Pod[] {
    const hosts = [...(this.order.earlier ?? []), ...this.purchases].map(({ host }) => host);
    return placeAll(this.simulation, unplaced(this.simulation, this.order.pods), hosts);
  }

  private dropEmpty(): void {
    const isEmpty = ({ host }: Purchase): boolean => [...host.pods].every(({ daemon }) => daemon);
    const empty = new Set(this.purchases.filter(isEmpty));
    for (const { host } of empty) this.simulation.removeNode(host);
    this.purchases = this.purchases.filter((purchase) => !empty.has(purchase));
  }

  private queues(): Queues {
    return byKind(this.simulation, this.placeOnPurchases());
  }

  private zones(): ZoneBalance {
    const planned = [...(this.order.earlier ?? []), ...this.purchases];
    return new ZoneBalance(this.outlook.world.fleet.machines, planned);
  }

  private caps(): Cap[] {
    return capsAfter(this.order.caps ?? this.outlook.caps, this.purchases);
  }
}
