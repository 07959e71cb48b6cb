// A StateMonitor's desired size: what its rule calculates, with scaleDownDelay applied.
import type { StateMonitor, StateMonitorStatus } from '../api/state-monitor.js';
import { parseDuration, toTimestamp } from '../time.js';
import { maxReplicasOf, replicasFor, countNodes, type CountedNode } from './proportional.js';

/** Kubernetes supports at most this many nodes, so a rule that asks for more is a mistake. */
export const MAX_REPLICAS = 5000;

type Size = Pick<
  StateMonitorStatus,
  'nodeCount' | 'coreCount' | 'calculatedReplicas' | 'held' | 'desiredReplicas'
>;

export interface Sizing {
  size: Size;
  /** When scaleDownDelay next allows fewer replicas. */
  shrinksAt?: number;
  /** The rule's answer, when that is too large to act on. The size then stays as it was. */
  excessive?: number;
}

type Sized = Pick<StateMonitor, 'spec' | 'status'>;

/** The desired size is the highest answer within the delay. Earlier answers are kept in the status. */
export function sizeMonitor({ spec, status }: Sized, nodes: CountedNode[], now: number): Sizing {
  const counts = countNodes(spec, nodes, status?.nodeCount);
  const answer = replicasFor(spec, counts);
  const excessive = answer > MAX_REPLICAS ? answer : undefined;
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
      nodeCount: counts.nodes,
      coreCount: counts.cores,
      calculatedReplicas,
      held: held.length > 0 ? held : undefined,
      desiredReplicas: Math.min(highest, maxReplicasOf(spec)),
    },
    shrinksAt: held[0] && endOf(held[0]),
    excessive,
  };
}
