// What a reader must know in order to trust the figures.
import type { World } from '../forecast/cluster-forecast.js';
import type { Notes } from '../manifests/notes.js';
import { isControlPlane } from '../scheduling/node.js';
import { isExpendable, isMovable, needsNode, type Pod } from '../scheduling/pod.js';
import type { PricedNode } from './nodes.js';
import type { Settled } from './settle.js';

interface Outcome {
  start: World;
  settled: Settled;
  /** The priced nodes that no group has. */
  unmanaged: PricedNode[];
  monthlyCost: { now: number; after: number };
  /** The monthly price of what was bought before anything was removed. */
  purchases: number;
}

const OTHER_CLOUD = /^(aws|azure):/;

export function noteCaveats(notes: Notes, outcome: Outcome): void {
  const { start, settled, unmanaged } = outcome;
  for (const { name, providerId = '' } of start.cluster.nodes) {
    if (!OTHER_CLOUD.test(providerId)) continue;
    notes.addAbout(
      name,
      'The autoscaler runs only on GKE and VPSie, so it cannot manage these nodes',
    );
  }
  noteRise(notes, outcome);
  if (settled.plan.brake) notes.add(`Nothing would be saved yet: ${settled.plan.brake}.`);
  if (!settled.isAtRest) {
    notes.add('The search was cut short to save time, so the autoscaler may save a little more.');
  }
  for (const { node } of unmanaged) {
    const nodes = isControlPlane(node) ? 'Control-plane nodes' : 'Nodes that no NodeGroup takes';
    notes.addAbout(node.name, `${nodes} stay, and are in both figures`);
  }
  notePods(notes, start, settled.world);
  noteMovesToSpot(notes, start, settled.world);
}

/** No Spot machine is bought for such a pod, but we do not choose where the scheduler puts it. */
function noteMovesToSpot(notes: Notes, start: World, end: World): void {
  const podsOn = ({ cluster, fleet }: World, isSpot: boolean): string[] => {
    const machines = fleet.machines.filter(({ grant }) => Boolean(grant?.spot) === isSpot);
    const names = new Set(machines.map(({ nodeName }) => nodeName));
    return cluster.pods.filter(({ nodeName }) => names.has(nodeName)).map(({ key }) => key);
  };
  const onDemand = new Set(podsOn(start, false));
  for (const key of podsOn(end, true).filter((one) => onDemand.has(one))) {
    notes.addAbout(key, 'Pods would move into free room on Spot nodes, as no taint keeps them off');
  }
}

function noteRise(notes: Notes, { start, monthlyCost, purchases }: Outcome): void {
  const isHigher = monthlyCost.after > monthlyCost.now;
  const lead = isHigher ? 'The cost rises because machines' : 'Machines';
  if (purchases > 0) {
    const hasPending = start.cluster.pods.some(needsNode);
    const cause = hasPending ? 'pods that are pending now' : "the NodeGroups' minNodes or headroom";
    notes.add(
      `${lead} for ${purchases.toFixed(2)} a month would first be bought for ${cause}. The cost after includes them.`,
    );
  } else if (isHigher) {
    notes.add(`${lead} that are not Ready, or that a NodeGroup rules out, would be replaced.`);
  }
}

function notePods(notes: Notes, { cluster }: World, end: World): void {
  const left = new Set(end.cluster.pods.map(({ key }) => key));
  const claims = new Set(cluster.claims.map(({ key }) => key));
  const volumes = new Set(cluster.volumes.map(({ name }) => name));
  for (const { key, volumeName } of cluster.claims) {
    if (volumeName && !volumes.has(volumeName)) claims.delete(key);
  }
  const lacksVolume = (pod: Pod): boolean =>
    pod.claims.some((name) => !claims.has(`${pod.namespace}/${name}`));
  for (const pod of cluster.pods.filter(isMovable)) {
    if (isExpendable(pod) && !left.has(pod.key)) {
      notes.addAbout(pod.key, 'Pods of so low a priority that they keep no node would lose theirs');
    }
    if (pod.nodeName && lacksVolume(pod)) {
      notes.addAbout(pod.key, 'Pods whose claims or volumes were not read keep their nodes');
    }
  }
  for (const { key } of end.cluster.pods.filter(needsNode)) {
    notes.addAbout(key, 'Pods that no machine on sale would run stay pending, and cost nothing');
  }
}
