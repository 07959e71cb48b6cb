// A NoExecute taint deletes the pods that do not tolerate it, whatever their budgets say. So a node
// has it as NoSchedule until those pods have been evicted, and a group's nodes take turns.
import type { Machine } from '../fleet/machine.js';
import { KEEP_OFF } from '../lifecycle/node-marks.js';
import type { Taint } from '../api/object.js';
import type { TaintDrain } from '../api/removal-fields.js';
import { isMovable, type Pod } from '../scheduling/pod.js';
import { formatTaint, tolerates, untolerated } from '../scheduling/taints.js';
import { fromTimestamp, MINUTE } from '../time.js';
import { whyRemovalsStop } from '../scale-down/blockers.js';
import { Budgets } from '../scale-down/budgets.js';
import { lackOfRoom, lackOfRoomOnOrder } from './can-finish.js';
import { contextOf, type Drain, type DrainContext } from './drain-step.js';
import { isRunning, isStopping, tierOf } from './drained-pods.js';
import { isLeftToFinish, nodeMark, podProtection } from '../scale-down/protection.js';

export interface TaintRequest extends Drain {
  /** The group's NoExecute taints that the Node does not have yet. */
  withheld: Taint[];
  /** The UIDs of the pods that landed before the new Node had its group's taints. */
  slipped: string[];
}

export interface TaintRound extends Pick<TaintDrain, 'state' | 'reason'> {
  kind: 'drain';
  /** The change that waits for this drain, in words. */
  subject: string;
  evict: Pod[];
  /** Nothing is evicted unless a dry run of each of these evictions succeeds. */
  tryFirst: Pod[];
  /** The node needs `KEEP_OFF`, because its taints alone would let the evicted pods back. */
  keepOff: boolean;
  /** Whether other nodes of the group have to wait for this one. */
  needsTurn: boolean;
  /** How many nodes go before it. */
  ahead: number;
}

type Context = DrainContext & TaintRequest;

/** The emptyDir of a pod that landed on a new node this recently holds nothing worth keeping. */
const JUST_STARTED = 5 * MINUTE;

export function slippedPods(pods: Pod[], taints: Taint[]): string[] {
  const evicting = taints.filter(({ effect }) => effect === 'NoExecute');
  const isUnwanted = (pod: Pod): boolean =>
    isRemovedBy(evicting, pod) || (isMovable(pod) && untolerated(pod, taints) !== undefined);
  return pods.filter((pod) => isRunning(pod) && isUnwanted(pod)).map(({ uid }) => uid);
}

/** What to do next for a node that may run pods which its group's taints rule out. */
export function nextTaintStep(request: TaintRequest): { kind: 'apply' } | TaintRound {
  const context = { ...request, ...contextOf(request) };
  const { node, machine, withheld, slipped, budgets, now } = context;
  const unwanted = request.cluster.pods.filter(
    (pod) =>
      pod.nodeName === node?.name &&
      (isRunning(pod) || isStopping(pod, now)) &&
      (slipped.includes(pod.uid) || isRemovedBy(withheld, pod)),
  );
  if (!node || unwanted.length === 0) return { kind: 'apply' };

  const running = unwanted.filter(isRunning);
  const others = node.taints.filter(({ key }) => key !== KEEP_OFF.key);
  const getsBack = (pod: Pod): boolean => !untolerated(pod, others);
  const left = running.filter((pod) => isLeftToTaint(pod, getsBack(pod), machine));
  const moving = running.filter((pod) => !left.includes(pod));
  const needsTurn = unwanted.some(({ uid }) => !slipped.includes(uid));
  const subject =
    withheld.length > 0
      ? `the taint ${withheld.map(formatTaint).join(' and ')}`
      : 'moving the pods that landed before its taints';
  const round = (state: TaintRound['state'], words: string): TaintRound => ({
    kind: 'drain',
    subject,
    state,
    reason: `${subject} waits: ${words}`,
    evict: [],
    tryFirst: [],
    keepOff: unwanted.some((pod) => getsBack(pod) && !tolerates(pod, KEEP_OFF)),
    needsTurn,
    ahead: 0,
  });

  const objection = objectionTo(context, needsTurn) ?? whyPodsStay(context, moving, left);
  if (objection) return round('Blocked', objection);
  const ahead = needsTurn ? machinesAhead(context) : 0;
  // A machine first joins the queue, so that those that learn of the taint together see each other.
  if (ahead > 0 || (needsTurn && !machine.taintDrain)) {
    return { ...round('Waiting', "the group's nodes are drained one at a time"), ahead };
  }
  const awaited = unwanted.filter((pod) => !left.includes(pod));
  if (awaited.length === 0) {
    const loss = budgets.lossOf(left);
    return loss ? round('Blocked', loss.reason) : { kind: 'apply' };
  }
  const tier = Math.min(...awaited.map(tierOf));
  const evict = moving.filter((pod) => tierOf(pod) === tier);
  const lack = evict.length > 0 && !request.ownPodsOnly && whyNoRoom(context, moving);
  if (lack) return round('Blocked', lack);
  const tryFirst = machine.taintDrain?.state === 'Evicting' ? [] : moving;
  return { ...round('Evicting', 'the pods that must go are being evicted'), evict, tryFirst };
}

