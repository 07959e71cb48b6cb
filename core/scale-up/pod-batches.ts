// Turns rules about zones, and any other domain wider than a node, into plain lists of options.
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

/** Pods of one kind that may go on the same options. */
export interface PodBatch {
  kind: PodClass;
  pods: Pod[];
  /** By position among the options. Lots with the same choice share the array. */
  allowed: Uint8Array;
}

/** The options that lie in one domain. */
interface Site {
  allowed: Uint8Array;
  options: Option[];
}

interface Bid extends PodBatch {
  rules: Rules;
  /** For each site where it fits, the cheapest node, and the pods sent there. */
  shares: (PodBatch & { node: Node })[];
  sent: number;
}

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
 * Sends each pod to the cheapest site that its rules allow, as if one endless node stood in each.
 * A zone that is on sale counts as a domain before it has a node: that is what spreading is for.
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
  while (bids.filter(send).length > 0);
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

/** Thousands of kinds make only a few different choices, so each is worked out once. */
class Choices {
  private readonly byTraits = new Map<string, Uint8Array>();
  private readonly byContent = new Map<string, Uint8Array>();
  private readonly sites = new Map<Uint8Array, Map<string, Site[]>>();
  private readonly disappointed: Set<string>;
  /** Whether a kind's size, and not only its traits, can bar it from an option. */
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
