import { PROVIDERS } from '../../providers/registry.js';
import { copyOf, groupBy, memoized, sortBy } from '../collections.js';
import { messageOf } from '../errors.js';
import type { Fleet } from '../fleet/fleet.js';
import { allowedOfferings, type Group } from '../fleet/group.js';
import type { Offering } from '../fleet/offering.js';
import type { Cluster, Node } from '../scheduling/cluster.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import { quickCheck, NODE_FILTERS } from '../scheduling/quick-check.js';
import { SimulatedNode } from '../scheduling/simulated-node.js';
import type { Simulation } from '../scheduling/simulation.js';
import { daemonPod } from '../scheduling/templates.js';
import { choiceKey, recentBackoffs, type Backoff } from './backoff.js';
import type { Option, Purchase } from './option.js';
import { Predictor, renamed } from './prediction.js';
import { Shortages } from './shortages.js';
import { withFallbacks } from './spot.js';
import { neededOptions, podsThatMayAsk } from './unusual-offerings.js';

export type Unhelpful = NonNullable<Group['status']['unhelpful']>[number];

const NONE: Option['unhelpful'] = new Map();

/** A simulation decides thousands of times with the same DaemonSets. */
const daemonPodsUnder = memoized((limitRanges: Cluster['limitRanges']) =>
  memoized((all: Cluster['daemonSets']) => all.map((each) => daemonPod(each, limitRanges))),
);

/** One pod of each DaemonSet. */
export function daemonPodsOf({ limitRanges, daemonSets }: Cluster): Pod[] {
  return daemonPodsUnder(limitRanges)(daemonSets);
}

/** Lists what each group could buy, as nodes that can be added to one simulation. */
export class PurchaseOptions {
  readonly predictor: Predictor;
  /** Why a group's offerings could not be read, by its key. */
  readonly faults = new Map<string, string>();
  private readonly considered = new Map<Group, Option[]>();
  private readonly daemons: Pod[];
  private readonly drainedPools: ((node: Node) => boolean)[];
  private listed?: Option[];
  private classesById?: Map<string, PodClass>;
  private serial = 0;

  constructor(
    private readonly simulation: Simulation,
    private readonly world: { cluster: Cluster; fleet: Fleet; now: number },
  ) {
    const { cluster } = world;
    this.predictor = new Predictor(cluster);
    this.drainedPools = PROVIDERS.flatMap((module) => module.inDrainedPool?.(cluster.nodes) ?? []);
    this.daemons = daemonPodsOf(cluster);
  }

  /** Every allowed offering, cheapest first, even of groups that may not buy now. */
  get all(): Option[] {
    return (this.listed ??= this.list());
  }

  /** The group's options, with the unusual ones that were tried for a pod and left out of `all`. */
  consideredBy(group: Group): Option[] {
    this.listed ??= this.list();
    return this.considered.get(group) ?? [];
  }

  /** Its group is not halted, and it is neither in back-off nor being drained. */
  isOnSale({ group, lastBackoff, isDrained }: Option): boolean {
    return !group.halted && !isDrained && (lastBackoff?.until ?? 0) <= this.world.now;
  }

  /** The options that are on sale and pass the test, cheapest first. */
  onSale(allows: (option: Option) => boolean): Option[] {
    return this.all.filter((option) => this.isOnSale(option) && allows(option));
  }

  /** Adds such a node to the simulation, with its DaemonSets' pods. */
  launch({ emptyNode, daemons }: Option): SimulatedNode {
    const node = renamed(emptyNode.node, `planned/${this.serial++}`);
    const simNode = this.simulation.addNode(node, emptyNode.attachLimits);
    simNode.isNew = true;
    for (const daemon of daemons) this.simulation.place(copyOf(daemon), simNode);
    return simNode;
  }

  /** Launches the option, and returns it as a purchase. */
  buy(option: Option): Purchase {
    return { group: option.group, offering: option.offering, simNode: this.launch(option) };
  }

