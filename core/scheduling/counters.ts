// Running counts of pods by topology domain, so that no check has to walk the cluster.
import { Label } from '../api/names.js';
import { tally } from '../collections.js';
import type { Node } from './node.js';
import type { PodClass } from './pod-class.js';

/** Counts the pods that it selects, by the value of one node label. */
export class Counter {
  /** Domains with no such pod are left out. */
  readonly counts = new Map<string, number>();

  constructor(
    readonly topologyKey: string,
    readonly selects: (podClass: PodClass) => boolean,
  ) {}

  /** The count in the node's domain. */
  at(node: Node): number {
    const domain = node.labels[this.topologyKey];
    return domain === undefined ? 0 : (this.counts.get(domain) ?? 0);
  }

  add(node: Node, change: number): void {
    const domain = node.labels[this.topologyKey];
    if (domain !== undefined) tally(this.counts, domain, change);
  }
}

/** A spread constraint counts only eligible nodes, and needs the lowest count. */
export class SpreadCounter extends Counter {
  /** How many eligible nodes each domain has. */
  readonly domains = new Map<string, number>();
  /** How many domains have each count above zero. */
  private readonly histogram = new Map<number, number>();
  private lowest?: number;

  constructor(
    topologyKey: string,
    selects: (podClass: PodClass) => boolean,
    readonly isEligible: (node: Node) => boolean,
  ) {
    super(topologyKey, selects);
  }

  minimum(minDomains: number): number {
    if (this.domains.size < minDomains || this.counts.size < this.domains.size) return 0;
    return (this.lowest ??= Math.min(...this.histogram.keys()));
  }

  addNode(node: Node, change: number): void {
    const domain = node.labels[this.topologyKey];
    if (domain !== undefined && this.isEligible(node)) tally(this.domains, domain, change);
  }

  override add(node: Node, change: number): void {
    const domain = node.labels[this.topologyKey];
    if (domain === undefined || !this.isEligible(node)) return;
    const count = tally(this.counts, domain, change);
    if (count !== change) tally(this.histogram, count - change, -1);
    if (count !== 0) tally(this.histogram, count, 1);
    this.lowest = undefined;
  }
}

export function isPerNode({ topologyKey }: Counter): boolean {
  return topologyKey === Label.hostname;
}
