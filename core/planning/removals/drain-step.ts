import type { Group } from '../../fleet/group.js';
import type { Machine } from '../../fleet/machine.js';
import { TaintKey } from '../../resources/names.js';
import type { Node } from '../../scheduling/node.js';
import { holdsResources, isExpendable, isMovable, type Pod } from '../../scheduling/pod.js';
import { Simulation } from '../../scheduling/simulation.js';
import { tolerates } from '../../scheduling/taints.js';
import { fromTimestamp, MINUTE, SECOND } from '../../time.js';
import { nodeOf } from '../purchases/berths.js';
import type { World } from '../purchases/outlook.js';
import { BRAKE_REASON, isBrakeOn } from './brake.js';
import { drainsAtOnce } from './budgets.js';
import { driftIn } from './drift.js';
import { largestFirst, openHosts, simulateLandings } from './landing.js';
import { PodBudgets } from './pod-budgets.js';
import { isEssential, isLeftToFinish, nodeMark, podProtection } from './protection.js';
import { whyNowhere } from './rehearsal.js';
import { drainSettings } from './settings.js';
import type { Blocker, BlockerCode } from './verdicts.js';

export type DrainStep =
  | { kind: 'done' }
  | { kind: 'abort'; code: BlockerCode; reason: string }
  | {
      kind: 'proceed';
      /** The current tier, in the order in which to evict it. */
      evict: Pod[];
      /** Pods of one-replica Deployments, whose new pod must be Ready first. */
      surge: Pod[];
      /** It follows "waiting for". */
      waitingFor: string;
    };

interface Drain extends World {
  machine: Machine;
  /** Its time is up and its group allows force: only room for the pods is still waited for. */
  force?: boolean;
}

const DRAINING = { key: TaintKey.draining, effect: 'NoSchedule' };
const EVICT_DAEMON = 'cluster-autoscaler.kubernetes.io/enable-ds-eviction';
const CRITICAL_PRIORITY = 2_000_000_000;
const PAST_DEADLINE = MINUTE;

/** What to do next for a node that is tainted and draining. */
export function nextDrainStep(drain: Drain): DrainStep {
  const { cluster, fleet, machine, now } = drain;
  const group = fleet.groups.find(({ key }) => key === machine.group);
  const node = nodeOf(machine, new Map(cluster.nodes.map((one) => [one.name, one])));
  const code = machine.retirement?.code ?? 'Deleted';
  const userAsked = code === 'Deleted' || code === 'Resized';
  const objection = userAsked ? undefined : objectionTo(drain, group, node);
  if (objection) return abort(objection);
  const remaining = node ? cluster.pods.filter((pod) => holdsUp(pod, node, drain)) : [];
  if (remaining.length === 0) return { kind: 'done' };

  const settings = drainSettings(group?.spec ?? {});
  const ordered = largestFirst(new Simulation(cluster), remaining);
  const running = ordered.filter(({ terminatingAt }) => terminatingAt === undefined);
  // On a dead node no pod runs, so there is nothing to protect, let finish or keep Ready.
  const alive = node?.ready ?? false;
  const patient = alive && !drain.force;
  const finishing = running.filter((pod) => patient && isLeftToFinish(pod, settings));
  const workloads = running.filter((pod) => !pod.daemon && !finishing.includes(pod));
  const protects = userAsked ? patient : alive;
  const guarded = workloads.filter((pod) => protects && podProtection(pod, now));
  const protection = guarded[0] && podProtection(guarded[0], now);
  if (protection && !userAsked) return abort(protection);

  const tier = Math.min(...remaining.map(tierOf));
  const due = running.filter(
    (pod) => tierOf(pod) === tier && !finishing.includes(pod) && !guarded.includes(pod),
  );
  const single =
    patient && settings.surgeSingleReplica ? due.filter((pod) => isAlone(pod, drain)) : [];
  const surge = single.filter((pod) => successorsOf(pod, drain).length === 0);
  const evict = due.filter((pod) => !single.includes(pod));
  const wait = (waitingFor: string): DrainStep => {
    return { kind: 'proceed', evict: [], surge: [], waitingFor };
  };

  if (alive && evict.length + surge.length > 0) {
    if (!userAsked && group && !hasTurn(drain, group))
      return wait('the drains before it in the same replacement');
    const needy = (userAsked ? workloads.filter(isEssential) : workloads).filter(
      (pod) => !(settings.surgeSingleReplica && isSucceeded(pod, drain)),
    );
    const lack = lackOfRoom(drain, needy);
    if (typeof lack === 'string') return wait(lack);
    if (lack) return abort(lack);
  }
  const podBudgets = new PodBudgets(cluster.disruptionBudgets);
  const blocker = protection ?? evict.map((pod) => podBudgets.refusal(pod)).find(Boolean);
  const waitingFor =
    (blocker && `a blocker: ${blocker.reason}`) ??
    (single[0] && `a new pod of ${deploymentOf(single[0])} to be Ready`) ??
    (finishing[0] && `pod ${finishing[0].key} of a Job to finish`) ??
    `pod ${ordered.find((pod) => tierOf(pod) === tier)?.key} to stop`;
  return { kind: 'proceed', evict, surge, waitingFor };
}

function abort({ code, reason }: Blocker): DrainStep {
  return { kind: 'abort', code, reason };
}

