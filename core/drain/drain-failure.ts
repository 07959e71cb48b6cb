// Remembers why a drain was undone, so that it is not tried again until that cause has changed.
import { digest } from '../digest.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import type { DrainFailure } from '../api/removal-fields.js';
import type { Node } from '../scheduling/node.js';
import type { Pod } from '../scheduling/pod.js';
import { MINUTE } from '../time.js';
import type { World } from '../forecast/cluster-forecast.js';
import type { PodBudgets } from '../scale-down/pod-budgets.js';
import { drainSettings } from '../scale-down/settings.js';
import type { Blocker } from '../scale-down/verdicts.js';

/** A machine, with what decides how a drain of it would go. */
export interface DrainSubject {
  machine: Machine;
  group?: Group;
  node?: Node;
  /** The pods that its node runs. */
  pods: Pod[];
  budgets: PodBudgets;
  world: World;
}

/** The wait after a cause that the cluster's state does not show, such as an API server that kept failing. */
const BACK_OFF = 3 * MINUTE;

/** What to store about the blocker that has ended a drain. */
export function failureOf(blocker: Blocker, subject: DrainSubject): DrainFailure {
  const { code, reason, refused } = blocker;
  const pod = subject.pods.find(({ key }) => key === blocker.pod);
  if (!pod || (code !== 'DrainFailed' && code !== 'PodDisruptionBudget')) {
    return { code, reason, pod: blocker.pod };
  }
  const workload = pod.shape.id;
  const hasEvicted = Boolean(subject.machine.evictedPods?.length);
  const replicasLeft = hasEvicted ? replicasOf(workload, subject).length : undefined;
  const failure = { code, reason, pod: pod.key, refused, workload, replicasLeft };
  return { ...failure, fingerprint: fingerprintOf(failure, subject) };
}

/**
 * Why the machine's last drain is not to be repeated yet. Causes that the checks before every drain
 * can see, such as a protected pod or a pause, are left to those checks.
 */
export function whyNotAgain(subject: DrainSubject): Blocker | undefined {
  const { drainFailure: failure, drainFailedAt, retirement } = subject.machine;
  if (drainFailedAt === undefined) return undefined;
  if (failure && isUnchanged(failure, subject)) {
    const reason = `its last drain failed, and the cause has not changed: ${failure.reason}`;
    return { code: 'DrainFailed', reason, pod: failure.pod, isOld: true };
  }
  // The planner found room and the drain did not, so the planner would grant it again at once.
  const isDisputed = !retirement && (failure?.code === 'NoRoom' || failure?.code === 'Affinity');
  const isUnknown = !failure || (failure.code === 'DrainFailed' && !failure.pod);
  const until = drainFailedAt + BACK_OFF;
  if (until <= subject.world.now || !(isDisputed || isUnknown)) return undefined;
  return { code: 'DrainFailed', reason: 'its last drain was undone', until, isOld: true };
}

function isUnchanged(failure: DrainFailure, subject: DrainSubject): boolean {
  const { code, fingerprint, workload, replicasLeft = Infinity } = failure;
  if (!fingerprint || fingerprint !== fingerprintOf(failure, subject)) return false;
  if (code !== 'PodDisruptionBudget') return failure.refused !== false;
  const replicas = replicasOf(workload, subject);
  if (replicas.some((pod) => subject.budgets.refusal(pod))) return true;
  // The budget has recovered only because evicted pods came back here. Another drain would repeat that.
  return replicas.length > replicasLeft && !hasNewRoom(subject);
}

function fingerprintOf({ code, pod, workload }: DrainFailure, subject: DrainSubject): string {
  const { group, node, pods, budgets } = subject;
  const [replica] = replicasOf(workload, subject);
  const cause =
    code === 'PodDisruptionBudget'
      ? replica && budgets.termsOf(replica)
      : pods.find(({ key }) => key === pod)?.uid;
  const orders = [drainSettings(group?.spec ?? {}), group?.status.rollout?.requestedAt];
  return digest(JSON.stringify([cause, orders, node?.ready]));
}

function replicasOf(workload: string | undefined, { pods }: DrainSubject): Pod[] {
  return pods.filter(({ shape }) => shape.id === workload);
}

/** A replacement does not count, or two nodes that cannot drain would keep restarting each other. */
function hasNewRoom({ machine, world: { cluster, fleet } }: DrainSubject): boolean {
  const replacements = new Set(
    fleet.machines.filter(({ grant }) => grant?.replaces?.length).map(({ nodeName }) => nodeName),
  );
  return cluster.nodes.some(
    ({ name, ready, createdAt }) =>
      ready && createdAt > (machine.drainFailedAt ?? Infinity) && !replacements.has(name),
  );
}
