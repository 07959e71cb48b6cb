import { KEEP_OFF } from '../lifecycle/node-marks.js';
import type { Taint } from '../api/object.js';
import type { Node } from '../scheduling/node.js';
import { formatTaint } from '../scheduling/taints.js';
import type { Group } from './group.js';
import type { Machine } from './machine.js';

/**
 * The Node once a NoExecute taint has replaced its NoSchedule stand-in, if that is about to happen.
 * Pods that tolerate NoExecute alone would otherwise get a second machine meanwhile.
 */
export function withExpectedTaints(node: Node, machine: Machine, group: Group | undefined): Node {
  const asked = group?.spec.taints ?? [];
  const { unproven, grant, taintDrain } = machine;
  const isHeldUp = taintDrain !== undefined && taintDrain.state !== 'Evicting';
  if (unproven || grant?.adoptedUnder !== undefined || isHeldUp) return node;
  if (!asked.some(({ effect }) => effect === 'NoExecute')) return node;
  const names = new Set(asked.map(formatTaint));
  const expected = (taint: Taint): Taint => {
    const final: Taint = { ...taint, effect: 'NoExecute' };
    return !names.has(formatTaint(taint)) && names.has(formatTaint(final)) ? final : taint;
  };
  return { ...node, taints: node.taints.filter(({ key }) => key !== KEEP_OFF.key).map(expected) };
}
