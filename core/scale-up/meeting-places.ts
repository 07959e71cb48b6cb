// Pods with an affinity by zone must follow the pods that they select. While those have no node
// either, the zone that is chosen for the first must suit them all.
import { ensure, memoized } from '../collections.js';
import type { Option } from '../forecast/option.js';
import { isPerNode, type Counter } from '../scheduling/counters.js';
import type { PodClass } from '../scheduling/pod-class.js';
import { hasRoom } from '../scheduling/quick-check.js';
import type { Topology } from '../scheduling/topology.js';

interface MeetingPlaces {
  /** The classes to buy for in a later round, once the pods that they select have nodes. */
  waiting: Set<PodClass>;
  /** The only options to buy for a class that others must follow. */
  narrowed: Map<PodClass, Option[]>;
}

interface Affinity {
  counter: Counter;
  followers: PodClass[];
  selected: PodClass[];
}

/** @param allowed For each class to buy for, 1 at the index of each option that admits it. */
export function meetingPlaces(
  topology: Topology,
  allowed: Map<PodClass, Uint8Array>,
  options: Option[],
): MeetingPlaces {
  const affinities = unmetAffinities(topology, [...allowed.keys()]);
  const narrowed = new Map<PodClass, Option[]>();
  // Thousands of classes share a few lists of options, so each list is made and read only once.
  const lists = memoized<Uint8Array, Map<string, Option[]>>(() => new Map());
  const optionsOf = (podClass: PodClass): Option[] => {
    const admits = allowed.get(podClass)!;
    const takes = ({ emptyNode }: Option, at: number): boolean =>
      admits[at] === 1 && hasRoom(podClass, emptyNode);
    return (
      narrowed.get(podClass) ??
      ensure(lists(admits), podClass.needs.join(), () => options.filter(takes))
    );
  };
  const narrow = ({ counter, followers, selected }: Affinity): boolean => {
    const domainOf = ({ emptyNode }: Option): string | undefined =>
      emptyNode.node.labels[counter.topologyKey];
    const domains = [...new Set(followers.map(optionsOf))]
      .filter(({ length }) => length > 0)
      .map((list) => new Set(list.map(domainOf)));
    const common = new Set(
      [...(domains[0] ?? [])].filter((one) => domains.every((own) => own.has(one))),
    );
    const suitableIn = memoized((list: Option[]) =>
      list.filter((one) => common.has(domainOf(one))),
    );
    const narrowOne = (podClass: PodClass): boolean => {
      const suitable = suitableIn(optionsOf(podClass));
      if (suitable.length === 0 || suitable.length === optionsOf(podClass).length) return false;
      narrowed.set(podClass, suitable);
      return true;
    };
    return (
      selected.filter((one) => !spreadsOverDomains(topology, one)).filter(narrowOne).length > 0
    );
  };
  // A selected pod may itself follow others, so its narrower choice is passed on to them.
  let hasChanged = true;
  while (hasChanged) hasChanged = affinities.filter(narrow).length > 0;

  // The first pod of a set that selects itself may go anywhere, but only until another is bound.
  const leads = (podClass: PodClass): boolean =>
    podClass.shape.affinity.length === 0 && optionsOf(podClass).length > 0;
  const waiting = affinities.flatMap(({ followers, selected }) =>
    selected.some(leads) ? followers : [],
  );
  return { waiting: new Set(waiting), narrowed };
}

/** The affinities wider than a node that no placed pod satisfies yet. */
function unmetAffinities(topology: Topology, podClasses: PodClass[]): Affinity[] {
  const byCounter = new Map<Counter, Affinity>();
  for (const podClass of podClasses) {
    for (const counter of topology.rulesOf(podClass).affinity) {
      if (isPerNode(counter) || counter.counts.size > 0) continue;
      const entry = ensure(byCounter, counter, () => ({ counter, followers: [], selected: [] }));
      entry.followers.push(podClass);
    }
  }
  for (const podClass of podClasses) {
    for (const counter of topology.countersOf(podClass)) {
      byCounter.get(counter)?.selected.push(podClass);
    }
  }
  return [...byCounter.values()];
}

/** Such pods reach every domain by themselves, and would be stranded in fewer. */
function spreadsOverDomains(topology: Topology, podClass: PodClass): boolean {
  const { spread, antiAffinity } = topology.rulesOf(podClass);
  const own = antiAffinity.filter((counter) => counter.selects(podClass));
  return [...spread.map(({ counter }) => counter), ...own].some((one) => !isPerNode(one));
}
