// The rules between pods: affinity, anti-affinity and spread.
import { ensure, tally } from '../collections.js';
import type { Namespace } from './cluster.js';
import { Counter, SpreadCounter } from './counters.js';
import type { Node } from './node.js';
import type { Labels } from './objects.js';
import type { PodClass } from './pod-class.js';
import { keysOf, matchesSelector } from './selectors.js';
import type { AffinityTerm, SpreadConstraint } from './shape.js';
import { selectsNode } from './simulated-node.js';
import { untolerated } from './taints.js';

interface SpreadRule {
  counter: SpreadCounter;
  maxSkew: number;
  minDomains: number;
  /** 1 if the pod matches its own selector. */
  self: number;
}

/** The counters that decide where a class of pods may go. */
export interface Rules {
  /** Each must be above zero in the node's domain. */
  affinity: Counter[];
  /** The pod matches its own affinity, so the first such pod may go anywhere. */
  mayGoFirst: boolean;
  /** Each must be zero in the node's domain. */
  antiAffinity: Counter[];
  spread: SpreadRule[];
}

interface Entry {
  placed: Map<Node, number>;
  /** The counters that count it. */
  counted: Counter[];
  /** Built on the first check, which most bound pods never need. */
  rules?: Rules;
}

export class Topology {
  private readonly entries = new Map<PodClass, Entry>();
  private readonly nodes = new Set<Node>();
  private readonly counters = new Map<string, Counter>();
  private readonly spreads = new Map<string, SpreadCounter>();
  /** For each anti-affinity term, where the pods that carry it are. */
  private readonly termOwners = new Map<string, { term: AffinityTerm; counter: Counter }>();
  private readonly namespaces: Map<string, Labels>;
  /** Most clusters have no rule between pods, so `placed` is kept only once a counter needs it. */
  private isTallying = false;

  constructor(
    namespaces: Namespace[],
    private readonly placedPods: () => [PodClass, Node][],
  ) {
    this.namespaces = new Map(namespaces.map(({ name, labels }) => [name, labels]));
  }

  addNode(node: Node, change: 1 | -1): void {
    if (change > 0) this.nodes.add(node);
    else this.nodes.delete(node);
    for (const counter of this.spreads.values()) counter.addNode(node, change);
  }

  addPods(podClass: PodClass, node: Node, change: number): void {
    if (!this.isTallying && podClass.shape.antiAffinity.length === 0) return;
    const { placed, counted } = this.entryOf(podClass);
    if (this.isTallying) tally(placed, node, change);
    for (const counter of counted) counter.add(node, change);
  }

  rulesOf(podClass: PodClass): Rules {
    return (this.entryOf(podClass).rules ??= this.compile(podClass));
  }

  countersOf(podClass: PodClass): readonly Counter[] {
    return this.entryOf(podClass).counted;
  }

  private entryOf(podClass: PodClass): Entry {
    return this.entries.get(podClass) ?? this.addEntry(podClass);
  }

  private addEntry(podClass: PodClass): Entry {
    const counted: Counter[] = [];
    for (const counters of [this.counters, this.spreads]) {
      for (const counter of counters.values()) if (counter.selects(podClass)) counted.push(counter);
    }
    const entry: Entry = { placed: new Map(), counted };
    this.entries.set(podClass, entry);
    for (const term of podClass.shape.antiAffinity) counted.push(this.ownersOf(term));
    return entry;
  }

  private ownersOf(term: AffinityTerm): Counter {
    return ensure(this.termOwners, JSON.stringify(term), () => {
      const counter = new Counter(term.topologyKey, () => false);
      for (const [podClass, { rules }] of this.entries) {
        if (rules && this.matches(term, podClass)) rules.antiAffinity.push(counter);
      }
      return { term, counter };
    }).counter;
  }

