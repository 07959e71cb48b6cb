// The packer knows nothing of zones. This assigns pods to zones, or to any other topology domain
// wider than a node, and gives each batch the list of options in its domain.
import { ensure, groupBy, memoized } from '../collections.js';
import { sharedClaimsOf } from '../devices/claims.js';
import type { Option } from '../forecast/option.js';
import { byPodClass } from '../forecast/placement.js';
import { isPerNode, type Counter, type SpreadCounter } from '../scheduling/counters.js';
import type { Node } from '../scheduling/node.js';
import type { PodClass } from '../scheduling/pod-class.js';
import type { Pod } from '../scheduling/pod.js';
import {
  couldHost,
  hasRoom,
  quickCheck,
  SIZE_INDEPENDENT_FILTERS,
} from '../scheduling/quick-check.js';
import type { Simulation } from '../scheduling/simulation.js';
import {
  breaksAffinity,
  breaksAntiAffinity,
  breaksSpread,
  type Rules,
} from '../scheduling/topology.js';
import { meetingPlaces } from './meeting-places.js';

/** Pods of one class that may go on the same options. */
export interface PodBatch {
  podClass: PodClass;
  pods: Pod[];
  /** By option index, 1 where the pods may go. Batches with the same choice share the array. */
  allowed: Uint8Array;
}

/** The options that lie in one domain. */
interface Domain {
  allowed: Uint8Array;
  options: Option[];
}

/** Pods that have rules about domains, and must be divided among the domains. */
interface SpreadRequest extends PodBatch {
  rules: Rules;
  /** For each domain where the pods fit, its cheapest node and the pods assigned to it. */
  shares: (PodBatch & { node: Node })[];
  assigned: number;
}

/** Whether the option may be bought for such pods. Their size is not checked. */
export function admits(option: Option, podClass: PodClass): boolean {
  const { emptyNode, unhelpful, fallback, onlyFor } = option;
  if (onlyFor && !onlyFor.has(podClass.id)) return false;
  if (fallback?.awaitedSpot.some((spot) => couldHost(podClass, spot))) return false;
  if (emptyNode.whyNoDevices(podClass)) return false;
  return !quickCheck(podClass, emptyNode, SIZE_INDEPENDENT_FILTERS) && !unhelpful.has(podClass.id);
}

/** Leaves out pods that no domain suits, and those that must join others on a node or in a later round. */
export function toPodBatches(simulation: Simulation, pods: Pod[], options: Option[]): PodBatch[] {
  const choices = new AllowedOptions(simulation, options);
  const batches: PodBatch[] = [];
  const requests: SpreadRequest[] = [];
  const queues = byPodClass(simulation, pods);
  const allowed = new Map(queues.map(([podClass]) => [podClass, choices.allowedFor(podClass)]));
  const { waiting, narrowed } = meetingPlaces(simulation.topology, allowed, options);
  for (const [podClass, all] of queues) {
    const allRules = simulation.topology.rulesOf(podClass);
    if (allRules.affinity.some(isPerNode) || waiting.has(podClass)) continue;
    const only = narrowed.get(podClass);
    const batch = {
      podClass,
      pods: all,
      allowed: only ? choices.only(only) : allowed.get(podClass)!,
    };
    const antiAffinity = allRules.antiAffinity.filter((counter) => !isPerNode(counter));
    const spread = allRules.spread.filter(({ counter }) => !isPerNode(counter));
    const rules = { ...allRules, antiAffinity, spread };
    const counters = [...rules.affinity, ...antiAffinity, ...spread.map(({ counter }) => counter)];
    if (counters.length === 0) {
      batches.push(batch);
      continue;
    }
    const shares = choices.domainsOf(batch.allowed, counters).flatMap(({ allowed, options }) => {
      const node = options.find(({ emptyNode }) => hasRoom(podClass, emptyNode))?.emptyNode.node;
      return node ? { podClass, pods: [], allowed, node } : [];
    });
    requests.push({ ...batch, rules, shares, assigned: 0 });
  }
  assignDomains(simulation, requests);
  const assigned = requests.flatMap(({ shares }) => shares).filter(({ pods }) => pods.length > 0);
  return [...batches, ...assigned];
}

/**
 * Assigns each pod to the cheapest domain that its rules allow, as if each had one node of
 * unlimited size. A zone that is on sale counts as a domain even before it has a node.
 */
