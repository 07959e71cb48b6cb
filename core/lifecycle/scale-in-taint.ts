// The taint that asks the scheduler to keep new pods off a node that is not needed.
import { Label } from '../api/names.js';
import type { Taint } from '../api/object.js';
import { SCALE_IN_TAINT } from '../scale-down/steering.js';
import type { MarkedNode } from './node-marks.js';

export function isScaleInTaint({ key }: Taint): boolean {
  return key === SCALE_IN_TAINT.key;
}

/** Undefined if there is nothing to change. A Node that we have since let go of is not tainted. */
export function withScaleInTaint(node: MarkedNode, isOn: boolean): MarkedNode | undefined {
  const { taints = [] } = node.spec;
  if (taints.some(isScaleInTaint) === isOn) return undefined;
  if (isOn && !node.metadata.labels?.[Label.vpsieNode]) return undefined;
  const wanted = isOn ? [...taints, SCALE_IN_TAINT] : taints.filter((one) => !isScaleInTaint(one));
  return { ...node, spec: { ...node.spec, taints: wanted } };
}
