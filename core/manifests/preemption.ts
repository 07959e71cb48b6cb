// A DaemonSet's pod has only one node to go to, so it preempts there or waits.
import { groupBy, sortBy } from '../collections.js';
import type { Node, Pod } from '../scheduling/cluster.js';
import { holdsResources, isMovable } from '../scheduling/pod.js';
import type { Resources } from '../scheduling/quantity.js';
import type { Notes } from './notes.js';

/** Returns `pods`, with those that must make way for the new `daemons` pending again. */
export function afterPreemption(pods: Pod[], daemons: Pod[], nodes: Node[], notes: Notes): Pod[] {
  if (daemons.length === 0) return pods;
  const residents = groupBy(pods.filter(holdsResources), ({ nodeName }) => nodeName);
  const arrivals = groupBy(daemons, ({ nodeName }) => nodeName);
  const preempted = new Set<Pod>();
  for (const { name, allocatable } of nodes) {
    const present = sortBy(residents.get(name) ?? [], [({ priority }) => priority]);
    let free = present.reduce((room, pod) => changed(room, pod, -1), allocatable);
    for (const daemon of sortBy(arrivals.get(name) ?? [], [({ priority }) => -priority])) {
      const title = `DaemonSet ${daemon.namespace}/${daemon.owner?.name}`;
      const candidates = present.filter((pod) => !preempted.has(pod));
      const outcome = makeRoom(daemon, changed(free, daemon, -1), candidates);
      if (!outcome) {
        notes.addAbout(title, 'Some nodes have no room for a pod, and no purchase helps, of');
        continue;
      }
      free = outcome.free;
      outcome.victims.forEach((pod) => preempted.add(pod));
      if (outcome.victims.length > 0) notes.addAbout(title, 'Pods are preempted to make room for');
    }
  }
  const pending = { nodeName: undefined, phase: 'Pending', ready: false };
  return pods.map((pod) =>
    preempted.has(pod) ? { ...pod, ...pending, unschedulableAt: pod.createdAt } : pod,
  );
}

/** `room` has the daemon's requests taken off already. */
function makeRoom(
  daemon: Pod,
  room: Resources,
  candidates: Pod[],
): { free: Resources; victims: Pod[] } | undefined {
  let free = room;
  const needed = Object.keys(needsOf(daemon));
  const lacking = (): string[] => needed.filter((name) => (free[name] ?? 0) < 0);
  const victims: Pod[] = [];
  for (const pod of candidates) {
    const short = lacking();
    if (short.length === 0 || pod.priority >= daemon.priority) break;
    if (!isMovable(pod) || !short.some((name) => needsOf(pod)[name])) continue;
    victims.push(pod);
    free = changed(free, pod, 1);
  }
  return lacking().length === 0 ? { free, victims } : undefined;
}

function needsOf({ shape }: Pod): Resources {
  return { ...shape.requests, pods: 1 };
}

function changed(room: Resources, pod: Pod, sign: number): Resources {
  const result = { ...room };
  for (const [name, amount] of Object.entries(needsOf(pod))) {
    result[name] = (result[name] ?? 0) + sign * amount;
  }
  return result;
}
