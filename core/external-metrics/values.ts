// Values that an autoscaler would misread. Each is served as an error, which holds the replicas.
import type { Quantity } from '../scheduling/objects.js';
import { parseQuantity } from '../scheduling/quantity.js';
import type { Query } from './query.js';

export interface HpaTarget {
  value?: Quantity;
  averageValue?: Quantity;
}

/** Kubernetes reads a value as thousandths, in 64 bits, and wraps around beyond this. */
const LARGEST_VALUE = 9.2e15;
/** The HPA controller counts replicas in 32 bits. Beyond that, most versions scale down. */
const MAX_REPLICAS = 2 ** 31 - 1;

/** Why the value must not be served, if it must not. */
export function faultOf(value: number, largest?: Query['largest']): string | undefined {
  const says = `The value is ${value}`;
  if (!Number.isFinite(value)) return says;
  // Exporters say -1 for "unknown", and an HPA reads that as the largest number there is.
  if (value < 0) return `${says}, and a metric to scale on cannot be negative`;
  if (value > LARGEST_VALUE) return `${says}, which is too large for Kubernetes`;
  if (largest && value > largest.value) {
    return `${says}, which at the target of the HPA ${largest.hpa} is more replicas than it can count`;
  }
  return undefined;
}

/** The largest value that an HPA with this target turns into a number of replicas. */
export function largestValueFor(target: HpaTarget, maxReplicas: number): number | undefined {
  const { averageValue, value } = target;
  const thousandths = parseQuantity(averageValue ?? value ?? '', 3);
  if (!thousandths) return undefined;
  // A target that is no average is multiplied by the pods that are ready.
  const pods = averageValue === undefined ? maxReplicas : 1;
  return ((thousandths / 1000) * MAX_REPLICAS) / pods;
}
