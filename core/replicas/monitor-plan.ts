// Which of a StateMonitor's pods to make and to delete next.
import { SECOND } from '../time.js';
import type { MonitorPod } from './monitor-objects.js';

/** A kubelet that rejects a pod does so at once, which must not become a busy loop. */
const SHORTEST_LIFE = 5 * SECOND;
/** A dead node never confirms that its pod has ended, and the name would stay taken. */
const PAST_GRACE = 30 * SECOND;

interface PodGoal {
  desired: number;
  revision: string;
  minReadySeconds?: number;
}

export interface PodPlan {
  /** Indexes, lowest first. */
  create: number[];
  /** Highest index first. */
  surplus: MonitorPod[];
  finished: MonitorPod[];
  stuck: MonitorPod[];
  /** The one pod whose turn it is to take the new spec. */
  roll?: MonitorPod;
  /** When the plan will change even if no pod does. */
  recheckAt: number;
}

export interface ReplicaCounts {
  currentReplicas: number;
  readyReplicas?: number;
  updatedReplicas?: number;
}

/** Why the phase is not Ready yet, when nothing is wrong. */
export interface Wait {
  reason: string;
  message: string;
}

export function planPods(pods: MonitorPod[], goal: PodGoal, now: number): PodPlan {
  const { desired, revision, minReadySeconds = 0 } = goal;
  const deadlines: number[] = [];
  const hasCome = (time = Infinity): boolean => {
    if (time > now) deadlines.push(time);
    return time <= now;
  };
  const highestFirst = pods.toSorted((first, second) => second.index - first.index);
  const staying = highestFirst.filter(({ terminatingAt }) => terminatingAt === undefined);
  const wanted = staying.filter(({ index }) => index < desired);
  const running = wanted.filter(isLive);
  const outdated = running.filter((pod) => pod.revision !== revision);
  const isAvailable = ({ readySince = Infinity }: MonitorPod): boolean =>
    readySince < Infinity && (!minReadySeconds || hasCome(readySince + minReadySeconds * SECOND));
  const mayRoll =
    outdated.length > 0 &&
    running.length >= desired &&
    running.every((pod) => pod.revision !== revision || isAvailable(pod));

  const taken = new Set(pods.map(({ index }) => index));
  return {
    create: Array.from({ length: desired }, (_, index) => index).filter((i) => !taken.has(i)),
    surplus: staying.filter(({ index }) => index >= desired),
    finished: wanted.filter((pod) => pod.finished && hasCome(pod.createdAt + SHORTEST_LIFE)),
    stuck: pods.filter(
      ({ terminatingAt = Infinity, forced }) => !forced && hasCome(terminatingAt + PAST_GRACE),
    ),
    // A broken pod goes first, so that a corrected spec unblocks the rollout without losing another.
    roll: mayRoll ? (outdated.find((pod) => !isReady(pod)) ?? outdated[0]) : undefined,
    recheckAt: Math.min(...deadlines),
  };
}

export function countPods(pods: MonitorPod[], revision: string): Required<ReplicaCounts> {
  const live = pods.filter(isLive);
  return {
    currentReplicas: live.length,
    readyReplicas: live.filter(isReady).length,
    updatedReplicas: live.filter((pod) => pod.revision === revision).length,
  };
}

/** Undefined when exactly the desired pods are there, Ready and of the current spec. */
export function waitOf(pods: MonitorPod[], { desired, revision }: PodGoal): Wait | undefined {
  const { currentReplicas, readyReplicas, updatedReplicas } = countPods(pods, revision);
  const late = pods.find((pod) => isLive(pod) && pod.revision === revision && !isReady(pod));
  const waiting = late ? `; waiting for ${late.name} to be Ready` : '';
  if (updatedReplicas < currentReplicas) {
    const message = `${updatedReplicas} of ${desired} pods have the new spec${waiting}`;
    return { reason: 'RollingOut', message };
  }
  if (readyReplicas === desired && currentReplicas === desired) return undefined;
  return { reason: 'Scaling', message: `${readyReplicas} of ${desired} pods are Ready${waiting}` };
}

function isLive({ finished, terminatingAt }: MonitorPod): boolean {
  return !finished && terminatingAt === undefined;
}

function isReady({ readySince }: MonitorPod): boolean {
  return readySince !== undefined;
}
