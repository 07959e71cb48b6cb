// The scheduler knows nothing of a booking, and would give its room away or spread its pods badly.
// So a request's nodes stay held until its pods come, and each of those then gets a toleration.
import { Annotation, API_GROUP, TaintKey } from '../api/names.js';
import { copyOf } from '../collections.js';
import type { Fleet } from '../fleet/fleet.js';
import { releaseHold, renewHold, type MarkedNode } from '../lifecycle/node-marks.js';
import type { Cluster } from '../scheduling/cluster.js';
import { holdDeadlineOf, isHeld, type Node } from '../scheduling/node.js';
import { needsNode, type Pod } from '../scheduling/pod.js';
import { isHoldTaint } from '../scheduling/taints.js';
import { MINUTE, toTimestamp } from '../time.js';
import { consumedBy, Consumers } from './consumers.js';
import { requestFor } from './machines.js';
import { openRequests, type Request } from './request.js';
import { BOOKING_TIME } from './resource.js';

/** On a held Node: the uids of the requests whose pods are planned for it. */
const BOOKED_FOR = `${API_GROUP}/booked-for`;
/** A hold of a request that is still waiting is renewed when it has this long left. */
const RENEWAL_MARGIN = MINUTE;

/** A hold that a request keeps on. */
export interface KeptHold {
  node: Node;
  request: Request;
  until: number;
  /** Some of the request's pods have yet to be created, so the node must not be opened. */
  awaitsPods: boolean;
}

export function isBookedFor({ annotations }: Node, { uid }: Request): boolean {
  return annotations[BOOKED_FOR]?.split(',').includes(uid) ?? false;
}

/**
 * By the node's name. A node that is still starting is left out, since it may need a DaemonSet that
 * its hold keeps off.
 */
export function keptHolds(world: {
  cluster: Cluster;
  fleet: Fleet;
  now: number;
}): Map<string, KeptHold> {
  const { cluster, fleet, now } = world;
  const kept = new Map<string, KeptHold>();
  const open = openRequests(fleet);
  if (open.length === 0) return kept;
  const consumers = new Consumers(cluster.pods, fleet.provisioning);
  const lacksPods = (request: Request): boolean =>
    request.phase === 'Waiting' ||
    consumers.bound(request).length + consumers.unbound(request).length < request.podCount;
  const awaiting = new Set(open.filter(lacksPods));
  // A hold on a shared node would keep such a pod from preempting, which a request must not be able to do.
  const mayPreempt = (pod: Pod): boolean => needsNode(pod) && pod.priority > 0 && !consumedBy(pod);
  const mayHoldShared = !cluster.pods.some(mayPreempt);
  const held = new Map(cluster.nodes.filter(isHeld).map((node) => [node.name, node]));
  for (const machine of fleet.machines) {
    const node = held.get(machine.nodeName ?? '');
    // A hold gets its value when the node is usable, just before its machine is recorded as Ready.
    if (!node?.taints.find(isHoldTaint)?.value) continue;
    const owner = requestFor(machine, fleet);
    // A node is marked just before its request is Provisioned, and that write may never succeed.
    const isMarkedFor = (one: Request): boolean =>
      isBookedFor(node, one) &&
      (one.phase === 'Booked' || now < holdDeadlineOf(node) - RENEWAL_MARGIN);
    const requests = open.filter((one) => one === owner || (mayHoldShared && isMarkedFor(one)));
    const request = requests.find((one) => awaiting.has(one)) ?? requests[0];
    if (!request) continue;
    const until = Math.min(request.deadline, now + BOOKING_TIME);
    kept.set(node.name, { node, request, until, awaitsPods: awaiting.has(request) });
  }
  return kept;
}

/** The node with the deadline that its request gives its hold. */
export function withKeptDeadline({ node, until }: KeptHold): Node {
  const annotations = { ...node.annotations, [Annotation.holdUntil]: toTimestamp(until) };
  return copyOf(node, { annotations });
}

/** When the deadline on the Node must be moved, if the hold is to outlast it. */
export function renewalTime({ node, request }: KeptHold): number {
  const stated = holdDeadlineOf(node);
  return stated < request.deadline ? stated - RENEWAL_MARGIN : Infinity;
}

/** Holds a node that is usable for a request that is about to be provisioned. */
export function holdFor(node: MarkedNode, requestUid: string, until: number): MarkedNode {
  const next = structuredClone(node);
  const { taints = [] } = next.spec;
  const wasHeld = taints.some(isHoldTaint);
  if (!wasHeld) next.spec.taints = [...taints, { key: TaintKey.hold, effect: 'NoSchedule' }];
  const others = (wasHeld && next.metadata.annotations?.[BOOKED_FOR]?.split(',')) || [];
  const uids = [...new Set([...others, requestUid])].join(',');
  next.metadata.annotations = { ...next.metadata.annotations, [BOOKED_FOR]: uids };
  return renewHold(next, until);
}

/** Lifts a hold, whether or not it was for a request. */
export function releaseBookedHold(node: MarkedNode): MarkedNode {
  const next = releaseHold(node);
  delete next.metadata.annotations?.[BOOKED_FOR];
  return next;
}
