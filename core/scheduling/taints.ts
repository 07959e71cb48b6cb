import { TaintKey } from '../api/names.js';
import type { Taint } from '../api/object.js';
import type { Toleration } from './objects.js';

/** The taint that a cordoned node (`spec.unschedulable`) is treated as having. */
export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

const STARTUP_KEYS = new Set([
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/network-unavailable',
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cilium.io/agent-not-ready',
  'karpenter.sh/unregistered',
]);
const STARTUP_PREFIXES = [
  'startup-taint.cluster-autoscaler.kubernetes.io/',
  'ignore-taint.cluster-autoscaler.kubernetes.io/',
  'readiness.k8s.io/',
];

interface Tolerant {
  shape: { tolerations: Toleration[] };
}

export function tolerates({ shape }: Tolerant, taint: Taint): boolean {
  return shape.tolerations.some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (key ? key === taint.key : operator === 'Exists') &&
      (operator === 'Exists' ||
        ((!operator || operator === 'Equal') && (value ?? '') === (taint.value ?? ''))),
  );
}

/** The first taint that keeps the pod off. */
export function untolerated(pod: Tolerant, taints: Taint[]): Taint | undefined {
  return taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(pod, taint));
}

/** Whether the taint goes once the node has started. `declared` is the group's own list. */
export function isStartupTaint({ key }: Taint, declared: Taint[] = []): boolean {
  return (
    STARTUP_KEYS.has(key) ||
    STARTUP_PREFIXES.some((prefix) => key.startsWith(prefix)) ||
    declared.some((taint) => taint.key === key)
  );
}

export function isSoftTaint({ effect }: Taint): boolean {
  return effect === 'PreferNoSchedule';
}

export function isHoldTaint({ key }: Taint): boolean {
  return key === TaintKey.hold;
}

/** The toleration that lets a pod onto the one held node whose hold has this value. */
export function holdToleration(value: string): Toleration {
  return { key: TaintKey.hold, operator: 'Equal', value, effect: 'NoSchedule' };
}

/** Whether the toleration is for one node's hold. A DaemonSet's, which is for all holds, is not. */
export function isHoldToleration({ key, value }: Toleration): boolean {
  return key === TaintKey.hold && Boolean(value);
}

/** The value of the hold among these taints. A hold gets one once its node is usable. */
export function holdValueOf({ taints }: { taints: Taint[] }): string | undefined {
  return taints.find(isHoldTaint)?.value;
}

/** Whether the node has our hold, and one of the pods does not tolerate it. */
export function holdKeepsOff(pods: Tolerant[], { taints }: { taints: Taint[] }): boolean {
  const holds = taints.filter(isHoldTaint);
  return pods.some((pod) => untolerated(pod, holds));
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
