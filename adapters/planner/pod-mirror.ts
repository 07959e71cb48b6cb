// Copying 30,000 pods to another thread takes longer than planning for them, and few of them change
// between two plans. So the thread keeps its copies, and is sent only the pods that it lacks.
import type { Pod } from '../../core/scheduling/pod.js';
import { ShapeInterner } from '../../core/scheduling/shape.js';

/** A list of pods, as its differences from the list before it. */
export interface PodChanges {
  /** For each pod, its place in the last list, or `FRESH` for the next of `fresh`. */
  places: Int32Array;
  fresh: Pod[];
}

const FRESH = -1;

/** A pod that has changed must be a new object, as those of the watches are. */
export class PodSender {
  private last = new Map<Pod, number>();

  changesTo(pods: Pod[]): PodChanges {
    const places = Int32Array.from(pods, (pod) => this.last.get(pod) ?? FRESH);
    this.last = new Map();
    pods.forEach((pod, place) => this.last.set(pod, place));
    return { places, fresh: pods.filter((_, place) => places[place] === FRESH) };
  }
}

export class PodReceiver {
  private last: Pod[] = [];
  private readonly shapes = new ShapeInterner();

  apply({ places, fresh }: PodChanges): Pod[] {
    for (const pod of fresh) {
      const shape = this.shapes.intern(pod.shape);
      // Replicas must share one labels object again, since planning caches by its identity.
      if (pod.labels === pod.shape.labels) pod.labels = shape.labels;
      pod.shape = shape;
    }
    let next = 0;
    this.last = Array.from(
      places,
      (place) => (place === FRESH ? fresh[next++] : this.last[place])!,
    );
    return [...this.last];
  }
}
