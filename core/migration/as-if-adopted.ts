// The world as it would be after an adoption, for `adopt`'s preview and for the dry run.
import { keyOf } from '../api/names.js';
import { groupLabels } from '../fleet/node-template.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { asMachine, type NewMachine } from '../groups/grants.js';
import type { Node } from '../scheduling/node.js';
import { withoutEviction } from './adopted-node.js';

/** `group` takes the place of the one with its key. */
export function asIfAdopted<W extends World>(
  world: W,
  group: W['fleet']['groups'][number],
  adoptions: NewMachine[],
): W {
  const { cluster, fleet, now } = world;
  const byNode = new Map(adoptions.map((adoption) => [adoption.spec.nodeName, adoption]));
  const machines: Machine[] = [];
  const nodes = cluster.nodes.map((node) => {
    const adoption = byNode.get(node.name);
    if (!adoption) return node;
    machines.push(toServing(adoption, group, node, now));
    return asMember(node, group, adoption);
  });
  const groups = fleet.groups.map((one) => (one.key === group.key ? group : one));
  return {
    ...world,
    cluster: { ...cluster, nodes },
    fleet: { ...fleet, groups, machines: [...fleet.machines, ...machines] },
  };
}

/** The Node with its group's labels and taints. */
export function asMember(node: Node, group: Group, { spec }: NewMachine): Node {
  const labels = groupLabels(group, { ...spec.grant, id: spec.instanceType });
  const taints = [...node.taints, ...withoutEviction(group.spec.taints ?? [])];
  return { ...node, labels: { ...node.labels, ...labels }, taints };
}

function toServing(adoption: NewMachine, group: Group, node: Node, now: number): Machine {
  const { instanceType: offering, grant } = adoption.spec;
  const granted = { key: keyOf(adoption), group: group.key, offering, grant: grant! };
  return {
    ...asMachine(granted, node.createdAt),
    state: 'serving',
    unrequested: false,
    nodeName: node.name,
    readyAt: now,
  };
}
