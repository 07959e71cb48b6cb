import { isStillValid, validFromNow, type Validity } from '../validity.js';

/**
 * Terminating or resetting the autoscaler does not stop an activity that is still writing its
 * grants. The new run's first decision does, and waits for the writes that are under way.
 */
export class GrantGate {
  private latest: Validity | undefined;
  private readonly writes = new Set<Promise<unknown>>();

  async beginDecision(): Promise<Validity> {
    const validity = (this.latest = validFromNow());
    await Promise.allSettled(this.writes);
    return validity;
  }

  async write<T>(validity: Validity, write: () => Promise<T>): Promise<T | undefined> {
    const { runId, until } = this.latest ?? validity;
    const superseded = runId !== validity.runId && until > validity.until;
    if (superseded || !isStillValid(validity)) return undefined;
    const underWay = write();
    this.writes.add(underWay);
    return underWay.finally(() => this.writes.delete(underWay));
  }
}
