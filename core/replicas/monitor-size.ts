// The size that a StateMonitor heads for: its rule's answer, slowed on the way down.
import type { StateMonitor, StateMonitorStatus } from '../api/state-monitor.js';
import { parseDuration, toTimestamp } from '../time.js';
import { ceilingOf, replicasFor, takeCensus, type CountedNode } from './proportional.js';

/** One for each node of the largest cluster that Kubernetes supports. More is a slip of the pen. */
export const MOST_REPLICAS = 5000;

export type Size = Pick<
  StateMonitorStatus,
  'nodeCount' | 'coreCount' | 'calculatedReplicas' | 'held' | 'desiredReplicas'
>;

export interface Sizing {
  size: Size;
  /** When the delay next lets a replica go. */
  shrinksAt?: number;
  /** The rule's answer, when that is too large to act on. The size then stays as it was. */
  excessive?: number;
}

type Sized = Pick<StateMonitor, 'spec' | 'status'>;

/** The desired size is the highest answer within the delay. The status is its only memory. */
export function sizeMonitor({ spec, status }: Sized, nodes: CountedNode[], now: number): Sizing {
  const census = takeCensus(spec, nodes, status?.nodeCount);
  const answer = replicasFor(spec, census);
  const excessive = answer > MOST_REPLICAS ? answer : undefined;
  const previous = status?.calculatedReplicas ?? 0;
  const calculatedReplicas = excessive ? previous : answer;

  const delay = parseDuration(spec.scaleDownDelay ?? '0') ?? 0;
  const endOf = ({ since }: { since: string }): number => Date.parse(since) + delay;
  const held = [...(status?.held ?? []), { replicas: previous, since: toTimestamp(now) }].filter(
    (hold) => hold.replicas > calculatedReplicas && endOf(hold) > now,
  );
  const highest = Math.max(calculatedReplicas, ...held.map(({ replicas }) => replicas));
  return {
    size: {
      nodeCount: census.nodes,
      coreCount: census.cores,
      calculatedReplicas,
      held: held.length > 0 ? held : undefined,
      desiredReplicas: Math.min(highest, ceilingOf(spec)),
    },
    shrinksAt: held[0] && endOf(held[0]),
    excessive,
  };
}
