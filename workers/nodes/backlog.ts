import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import { isUnschedulable, isUntried, replicaKey } from '../../core/scheduling/untried.js';

interface Replicas {
  untried: number;
  refused: number;
}

/** Counts the pods that have no node by replica set, to tell when the scheduler has seen a whole burst. */
export class Backlog {
  private readonly sets = new Map<string, Replicas>();
  /** How many sets the scheduler has tried no pod of. */
  private unjudged = 0;

  constructor(pods: Pod[]) {
    for (const pod of pods) this.count(pod, 1);
  }

  /**
   * Updates the counts. True if this pod has just begun to need a machine, or was just marked
   * Unschedulable while other workloads still await their first scheduling attempt.
   */
  grows(before: Pod | undefined, after: Pod | undefined): boolean {
    const waited = before !== undefined && this.waits(before);
    if (before) this.count(before, -1);
    if (after) this.count(after, 1);
    if (!after || !this.waits(after)) return false;
    const isFirstResult = before !== undefined && isUntried(before) && needsNode(after);
    return !waited || (isFirstResult && this.unjudged > 0);
  }

  private waits(pod: Pod): boolean {
    return needsNode(pod) || (isUntried(pod) && Boolean(this.sets.get(replicaKey(pod))?.refused));
  }

  private count(pod: Pod, step: 1 | -1): void {
    if (!isUnschedulable(pod) && !isUntried(pod)) return;
    const key = replicaKey(pod);
    const set = this.sets.get(key) ?? { untried: 0, refused: 0 };
    const isUnjudged = (): number => Number(set.untried > 0 && set.refused === 0);
    this.unjudged -= isUnjudged();
    set[isUnschedulable(pod) ? 'refused' : 'untried'] += step;
    this.unjudged += isUnjudged();
    if (set.untried + set.refused > 0) this.sets.set(key, set);
    else this.sets.delete(key);
  }
}