/** What has changed since we chose to remove the machine, its pods aside. */
function objectionTo(drain: Drain, group?: Group, node?: Node): Blocker | undefined {
  const { machine } = drain;
  if (isBrakeOn(drain)) return { code: 'Brake', reason: BRAKE_REASON };
  if (group?.halted?.code === 'Paused' || group?.halted?.code === 'Unmanaged') {
    return { code: 'Halted', reason: `${group.key} ${group.halted.reason}` };
  }
  const code = machine.retirement?.code;
  if (code === 'Drifted' && group && !group.halted && !driftIn(group)(machine)) {
    return { code: 'Needed', reason: 'its rollout was taken back' };
  }
  return node && nodeMark(node);
}

function holdsUp(pod: Pod, node: Node, { machine, now }: Drain): boolean {
  if (pod.nodeName !== node.name || !holdsResources(pod) || pod.mirror) return false;
  if (pod.terminatingAt !== undefined) return node.ready && now < pod.terminatingAt + PAST_DEADLINE;
  // A pod that tolerates our taint comes straight back, so it could be evicted for ever.
  const returns = tolerates(pod, DRAINING);
  if (pod.daemon) return node.ready && !returns && pod.annotations[EVICT_DAEMON] !== 'false';
  const requestedAt = fromTimestamp(machine.retirement?.requestedAt) ?? Infinity;
  return !(returns && pod.createdAt > requestedAt && !podProtection(pod, now));
}

/**
 * Ordinary pods, their DaemonSets, critical pods, and critical DaemonSets. Essential pods go before
 * all of them, so that no other takes their room.
 */
function tierOf(pod: Pod): number {
  return isEssential(pod) ? -1 : 2 * Number(pod.priority >= CRITICAL_PRIORITY) + Number(pod.daemon);
}

/** A ReplicaSet is named for its Deployment, with a hash at the end. */
function deploymentOf({ namespace, owner, labels }: Pod): string {
  return `${namespace}/${owner?.name.replace(`-${labels['pod-template-hash']}`, '')}`;
}

/** The other live pods of its Deployment. */
function siblingsOf(pod: Pod, { cluster }: Drain): Pod[] {
  const workload = deploymentOf(pod);
  return cluster.pods.filter(
    (other) =>
      other !== pod &&
      other.namespace === pod.namespace &&
      other.owner?.kind === 'ReplicaSet' &&
      isMovable(other) &&
      deploymentOf(other) === workload,
  );
}

/** The siblings that were made since the machine's retirement. */
function successorsOf(pod: Pod, drain: Drain): Pod[] {
  const since = fromTimestamp(drain.machine.retirement?.requestedAt) ?? pod.createdAt;
  return siblingsOf(pod, drain).filter(({ createdAt }) => createdAt + SECOND > since);
}

function isSucceeded(pod: Pod, drain: Drain): boolean {
  return pod.owner?.kind === 'ReplicaSet' && successorsOf(pod, drain).length > 0;
}

/** Its Deployment would have no Ready pod without it. A pod with a claim cannot run twice. */
function isAlone(pod: Pod, drain: Drain): boolean {
  if (pod.owner?.kind !== 'ReplicaSet' || !pod.ready || pod.claims.length > 0) return false;
  const siblings = siblingsOf(pod, drain);
  return (
    siblings.length === successorsOf(pod, drain).length && !siblings.some(({ ready }) => ready)
  );
}

/** Nodes that were merged beyond the default budget are closed together, but drained in turn. */
function hasTurn({ cluster, fleet, machine }: Drain, group: Group): boolean {
  const [replacement] = machine.retirement?.replacements ?? [];
  const members = fleet.machines.filter((one) => one.group === group.key);
  const ahead = members.filter(
    ({ key, state, retirement, nodeName }) =>
      key < machine.key &&
      state === 'leaving' &&
      replacement !== undefined &&
      retirement?.replacements?.includes(replacement) &&
      cluster.pods.some((pod) => pod.nodeName === nodeName && isMovable(pod)),
  );
  return ahead.length < drainsAtOnce(group.spec, members);
}

/** A blocker if a pod has nowhere to go, or what to wait for if its room is still on its way. */
function lackOfRoom(drain: Drain, pods: Pod[]): Blocker | string | undefined {
  const { fleet, machine } = drain;
  const needy = pods.filter((pod) => !isExpendable(pod));
  if (needy.length === 0) return undefined;
  const others = fleet.machines.filter(({ key }) => key !== machine.key);
  const machines = [...others, { ...machine, state: 'leaving' as const }];
  const staying = (pod: Pod): boolean =>
    pod.nodeName !== machine.nodeName || pod.daemon || pods.includes(pod);
  const cluster = { ...drain.cluster, pods: drain.cluster.pods.filter(staying) };
  const outlook = simulateLandings({ cluster, fleet: { ...fleet, machines }, now: drain.now });
  const { simulation } = outlook;
  const open = openHosts(outlook);
  const homeless = needy.find((pod) => !simulation.hostOf(pod));
  if (homeless) return whyNowhere(simulation, homeless, open);
  const early = needy.find((pod) => !open.includes(simulation.hostOf(pod)!));
  return early && `a new node for pod ${early.key}`;
}