  /** Keeps room for the DaemonSets that have yet to put a pod on the node. */
  expectDaemons(simNode: SimulatedNode): void {
    if (this.daemons.length === 0) return;
    const present = [...simNode.pods].filter((pod) => pod.daemon);
    for (const daemon of this.daemons) {
      const isIts = (pod: Pod): boolean =>
        pod.owner?.name === daemon.name && pod.namespace === daemon.namespace;
      if (present.some(isIts) || !this.simulation.fits(daemon, simNode)) continue;
      this.simulation.place(copyOf(daemon, { key: `${daemon.key}@${simNode.name}` }), simNode);
    }
  }

  private list(): Option[] {
    const { fleet, now } = this.world;
    const backoffs = recentBackoffs(fleet, now);
    const shortages = new Shortages(this.world, (id) => this.podClassOf(id));
    const options = fleet.groups.flatMap((group) => {
      try {
        const considered: Option[] = [];
        this.considered.set(group, considered);
        const own = neededOptions(
          allowedOfferings(group),
          (each) => {
            considered.push(this.toOption(group, each, backoffs));
            return considered.at(-1)!;
          },
          () => this.classesOf(podsThatMayAsk(group, this.world)),
        );
        return withFallbacks(group, shortages.mark(own), now);
      } catch (error) {
        this.faults.set(group.key, messageOf(error));
        return [];
      }
    });
    return sortBy(options, [
      ({ offering }) => offering.monthlyPrice,
      ({ offering }) => offering.cpu,
      (option) => option.emptyNode.name,
    ]);
  }

  private classesOf(pods: Pod[]): PodClass[] {
    return [...new Set(pods.map((pod) => this.simulation.podClasses.of(pod)))];
  }

  private podClassOf(id: string): PodClass | undefined {
    this.classesById ??= new Map(
      this.world.cluster.pods
        .map((pod) => this.simulation.podClasses.of(pod))
        .map((podClass) => [podClass.id, podClass]),
    );
    return this.classesById.get(id);
  }

  private toOption(group: Group, offering: Offering, backoffs: Map<string, Backoff>): Option {
    const { podClasses, devices } = this.simulation;
    const choice = { group, offering };
    const key = choiceKey(group.key, offering);
    const node = this.predictor.node(choice, key);
    const free = podClasses.toSlots(node.allocatable);
    const emptyNode = new SimulatedNode(node, free, this.predictor.attachLimits(choice), devices);
    emptyNode.isNew = true;
    const daemons: Pod[] = [];
    for (const daemon of this.daemons) {
      const podClass = podClasses.of(daemon);
      if (quickCheck(podClass, emptyNode, NODE_FILTERS) ?? emptyNode.whyNoDevices(podClass))
        continue;
      daemons.push(daemon);
      emptyNode.addUsage(podClass, [], 1);
      if (podClass.devices) devices.reserve(podClass.devices, node);
    }
    const unhelpful = unhelpfulFor(group, offering.id, this.world.now);
    const lastBackoff = backoffs.get(key);
    const isDrained = this.drainedPools.some((includes) => includes(node));
    return { group, offering, emptyNode, daemons, unhelpful, lastBackoff, isDrained };
  }
}

/** The entries of the group's `status.unhelpful` that have not expired. */
export function currentUnhelpful(group: Group | undefined, now: number): Unhelpful[] {
  return group?.status.unhelpful?.filter(({ until }) => Date.parse(until) > now) ?? [];
}

/**
 * The pod classes not to buy the size for, and until when. A class that two sizes did not help is
 * ruled out for all of the group's sizes.
 */
function unhelpfulFor(group: Group, size: string, now: number): Option['unhelpful'] {
  if (!group.status.unhelpful?.length) return NONE;
  return new Map(
    [...groupBy(currentUnhelpful(group, now), ({ shape }) => shape)]
      .filter(([, tried]) => tried.length > 1 || tried[0]?.offering === size)
      .map(([shape, tried]) => [shape, Math.min(...tried.map(({ until }) => Date.parse(until)))]),
  );
}
