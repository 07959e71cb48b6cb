// From pods and raw metrics to one sum per metric, and the replicas that it is spread over.
import { sumOf } from '../collections.js';
import { faultOf } from '../external-metrics/values.js';
import { findCondition } from '../api/conditions.js';
import type { Condition, KubeObject } from '../api/object.js';
import type { Quantities, Quantity } from '../scheduling/objects.js';
import { parseQuantity } from '../scheduling/quantity.js';
import { fromTimestamp } from '../time.js';
import { Obstacle, type MetricRule, type Rules } from './watermark-rules.js';

export interface TargetPod extends KubeObject {
  status?: { phase?: string; startTime?: string; conditions?: Condition[] };
}

export interface PodUsage extends KubeObject {
  containers: { usage: Quantities }[];
}

export interface Sample {
  metric: MetricRule;
  /** In thousandths. */
  sum: number;
  ready: number;
}

/** The names of the target's own pods that count as serving. */
export function readyPods(
  rules: Rules,
  target: { name: string; currentReplicas: number },
  pods: TargetPod[],
  now: number,
): { names: string[]; count: number } {
  const live = pods.filter((pod) => !hasEnded(pod));
  const names = live.filter((pod) => isReady(pod, rules, now)).map((pod) => pod.metadata.name);
  const count = Math.min(names.length, target.currentReplicas);
  if (count === 0) throw new Obstacle('NoReadyPods', `No pod of ${target.name} is ready`);
  if (100 * count < rules.minReadyPercent * live.length) {
    const share = `minAvailableReplicaPercentage is ${rules.minReadyPercent}`;
    throw new Obstacle(
      'TooFewReadyPods',
      `${count} of ${live.length} pods are ready, and ${share}`,
    );
  }
  return { names, count };
}

export function externalSample(metric: MetricRule, values: Quantity[], ready: number): Sample {
  if (values.length === 0) throw new Error('the API has no value for it');
  return { metric, sum: total(values), ready };
}

/** A pod whose usage is not known yet is left out, not counted as idle. */
export function resourceSample(metric: MetricRule, usages: PodUsage[], ready: string[]): Sample {
  const names = new Set(ready);
  const measured = usages
    .filter(({ metadata }) => names.has(metadata.name))
    .map(({ containers }) => containers.map(({ usage }) => usage[metric.name]))
    .filter((amounts) => amounts.length > 0 && !amounts.includes(undefined));
  if (measured.length === 0) throw new Error('the API has no value for any ready pod');
  return { metric, sum: total(measured.flat()), ready: measured.length };
}

/** Each value is checked, since another provider may serve it, and a sum would hide a bad one. */
function total(values: (Quantity | undefined)[]): number {
  return sumOf(values, (value) => {
    const thousandths = parseQuantity(value ?? '', 3);
    if (thousandths === undefined) throw new Error('the API gave a value that is not a quantity');
    const fault = faultOf(thousandths / 1000);
    if (fault) throw new Error(fault);
    return thousandths;
  });
}

function hasEnded({ status }: TargetPod): boolean {
  return status?.phase === 'Failed' || status?.phase === 'Succeeded';
}

function isReady({ metadata, status }: TargetPod, rules: Rules, now: number): boolean {
  const ready = findCondition(status?.conditions, 'Ready');
  if (!ready || !status?.startTime || metadata.deletionTimestamp) return false;
  if (status.phase === 'Running') return ready.status === 'True';
  const age = Math.max(now - (fromTimestamp(ready.lastTransitionTime) ?? 0), 0);
  return status.phase === 'Pending' && age < rules.readinessDelay;
}
