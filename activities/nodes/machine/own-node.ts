// A machine's Node: finding it, and putting its group's labels and taints on it.
import { isDenial } from '../../../adapters/kubernetes/refusals.js';
import type { Target } from '../../../adapters/kubernetes/store.js';
import { termsOf } from '../../../core/config/policy.js';
import { messageOf } from '../../../core/errors.js';
import { groupLabels } from '../../../core/fleet/node-template.js';
import { hasGivenUp } from '../../../core/inventory/claims.js';
import { withUnprovenMark } from '../../../core/inventory/unproven-mark.js';
import {
  withNodeTemplate,
  type MarkedNode,
  type NodeTemplate,
} from '../../../core/lifecycle/node-marks.js';
import { withoutEviction } from '../../../core/migration/adopted-node.js';
import { isAdopted } from '../../../core/migration/go-records.js';
import { Label } from '../../../core/api/names.js';
import { memoized, pick } from '../../../core/collections.js';
import { groupKeyOf, isUnproven, toMachine, type Machine } from '../../../core/fleet/machine.js';
import { isManaged } from '../../../core/fleet/group.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { startsHeld } from '../../../core/scale-up/launches.js';
import { toNode, type Node } from '../../../core/scheduling/node.js';
import { moduleFor } from '../../../providers/registry.js';
import type { Dependencies } from '../dependencies.js';
import { reportProblem } from './status.js';

/** Every new node of a burst looks at the whole fleet, and a cached record never changes. */
const machineOf = memoized(toMachine);

/** Undefined when the Node is gone, has not come, or is another machine's with the same name. */
export async function editNode(
  { nodes }: Dependencies,
  record: VpsieNode,
  edit: (node: MarkedNode) => MarkedNode = (node) => node,
): Promise<Node | undefined> {
  const target = nodeTarget(record);
  const edited = target && (await nodes.edit(target, edit));
  return edited && toNode(edited.after);
}

export const readNode = (
  dependencies: Dependencies,
  record: VpsieNode,
): Promise<Node | undefined> => editNode(dependencies, record);

export function nodeTarget({ status }: VpsieNode): Target | undefined {
  return status?.nodeName ? { name: status.nodeName, uid: status.nodeUID } : undefined;
}

/**
 * Brings the Node in line with its group. If the API server refuses, the record says why and the
 * result is undefined, as if there were no Node to use. A new NoExecute taint needs `mayEvict`.
 */
export async function applyNodeTemplate(
  dependencies: Dependencies,
  record: VpsieNode,
  group: NodeGroup | undefined,
  also: (node: MarkedNode) => MarkedNode = (node) => node,
  { mayEvict = false } = {},
): Promise<Node | undefined> {
  try {
    const template = nodeTemplateOf(dependencies, record, group);
    return await editNode(dependencies, record, (node) => {
      if (hasGivenUp(record, node.metadata)) return node;
      const templated = template ? withNodeTemplate(node, { ...template, mayEvict }) : node;
      return also(withUnprovenMark(templated, record));
    });
  } catch (error) {
    if (!isDenial(error)) throw error;
    const message = `The Node cannot be given its labels and taints: ${messageOf(error)}`;
    await reportProblem(dependencies, record, { code: 'KubernetesAPIError', message });
    return undefined;
  }
}

/** Undefined while the group is not ours to act on. */
export function nodeTemplateOf(
  { timings, policy, clock, cache }: Dependencies,
  record: VpsieNode,
  group: NodeGroup | undefined,
): NodeTemplate | undefined {
  const { metadata, spec, status } = record;
  const key = groupKeyOf(record);
  const terms = group && isManaged(group.metadata) ? termsOf(group, policy.current) : undefined;
  if (!terms || terms.idle) return undefined;
  const labels = {
    ...groupLabels({ key, spec: terms.spec }, { ...spec.grant, id: spec.instanceType }),
    [Label.vpsieNode]: metadata.name,
    ...moduleFor(spec).nodeLabels?.(terms.spec, spec),
  };
  const asked = (terms.spec.taints ?? []).map((taint) => pick(taint, ['key', 'value', 'effect']));
  const taints = isAdopted(record) ? withoutEviction(asked) : asked;
  const machines = (): Machine[] => cache.records.all().map(machineOf);
  const held = timings.holdTimeout > 0 && !status?.readyAt && startsHeld(spec.grant, machines);
  const holdUntil = held ? clock.now() + timings.holdTimeout : undefined;
  const { labelAliases } = terms.spec;
  return { labels, labelAliases, taints, holdUntil, isUnproven: isUnproven(record) };
}
