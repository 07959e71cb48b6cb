import type { Node } from '../scheduling/node.js';

type Member = Pick<Node, 'uid'>;

/** Which nodes a pool's drain has emptied, and when it last got anywhere. */
export class DrainProgress {
  private readonly emptied = new Set<Member['uid']>();
  /** Only these count as progress, or an autoscaler that adds nodes would keep a drain going for ever. */
  private readonly awaited: Set<Member['uid']>;

  constructor(
    nodes: Member[],
    private progressAt: number,
  ) {
    this.awaited = new Set(nodes.map(({ uid }) => uid));
  }

  occupied<T extends Member>(nodes: T[]): T[] {
    return nodes.filter(({ uid }) => !this.emptied.has(uid));
  }

  /** They may have been given pods since they were seen empty. */
  noteClosed(nodes: Member[]): void {
    for (const { uid } of nodes) this.emptied.delete(uid);
  }

  noteEmptied(nodes: Member[], now: number): void {
    for (const { uid } of nodes) {
      this.emptied.add(uid);
      if (this.awaited.delete(uid)) this.progressAt = now;
    }
  }

  /** These are getting on with something that ends by itself. False if none of them counts. */
  noteWork(nodes: Member[], now: number): boolean {
    const counts = nodes.some(({ uid }) => this.awaited.has(uid));
    if (counts) this.progressAt = now;
    return counts;
  }

  stalledFor(now: number): number {
    return now - this.progressAt;
  }
}
