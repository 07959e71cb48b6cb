import { blockingCap, capsAfter, type Cap } from '../forecast/caps.js';
import type { ClusterForecast } from '../forecast/cluster-forecast.js';
import { costOf, tiersOf, type Option, type Purchase } from '../forecast/option.js';
import { byPodClass, dependsOnOrder, placeAll, unplaced } from '../forecast/placement.js';
import { withinSpotShares } from '../forecast/spot.js';
import { ZoneBalance } from '../forecast/zones.js';
import { isPerNode } from '../scheduling/counters.js';
import type { Pod } from '../scheduling/pod.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { cheapestMix } from './cheapest-mix.js';
import { isPackedJoined, joinSharers, withinNetworkDevices } from './claim-sharers.js';
import { bestSingle, fillInTurns, setsThatShareNodes, type Queues } from './one-by-one.js';
import type { Work } from './packing/problem.js';
import { toPodBatches } from './pod-batches.js';

export interface BuyRequest {
  /** Pods that are not placed in the simulation. */
  pods: Pod[];
  /** Machines bought earlier in the same plan, to fill first. */
  earlier?: Purchase[];
  /** Defaults to the forecast's caps. After other purchases, pass what `capsAfter` leaves. */
  caps?: Cap[];
  /** Narrows what may be bought. Halted groups and offerings in back-off never are. */
  allows?: (option: Option) => boolean;
  /** The steps that the search may take, at about 30,000 a millisecond. */
  effort?: number;
}

interface Bought {
  purchases: Purchase[];
  /** The pods that nothing on sale takes within the caps. */
  left: Pod[];
  monthlyCost: number;
}

const MAX_ROUNDS = 8;

/** Adds the cheapest mix of machines to the simulation, and places the pods on them. */
export function buyCheapest(forecast: ClusterForecast, request: BuyRequest): Bought {
  if (request.pods.length === 0) return { purchases: [], left: [], monthlyCost: 0 };
  const mark = forecast.simulation.checkpoint();
  return withinSpotShares(request.caps ?? forecast.caps, (caps) => {
    forecast.simulation.rollback(mark);
    return buyKeepingSpread(forecast, { ...request, caps });
  });
}

/**
 * Buys on the assumption that new nodes leave the minimum of each per-node spread as it is. If that
 * proves wrong, it also buys without the assumption, and keeps the better result.
 */
