// The Node of an adopted machine already runs pods, which the adoption must not disturb.
import type { MarkedNode } from '../lifecycle/node-marks.js';
import { Annotation } from '../api/names.js';
import type { Taint } from '../api/object.js';

/** NoExecute would evict pods past their disruption budgets. NoSchedule keeps new ones off. */
export function withoutEviction(taints: Taint[]): Taint[] {
  const isDoubled = ({ key, effect }: Taint): boolean =>
    effect === 'NoExecute' && taints.some((one) => one.key === key && one.effect === 'NoSchedule');
  return taints
    .filter((taint) => !isDoubled(taint))
    .map((taint) => (taint.effect === 'NoExecute' ? { ...taint, effect: 'NoSchedule' } : taint));
}

/** Undoes a scale-down that the Go autoscaler began and never finished. A person's cordon stays. */
export function withoutAbandonedDrain(node: MarkedNode): MarkedNode {
  const { annotations = {} } = node.metadata;
  const abandoned = ['draining', 'complete'].includes(annotations[Annotation.drainStatus] ?? '');
  if (!abandoned || Annotation.applied in annotations) return node;
  const undone = { ...annotations, [Annotation.drainStatus]: 'failed' };
  return {
    ...node,
    metadata: { ...node.metadata, annotations: undone },
    spec: { ...node.spec, unschedulable: undefined },
  };
}
