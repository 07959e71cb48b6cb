// Lets workloads' own scale-in empty the nodes that we want gone, so that no pod has to be evicted.
// A taint keeps new pods off the spare nodes, and deletion costs choose the pods that scale-in takes.
import { Label, TaintKey } from '../api/names.js';
import type { Taint } from '../api/object.js';
import { groupBy, minBy } from '../collections.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { World } from '../forecast/cluster-forecast.js';
import { nodeOf } from '../forecast/expected-nodes.js';
import { isSteeredAway, type Node } from '../scheduling/node.js';
import { fromTimestamp, HOUR } from '../time.js';
import { haltedRemovals } from './blockers.js';
import { costChanges, deletionCostOn, type CostChange, type Place } from './deletion-costs.js';
import { removalSettings } from './settings.js';
import type { Verdict } from './verdicts.js';

export const SCALE_IN_TAINT: Taint = { key: TaintKey.scaleIn, effect: 'PreferNoSchedule' };

/** What has to change on the nodes and the pods. */
export interface Steering {
  taints: { node: Node; isOn: boolean }[];
  costs: CostChange[];
  /** When a group comes to rest, and its pods are to lose their costs. */
  recheckAt: number;
}

const AT_REST_AFTER = 24 * HOUR;

export function planSteering({ cluster, fleet, now }: World, verdicts: Verdict[]): Steering {
  // The stop switch stops these writes too, so the marks stay as they are.
  const isStopped = fleet.groups.some(({ halted }) => halted?.code === 'Stopped');
  if (isStopped) return { taints: [], costs: [], recheckAt: Infinity };
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const spare = new Set(verdicts.filter(({ isSpare }) => isSpare).map(({ machine }) => machine));
  const members = groupBy(fleet.machines, ({ group }) => group);
  const places = new Map<string, Place>();
  for (const { name, labels } of cluster.nodes) places.set(name, { zone: labels[Label.zone] });
  const tainted = new Set<Node>();
  // A node that is leaving will soon be gone, so it and its pods keep the marks that they have.
  const leaving = new Set<string | undefined>();
  let recheckAt = Infinity;

  for (const group of fleet.groups.filter(mayShrink)) {
    const machines = members.get(group.key) ?? [];
    const restsAt = lastChangeOfLoad(group, machines) + AT_REST_AFTER;
    if (restsAt > now) recheckAt = Math.min(recheckAt, restsAt);
    for (const machine of machines) {
      const node = nodeOf(machine, nodes);
      if (!node || machine.unproven) continue;
      const isSpare = spare.has(machine.key) || machine.state === 'leaving';
      if (machine.state === 'leaving') leaving.add(node.name);
      if (isSpare) tainted.add(node);
      if (isSpare || restsAt > now) places.get(node.name)!.cost = deletionCostOn(machine, isSpare);
    }
  }
  const taints = cluster.nodes
    .filter((node) => !leaving.has(node.name) && isSteeredAway(node) !== tainted.has(node))
    .map((node) => ({ node, isOn: tainted.has(node) }));
  const costs = costChanges(cluster.pods, places).filter(({ pod }) => !leaving.has(pod.nodeName));
  return { taints, costs, recheckAt };
}

function mayShrink(group: Group): boolean {
  return !haltedRemovals(group) && removalSettings(group.spec).scaleDown;
}

/** One burst of purchases is no sign of a changing load. A removal or a later purchase is. */
function lastChangeOfLoad({ spec, status }: Group, machines: Machine[]): number {
  const firstAt = minBy(machines, ({ createdAt }) => createdAt)?.createdAt ?? Infinity;
  const burstEndsAt = firstAt + removalSettings(spec).loadStepMs;
  const purchases = machines
    .filter(({ createdAt, grant }) => createdAt > burstEndsAt && !grant?.replaces)
    .map(({ createdAt }) => createdAt);
  return Math.max(fromTimestamp(status.lastScaleDownTime) ?? -Infinity, ...purchases);
}