function buyKeepingSpread(forecast: ClusterForecast, request: BuyRequest): Bought {
  const mark = forecast.simulation.checkpoint();
  const optimistic = new Buyer(forecast, request, false);
  const bought = optimistic.buy();
  if (!optimistic.brokeSpread) return bought;
  const attempt = (cautious: boolean): Bought => {
    forecast.simulation.rollback(mark);
    return new Buyer(forecast, request, cautious).buy();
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

/** Drops pods whose volumes cannot be mounted. A ReadWriteOncePod claim goes to the first. */
function mountable(simulation: Simulation, pods: Pod[]): Pod[] {
  const taken = new Set<string>();
  return pods.filter((pod) => {
    if (pod.claims.length === 0) return true;
    const own = simulation.podClasses.mounts.of(pod).filter(({ exclusive }) => exclusive);
    if (simulation.volumeProblem(pod) || own.some(({ claim }) => taken.has(claim))) return false;
    for (const { claim } of own) taken.add(claim);
    return true;
  });
}

class Buyer {
  /** A new node lowered the minimum of a spread constraint, so placed pods broke their maxSkew. */
  brokeSpread = false;
  private purchases: Purchase[] = [];
  /** The pods that an affinity by hostname ties to others. */
  private readonly companions = new Set<Pod>();
  private readonly simulation: Simulation;
  private readonly work: Work;

  constructor(
    private readonly forecast: ClusterForecast,
    private readonly request: BuyRequest,
    private readonly cautious: boolean,
  ) {
    this.simulation = forecast.simulation;
    this.work = { left: request.effort ?? effortFor(request.pods.length) };
  }

  buy(): Bought {
    const onSale = this.forecast.purchaseOptions.onSale(this.request.allows ?? (() => true));
    const allowed = new Set<Option>();
    // A spread may need zones from several tiers at once, so each tier adds to those before it.
    for (const added of tiersOf(onSale)) {
      for (const option of added) allowed.add(option);
      const tier = onSale.filter((option) => allowed.has(option));
      this.buyForCompanions(tier);
      for (let round = 0; round < MAX_ROUNDS; round++) {
        if (!this.buyMix(tier)) break;
      }
      // A later tier may have a machine for all the pods that share a claim.
      const isLast = allowed.size === onSale.length;
      const isDue = ([podClass]: Queues[number]): boolean =>
        isLast || !isPackedJoined(this.simulation, podClass);
      this.buyOneByOne(tier, this.queues().filter(isDue));
    }
    const { purchases } = this;
    const left = unplaced(this.simulation, this.request.pods);
    return { purchases, left, monthlyCost: costOf(purchases) };
  }

  /** Packs the unplaced pods and buys the result. Returns true if another round may place more. */
  private buyMix(tier: Option[]): boolean {
    const { simulation, work, cautious } = this;
    const pods = this.placeOnPurchases();
    const caps = this.caps();
    const options = tier.filter((option) => !blockingCap(caps, option));
    if (pods.length === 0 || options.length === 0) return false;
    const servable = withinNetworkDevices(this.forecast, mountable(simulation, pods), options);
    const batches = joinSharers(simulation, toPodBatches(simulation, servable, options));
    const zones = this.zones();
    for (const machine of cheapestMix(simulation, { batches, options, caps, work, cautious })) {
      const simNode = this.launch(zones.pick(machine.option, options, machine.suits));
      for (const pod of machine.pods)
        if (simulation.fitsIgnoringOrder(pod, simNode)) simulation.place(pod, simNode);
    }
    const skewed = this.isSkewed(new Set(pods));
    this.brokeSpread ||= skewed;
    // Spread and affinity were only known to hold if every pod got its machine.
    const short = batches.some((batch) => unplaced(simulation, batch.pods).length > 0);
    if (skewed || short) {
      for (const pod of this.request.pods) {
        const podClass = simulation.podClasses.of(pod);
        // Placed again one by one, a set that shares a node could start where the rest do not fit.
        const staysPut = this.companions.has(pod) && podClass.shape.spread.length === 0;
        if (dependsOnOrder(podClass) && !staysPut) simulation.unplace(pod);
      }
      this.placeOnPurchases();
    }
    this.dropEmpty();
    return skewed || unplaced(simulation, pods).length < pods.length;
  }

  /** A set goes on a machine that was bought for others only if all of it fits, or the rest would be stranded. */
  private buyForCompanions(tier: Option[]): void {
    const { simulation, request } = this;
    const waiting = byPodClass(simulation, unplaced(simulation, request.pods));
    for (const queues of setsThatShareNodes(simulation, waiting)) {
      const pods = queues.flatMap(([, alike]) => alike);
      for (const pod of pods) this.companions.add(pod);
      const mark = simulation.checkpoint();
      const takesAll = (simNode: SimulatedNode): boolean => {
        if (placeAll(simulation, pods, [simNode]).length === 0) return true;
        simulation.rollback(mark);
        return false;
      };
      if (!this.planned().some(({ simNode }) => takesAll(simNode))) this.buyOneByOne(tier, queues);
    }
  }

  private buyOneByOne(tier: Option[], wanted: Queues): void {
    const { simulation, work } = this;
    if (wanted.length === 0) return;
    const zones = this.zones();
    let caps = this.caps();
    for (let queues = wanted; queues.length > 0;) {
      const options = tier.filter((option) => !blockingCap(caps, option));
      const option = bestSingle(this.forecast, queues, { options, work, zones });
      if (!option) return;
      fillInTurns(simulation, queues, option, this.launch(option));
      caps = capsAfter(caps, [option]);
      queues = queues.flatMap(([podClass, pods]): Queues => {
        const next = pods.findIndex((pod) => !simulation.nodeOf(pod));
        return next < 0 ? [] : [[podClass, pods.slice(next)]];
      });
    }
  }

  private launch(option: Option): SimulatedNode {
    const purchase = this.forecast.purchaseOptions.buy(option);
    this.purchases.push(purchase);
    return purchase.simNode;
  }

  /**
   * Whether the new nodes put a placed pod past its maxSkew. For the pods of this round only
   * per-node spreads are checked, as their zones were assigned with the new nodes in mind.
   */
  private isSkewed(thisRound: Set<Pod>): boolean {
    const { simulation } = this;
    return this.request.pods.some((pod) => {
      const podClass = simulation.podClasses.of(pod);
      const simNode = podClass.shape.spread.length > 0 && simulation.nodeOf(pod);
      if (!simNode) return false;
      const { spread } = simulation.topology.rulesOf(podClass);
      return spread.some(
        ({ counter, maxSkew, minDomains }) =>
          (isPerNode(counter) || !thisRound.has(pod)) &&
          counter.at(simNode.node) - counter.minimum(minDomains) > maxSkew,
      );
    });
  }

  private placeOnPurchases(): Pod[] {
    const simNodes = this.planned().map(({ simNode }) => simNode);
    return placeAll(this.simulation, unplaced(this.simulation, this.request.pods), simNodes);
  }

  private dropEmpty(): void {
    const isEmpty = ({ simNode }: Purchase): boolean =>
      [...simNode.pods].every(({ daemon }) => daemon);
    const empty = new Set(this.purchases.filter(isEmpty));
    for (const { simNode } of empty) this.simulation.removeNode(simNode);
    this.purchases = this.purchases.filter((purchase) => !empty.has(purchase));
  }

  private queues(): Queues {
    return byPodClass(this.simulation, this.placeOnPurchases());
  }

  private planned(): Purchase[] {
    return [...(this.request.earlier ?? []), ...this.purchases];
  }

  private zones(): ZoneBalance {
    return new ZoneBalance(this.forecast.world.fleet.machines, this.planned());
  }

  private caps(): Cap[] {
    return capsAfter(this.request.caps ?? this.forecast.caps, this.purchases);
  }
}