/** Whether another machine of the group has taken the turn too. Both then give it up. */
export function sharesTurn(machine: Machine, machines: Machine[]): boolean {
  return peersOf(machine, machines).some(({ taintDrain }) => taintDrain?.state === 'Evicting');
}

/** A toleration with `tolerationSeconds` only puts the deletion off. */
export function isRemovedBy(taints: Taint[], pod: Pod): boolean {
  const timed = { shape: { tolerations: pod.timedTolerations ?? [] } };
  return !pod.mirror && taints.some((taint) => !tolerates(pod, taint) || tolerates(timed, taint));
}

/** No NoSchedule taint keeps it off the node, so evicting it would never end. */
function isLeftToTaint(pod: Pod, getsBack: boolean, { taintDrain }: Machine): boolean {
  const since = taintDrain?.state === 'Evicting' ? fromTimestamp(taintDrain.since) : undefined;
  return (getsBack && tolerates(pod, KEEP_OFF)) || pod.createdAt > (since ?? Infinity);
}

function objectionTo(context: Context, needsTurn: boolean): string | undefined {
  const { machine, group, node, fleet, now } = context;
  if (machine.unproven) return "the machine may be someone else's";
  if (!node?.ready) return 'the node is not Ready';
  const blocker = whyRemovalsStop(context) ?? nodeMark(node);
  if (blocker || !group || !needsTurn) return blocker?.reason;
  const members = fleet.machines.filter((one) => one.group === group.key);
  const isClosed = new Budgets(group.spec, members, now).isClosed('Drifted');
  return isClosed ? `the disruption budget of ${group.key} allows none for now` : undefined;
}

function whyPodsStay(context: Context, moving: Pod[], left: Pod[]): string | undefined {
  const { machine, settings, budgets, slipped, now } = context;
  // While it has the turn, its own evictions use up budgets. It keeps the turn until the timeout.
  const { state, since } = machine.taintDrain ?? {};
  const isUnderWay = state === 'Evicting' && now < (fromTimestamp(since) ?? 0) + settings.timeoutMs;
  for (const pod of [...moving, ...left]) {
    if (isLeftToFinish(pod, settings)) return `pod ${pod.key} of a Job has yet to finish`;
    const isFresh = slipped.includes(pod.uid) && now < (pod.startedAt ?? now) + JUST_STARTED;
    const deleteEmptyDirData = settings.deleteEmptyDirData || isFresh;
    const protection = podProtection(pod, now, { deleteEmptyDirData });
    if (protection) return protection.reason;
  }
  const checked = moving.filter((pod) => !(isUnderWay && budgets.isUsedUp(pod)));
  const refusal = checked.map((pod) => budgets.refusal(pod)).find(Boolean);
  return (refusal ?? budgets.lossOf(left, { atFullHealth: true }))?.reason;
}

/** Pods that a NoExecute taint removes may be left Pending. The others need a node to go to. */
function whyNoRoom(context: Context, moving: Pod[]): string | undefined {
  const { machine, withheld } = context;
  const pods = moving.filter(isMovable);
  const departure = { ...context, machines: [machine], pods, mayWait: false };
  const unordered = pods.filter((pod) => !isRemovedBy(withheld, pod));
  const { blocker, early } = lackOfRoomOnOrder(departure, { force: false });
  if (early) return `a new node for pod ${early.key} is on its way`;
  return (blocker ?? lackOfRoom({ ...departure, pods: unordered, need: 'purchasable' }).blocker)
    ?.reason;
}

function machinesAhead({ machine, fleet }: Context): number {
  if (machine.taintDrain?.state === 'Evicting') return 0;
  return peersOf(machine, fleet.machines).filter(
    ({ key, taintDrain }) =>
      taintDrain?.state === 'Evicting' || (taintDrain?.state === 'Waiting' && key < machine.key),
  ).length;
}

function peersOf(machine: Machine, machines: Machine[]): Machine[] {
  return machines.filter(
    ({ key, group, state }) =>
      group === machine.group && key !== machine.key && state === 'serving',
  );
}