function assignDomains({ topology }: Simulation, requests: SpreadRequest[]): void {
  const futureNodes = new Map<SpreadCounter, Set<Node>>();
  for (const { rules, shares } of requests) {
    for (const { counter } of rules.spread) {
      for (const { node } of shares) ensure(futureNodes, counter, () => new Set()).add(node);
    }
  }
  const countFutureNodes = (change: number): void =>
    futureNodes.forEach((nodes, counter) => nodes.forEach((node) => counter.addNode(node, change)));
  const assign = (request: SpreadRequest): boolean => {
    const before = request.assigned;
    while (request.assigned < request.pods.length) {
      const share = request.shares.find(({ node }) => satisfies(request.rules, node));
      if (!share) break;
      share.pods.push(request.pods[request.assigned++]!);
      topology.addPods(request.podClass, share.node, 1);
    }
    return request.assigned > before;
  };
  countFutureNodes(1);
  // One class's pods can make room for another's, so go round until no pod is assigned.
  let progressed = true;
  while (progressed) progressed = requests.filter(assign).length > 0;
  for (const { podClass, node, pods } of requests.flatMap(({ shares }) => shares)) {
    if (pods.length > 0) topology.addPods(podClass, node, -pods.length);
  }
  countFutureNodes(-1);
}

function satisfies(rules: Rules, node: Node): boolean {
  return (
    !breaksAntiAffinity(rules, node) && !breaksSpread(rules, node) && !breaksAffinity(rules, node)
  );
}

/** Caches the allowed options, as thousands of pod classes share a few sets of them. */
class AllowedOptions {
  private readonly byTraits = new Map<string, Uint8Array>();
  private readonly byContent = new Map<string, Uint8Array>();
  private readonly domains = new Map<Uint8Array, Map<string, Domain[]>>();
  private readonly unhelpfulClasses: Set<string>;
  /** A pod's size can rule out an option only if pods wait for a spot size that they fit. */
  private readonly sizeMatters: boolean;
  private readonly daemons: [Pod, readonly Counter[]][];

  constructor(
    private readonly simulation: Simulation,
    private readonly options: Option[],
  ) {
    const { topology, podClasses } = simulation;
    const daemons = new Set(options.flatMap((option) => option.daemons));
    this.daemons = [...daemons].map((pod) => [pod, topology.countersOf(podClasses.of(pod))]);
    this.unhelpfulClasses = new Set(options.flatMap(({ unhelpful }) => [...unhelpful.keys()]));
    this.sizeMatters = options.some(({ fallback }) => fallback?.awaitedSpot.length);
  }

  allowedFor(podClass: PodClass): Uint8Array {
    const id = (this.sizeMatters || this.unhelpfulClasses.has(podClass.id)) && podClass.id;
    const { antiAffinity } = this.simulation.topology.rulesOf(podClass);
    const avoided = this.daemons
      .filter(([, counters]) => counters.some((counter) => antiAffinity.includes(counter)))
      .map(([daemon]) => daemon);
    const keys = SIZE_INDEPENDENT_FILTERS.map((filter) =>
      filter.cacheKey ? filter.cacheKey(podClass) : podClass.id,
    );
    const allocated = sharedClaimsOf(podClass.devices).filter((claim) =>
      this.simulation.devices.holdingOf(claim),
    );
    const devices = podClass.devices && [podClass.devices.id, podClass.devices.problem, allocated];
    const traits = JSON.stringify([keys, id, avoided.map(({ key }) => key), devices]);
    const isAllowed = (option: Option): boolean =>
      admits(option, podClass) && !avoided.some((pod) => option.daemons.includes(pod));
    return ensure(this.byTraits, traits, () => this.select(isAllowed));
  }

  domainsOf(allowed: Uint8Array, counters: Counter[]): Domain[] {
    const keys = [...new Set(counters.map(({ topologyKey }) => topologyKey))];
    const known = ensure(this.domains, allowed, () => new Map<string, Domain[]>());
    return ensure(known, keys.join(), () => {
      const byDomain = groupBy(
        this.options.filter((_, index) => allowed[index]),
        ({ emptyNode }) => JSON.stringify(keys.map((key) => emptyNode.node.labels[key])),
      );
      return [...byDomain.values()].map((options) => ({ options, allowed: this.only(options) }));
    });
  }

  readonly only = memoized((options: Option[]): Uint8Array => {
    const members = new Set(options);
    return this.select((option) => members.has(option));
  });

  private select(wanted: (option: Option) => boolean): Uint8Array {
    const allowed = new Uint8Array(this.options.map((option) => Number(wanted(option))));
    return ensure(this.byContent, allowed.join(''), () => allowed);
  }
}