  private compile(podClass: PodClass): Rules {
    const { affinity, antiAffinity, spread } = podClass.shape;
    const avoided = antiAffinity.map((term) => this.counterOf(term.topologyKey, [term]));
    const owners = [...this.termOwners.values()].filter(({ term }) => this.matches(term, podClass));
    return {
      affinity: affinity.map(({ topologyKey }) => this.counterOf(topologyKey, affinity)),
      mayGoFirst: affinity.every((term) => this.matches(term, podClass)),
      antiAffinity: [...avoided, ...owners.map(({ counter }) => counter)],
      spread: spread.map((constraint) => ({
        counter: this.spreadCounterOf(constraint, podClass),
        maxSkew: constraint.maxSkew,
        minDomains: constraint.minDomains,
        self: Number(matchesSelector(constraint.selector, podClass.labels)),
      })),
    };
  }

  private counterOf(topologyKey: string, terms: AffinityTerm[]): Counter {
    const selects = (podClass: PodClass): boolean =>
      terms.every((term) => this.matches(term, podClass));
    return ensure(this.counters, JSON.stringify([topologyKey, terms]), () =>
      this.countPlacedPods(new Counter(topologyKey, selects)),
    );
  }

  private spreadCounterOf(constraint: SpreadConstraint, owner: PodClass): SpreadCounter {
    const { topologyKey, selector, honorsAffinity, honorsTaints } = constraint;
    const { shape } = owner;
    const keys = shape.spread.map((each) => each.topologyKey);
    const identity = JSON.stringify([
      [topologyKey, selector, shape.namespace, keys],
      honorsAffinity && [shape.nodeSelector, shape.nodeAffinity],
      honorsTaints && shape.tolerations,
    ]);
    return ensure(this.spreads, identity, () => {
      // In a spread constraint, unlike elsewhere, an empty selector counts no pod.
      const counts = keysOf(selector).length > 0;
      const selects = (podClass: PodClass): boolean =>
        counts &&
        !podClass.terminating &&
        podClass.shape.namespace === shape.namespace &&
        matchesSelector(selector, podClass.labels);
      const isEligible = (node: Node): boolean =>
        keys.every((key) => node.labels[key] !== undefined) &&
        (!honorsAffinity || selectsNode(shape, node)) &&
        (!honorsTaints || !untolerated(owner, node.taints));
      const counter = new SpreadCounter(topologyKey, selects, isEligible);
      for (const node of this.nodes) counter.addNode(node, 1);
      return this.countPlacedPods(counter);
    });
  }

  private countPlacedPods<C extends Counter>(counter: C): C {
    if (!this.isTallying) {
      for (const [podClass, node] of this.placedPods())
        tally(this.entryOf(podClass).placed, node, 1);
      this.isTallying = true;
    }
    for (const [podClass, { placed, counted }] of this.entries) {
      if (!counter.selects(podClass)) continue;
      counted.push(counter);
      for (const [node, count] of placed) counter.add(node, count);
    }
    return counter;
  }

  private matches(term: AffinityTerm, { shape: { namespace }, labels }: PodClass): boolean {
    if (!matchesSelector(term.selector, labels)) return false;
    if (term.namespaces.includes(namespace)) return true;
    const own = { 'kubernetes.io/metadata.name': namespace, ...this.namespaces.get(namespace) };
    return matchesSelector(term.namespaceSelector, own);
  }
}

export function breaksAntiAffinity({ antiAffinity }: Rules, node: Node): boolean {
  for (const counter of antiAffinity) if (counter.at(node) > 0) return true;
  return false;
}

export function breaksSpread({ spread }: Rules, node: Node): boolean {
  for (const { counter, maxSkew, minDomains, self } of spread) {
    if (node.labels[counter.topologyKey] === undefined) return true;
    if (counter.at(node) + self - counter.minimum(minDomains) > maxSkew) return true;
  }
  return false;
}

export function breaksAffinity(rules: Rules, node: Node): boolean {
  for (const counter of rules.affinity) {
    if (node.labels[counter.topologyKey] === undefined) return true;
    if (counter.at(node) === 0 && !goesFirst(rules)) return true;
  }
  return false;
}

/** Whether the pod has an affinity that only pods like itself meet, none of which is placed. It may then go anywhere. */
export function goesFirst({ mayGoFirst, affinity }: Rules): boolean {
  return mayGoFirst && affinity.length > 0 && affinity.every(({ counts }) => counts.size === 0);
}
