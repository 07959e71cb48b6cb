// The packer knows nothing of zones. This assigns pods to zones, or to any other topology domain
// wider than a node, and gives each batch the list of options in its domain.
import { ensure, groupBy } from '../collections.js';
import { isPerNode, type Counter, type SpreadCounter } from '../scheduling/counters.js';
import type { SimulatedNode } from '../scheduling/simulated-node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Node } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';
import type { Simulation } from '../scheduling/simulation.js';
import {
  breaksAffinity,
  breaksAntiAffinity,
  breaksSpread,
  type Rules,
} from '../scheduling/topology.js';
import type { Option } from '../forecast/option.js';
import { byKind } from '../forecast/placement.js';
import {
  quickCheck,
  RESOURCE_FILTERS,
  NODE_AND_RESOURCE_FILTERS,
  SIZE_INDEPENDENT_FILTERS,
} from '../scheduling/quick-check.js';

/** Pods of one class that may go on the same options. */
export interface PodBatch {
  kind: PodClass;
  pods: Pod[];
  /** By option index, 1 where the pods may go. Batches with the same choice share the array. */
  allowed: Uint8Array;
}

/** The options that lie in one domain. */
interface Site {
  allowed: Uint8Array;
  options: Option[];
}

/** Pods that have rules about domains, and must be divided among the domains. */
interface Bid extends PodBatch {
  rules: Rules;
  /** For each domain where the pods fit, its cheapest node and the pods assigned to it. */
  shares: (PodBatch & { node: Node })[];
  sent: number;
}

/** Whether the option may be bought for such pods. Their size is not checked. */
export function admits({ blank, unhelpful, fallback }: Option, kind: PodClass): boolean {
  const waitsForSpot = (spot: SimulatedNode): boolean =>
    !quickCheck(kind, spot, NODE_AND_RESOURCE_FILTERS);
  if (fallback?.barredFrom.some(waitsForSpot)) return false;
  return !quickCheck(kind, blank, SIZE_INDEPENDENT_FILTERS) && !unhelpful.has(kind.id);
}

/** Leaves out pods that no domain suits, and those that must join others on a node. */
export function toPodBatches(simulation: Simulation, pods: Pod[], options: Option[]): PodBatch[] {
  const choices = new Choices(simulation, options);
  const lots: PodBatch[] = [];
  const bids: Bid[] = [];
  for (const [kind, all] of byKind(simulation, pods)) {
    if (simulation.topology.rulesOf(kind).affinity.some(isPerNode)) continue;
    const lot = { kind, pods: all, allowed: choices.allowedFor(kind) };
    const rules = wideRules(simulation.topology.rulesOf(kind));
    const counters = [
      ...rules.affinity,
      ...rules.antiAffinity,
      ...rules.spread.map((r) => r.counter),
    ];
    if (counters.length === 0) {
      lots.push(lot);
      continue;
    }
    const shares = choices.sitesOf(lot.allowed, counters).flatMap(({ allowed, options }) => {
      const node = options.find(({ blank }) => !quickCheck(kind, blank, RESOURCE_FILTERS))?.blank
        .node;
      return node ? { kind, pods: [], allowed, node } : [];
    });
    bids.push({ ...lot, rules, shares, sent: 0 });
  }
  shareOut(simulation, bids);
  return [
    ...lots,
    ...bids.flatMap(({ shares }) => shares.filter((share) => share.pods.length > 0)),
  ];
}

/**
 * Assigns each pod to the cheapest domain that its rules allow, as if each had one node of
 * unlimited size. A zone that is on sale counts as a domain even before it has a node.
 */
