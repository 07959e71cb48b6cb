// Where evicted pods will land. Nothing can steer them, so a removal is judged by what
// kube-scheduler would do, not by the tightest packing that exists.
import { groupBy } from '../../collections.js';
import type { Host } from '../../scheduling/host.js';
import { CPU, MEMORY } from '../../scheduling/kind.js';
import { isMovable, type Pod } from '../../scheduling/pod.js';
import type { Simulation } from '../../scheduling/simulation.js';
import { MINUTE } from '../../time.js';
import { simulateWorkloads, type Outlook, type World } from '../purchases/outlook.js';
import { byKind, dependsOnOrder, placeAll, unplaced } from '../purchases/placement.js';

/** The order of eviction: large pods go while there is most room. */
export function largestFirst(simulation: Simulation, pods: Pod[]): Pod[] {
  return byKind(simulation, pods).flatMap(([, alike]) => alike);
}

/** Places the pods in order as the scheduler would. Returns those left without a node. */
export function land(simulation: Simulation, pods: Pod[], hosts: Host[]): Pod[] {
  let waiting = pods;
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length;
    for (const pod of waiting) {
      const host = emptiestFor(simulation, pod, hosts);
      if (host) simulation.place(pod, host);
    }
    waiting = unplaced(simulation, waiting).filter(dependsOnOrder);
  }
  return unplaced(simulation, pods);
}

/** The scheduler's two resource scores, least allocated and balanced, add up to this choice. */
function emptiestFor(simulation: Simulation, pod: Pod, hosts: Host[]): Host | undefined {
  const { needs } = simulation.kinds.of(pod);
  const [cpu, memory] = [needs[CPU]!, needs[MEMORY]!];
  let best: Host | undefined;
  let most = -Infinity;
  for (const host of hosts) {
    const cpuLeft = host.free[CPU]! - cpu;
    const memoryLeft = host.free[MEMORY]! - memory;
    if (host.closed || (cpuLeft < 0 && cpu > 0) || (memoryLeft < 0 && memory > 0)) continue;
    const { allocatable } = host.node;
    const left = Math.min(cpuLeft / (allocatable.cpu || 1), memoryLeft / (allocatable.memory || 1));
    if (left <= most || !simulation.fits(pod, host)) continue;
    best = host;
    most = left;
  }
  return best;
}

export function openHosts({ rooms }: Outlook): Host[] {
  return rooms.filter(({ host, unopened }) => !unopened && !host.closed).map(({ host }) => host);
}

/** The fleet with room reserved for pending pods and for the pods of every leaving machine. */
export function simulateLandings(world: World): Outlook {
  const outlook = simulateWorkloads(world);
  const { simulation, displaced } = outlook;
  const untried = world.cluster.pods.filter((pod) => isUntried(pod, world.now));
  if (displaced.length > 0) {
    const mark = simulation.checkpoint();
    const homeless = unplaced(simulation, displaced).length;
    if (landDisplaced(outlook).length > homeless) simulation.rollback(mark);
  }
  land(simulation, unplaced(simulation, untried), openHosts(outlook));
  return outlook;
}

/** Pods go to the replacements that were bought for them, so as to leave other room free. */
function landDisplaced(outlook: Outlook): Pod[] {
  const { simulation, displaced, rooms, world } = outlook;
  for (const pod of displaced) simulation.unplace(pod);
  const byNode = groupBy(displaced, ({ nodeName }) => nodeName);
  for (const { nodeName, retirement } of world.fleet.machines) {
    if (!retirement?.replacements) continue;
    const own = rooms.filter(({ machine }) =>
      retirement.replacements?.includes(machine?.key ?? ''),
    );
    const hosts = own.map(({ host }) => host);
    placeAll(simulation, byNode.get(nodeName) ?? [], hosts);
  }
  const rest = largestFirst(simulation, unplaced(simulation, displaced));
  const everywhere = rooms.map(({ host }) => host);
  return placeAll(simulation, land(simulation, rest, openHosts(outlook)), everywhere);
}

/** The scheduler is about to see it. One that stays untried has some other scheduler. */
function isUntried(pod: Pod, now: number): boolean {
  if (pod.nodeName || pod.unschedulableAt !== undefined || pod.gated) return false;
  return isMovable(pod) && now - pod.createdAt < MINUTE;
}