function shareOut({ topology }: Simulation, bids: Bid[]): void {
  const prospects = new Map<SpreadCounter, Set<Node>>();
  for (const { rules, shares } of bids) {
    for (const { counter } of rules.spread) {
      for (const { node } of shares) ensure(prospects, counter, () => new Set()).add(node);
    }
  }
  const countProspects = (change: number): void =>
    prospects.forEach((nodes, counter) => nodes.forEach((node) => counter.addNode(node, change)));
  const send = (bid: Bid): boolean => {
    const before = bid.sent;
    while (bid.sent < bid.pods.length) {
      const share = bid.shares.find(({ node }) => satisfies(bid.rules, node));
      if (!share) break;
      share.pods.push(bid.pods[bid.sent++]!);
      topology.addPods(bid.kind, share.node, 1);
    }
    return bid.sent > before;
  };
  countProspects(1);
  // One class's pods can make room for another's, so go round until no pod is assigned.
  let progressed = true;
  while (progressed) progressed = bids.filter(send).length > 0;
  for (const { kind, node, pods } of bids.flatMap(({ shares }) => shares)) {
    if (pods.length > 0) topology.addPods(kind, node, -pods.length);
  }
  countProspects(-1);
}

function satisfies(rules: Rules, node: Node): boolean {
  return (
    !breaksAntiAffinity(rules, node) && !breaksSpread(rules, node) && !breaksAffinity(rules, node)
  );
}

function wideRules({ affinity, mayGoFirst, antiAffinity, spread }: Rules): Rules {
  return {
    affinity: affinity.filter((counter) => !isPerNode(counter)),
    mayGoFirst,
    antiAffinity: antiAffinity.filter((counter) => !isPerNode(counter)),
    spread: spread.filter(({ counter }) => !isPerNode(counter)),
  };
}

/**
 * Thousands of pod classes have only a few different sets of allowed options, so these are cached.
 */
class Choices {
  private readonly byTraits = new Map<string, Uint8Array>();
  private readonly byContent = new Map<string, Uint8Array>();
  private readonly sites = new Map<Uint8Array, Map<string, Site[]>>();
  private readonly disappointed: Set<string>;
  /**
   * Whether a pod's size can rule out an option, because the pod waits for a spot machine it fits.
   */
  private readonly sizeMatters: boolean;
  private readonly daemons: [Pod, readonly Counter[]][];

  constructor(
    private readonly simulation: Simulation,
    private readonly options: Option[],
  ) {
    const { topology, kinds } = simulation;
    const daemons = new Set(options.flatMap((option) => option.daemons));
    this.daemons = [...daemons].map((daemon) => [daemon, topology.countersOf(kinds.of(daemon))]);
    this.disappointed = new Set(options.flatMap(({ unhelpful }) => [...unhelpful.keys()]));
    this.sizeMatters = options.some(({ fallback }) => fallback?.barredFrom.length);
  }

  allowedFor(kind: PodClass): Uint8Array {
    const id = (this.sizeMatters || this.disappointed.has(kind.id)) && kind.id;
    const { antiAffinity } = this.simulation.topology.rulesOf(kind);
    const shunned = this.daemons
      .filter(([, counters]) => counters.some((counter) => antiAffinity.includes(counter)))
      .map(([daemon]) => daemon);
    const traits = [
      SIZE_INDEPENDENT_FILTERS.map((filter) => (filter.cacheKey ? filter.cacheKey(kind) : kind.id)),
      id,
      shunned.map(({ key }) => key),
    ];
    return ensure(this.byTraits, JSON.stringify(traits), () =>
      this.select(
        (option) => admits(option, kind) && !shunned.some((pod) => option.daemons.includes(pod)),
      ),
    );
  }

  sitesOf(allowed: Uint8Array, counters: Counter[]): Site[] {
    const keys = [...new Set(counters.map(({ topologyKey }) => topologyKey))];
    const known = ensure(this.sites, allowed, () => new Map<string, Site[]>());
    return ensure(known, keys.join(), () => {
      const domains = groupBy(
        this.options.filter((_, index) => allowed[index]),
        ({ blank }) => JSON.stringify(keys.map((key) => blank.node.labels[key])),
      );
      return [...domains.values()].map((options) => {
        const members = new Set(options);
        return { options, allowed: this.select((option) => members.has(option)) };
      });
    });
  }

  private select(wanted: (option: Option) => boolean): Uint8Array {
    const allowed = new Uint8Array(this.options.map((option) => Number(wanted(option))));
    return ensure(this.byContent, allowed.join(''), () => allowed);
  }
}
