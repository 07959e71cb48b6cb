// Brings a StateMonitor's own pods one step nearer to its spec.
import { isStatus, type DeleteOptions } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { messageOf } from '../../core/errors.js';
import {
  MONITOR_POD_SELECTOR,
  podOf,
  revisionOf,
  toMonitorPod,
  type MonitorPod,
} from '../../core/replicas/monitor-objects.js';
import { planPods, tallyPods, waitOf, type PodPlan } from '../../core/replicas/monitor-plan.js';
import type { Obstacle, Progress } from '../../core/replicas/monitor-status.js';
import { keyOf } from '../../core/api/names.js';
import type { RawPod } from '../../core/scheduling/objects.js';
import { ifAllowed, nameTaken, toObstacle, type Pass } from './pass.js';

/** Keeps a pass short. The next one makes the rest. */
const MOST_CREATED = 100;

export async function keepPods(pass: Pass): Promise<Progress> {
  const { monitor, desired } = pass;
  const { minReadySeconds } = monitor.spec;
  const goal = { desired, revision: revisionOf(monitor), minReadySeconds };
  const before = await listOwnPods(pass);
  const plan = planPods(before, goal, Date.now());
  const { create, surplus, finished, stuck, roll } = plan;
  const acts =
    roll !== undefined || [create, surplus, finished, stuck].some(({ length }) => length > 0);
  const obstacle = await carryOut(pass, plan).catch(toObstacle);
  const pods = acts ? await listOwnPods(pass) : before;
  return {
    tally: tallyPods(pods, goal.revision),
    wait: waitOf(pods, goal),
    obstacle,
    recheckAt: plan.recheckAt,
    unwatched: create.some((index) => !pods.some((pod) => pod.index === index)),
  };
}

/** From the API server, since a stale view could take two pods down at once. */
export async function listOwnPods({ kube, monitor, namespaces }: Pass): Promise<MonitorPod[]> {
  // In every namespace, as the spec may have named another before.
  const lists = namespaces.map((namespace) => {
    const selection = { namespace, labelSelector: MONITOR_POD_SELECTOR };
    const list = kube.list<RawPod>(Resource.pods, selection);
    const isHome = namespace === monitor.spec.namespace && !monitor.spec.scaleTargetRef;
    return isHome ? list : ifAllowed(list);
  });
  return (await Promise.all(lists))
    .flatMap((pods) => pods?.map(toMonitorPod) ?? [])
    .filter(({ owner }) => owner?.uid === monitor.metadata.uid);
}

async function carryOut(pass: Pass, plan: PodPlan): Promise<Obstacle | undefined> {
  for (const pod of plan.surplus) await remove(pass, pod, 'it is surplus');
  for (const pod of plan.finished) await remove(pass, pod, 'it has ended');
  for (const pod of plan.stuck) {
    await remove(pass, pod, 'it is long past its grace period', { gracePeriodSeconds: 0 });
  }
  let obstacle: Obstacle | undefined;
  for (const index of plan.create.slice(0, MOST_CREATED)) {
    // One name that is taken does not hold up the others.
    const taken = await create(pass, index);
    obstacle ??= taken;
  }
  if (plan.roll) {
    await rehearse(pass, plan.roll.index);
    await remove(pass, plan.roll, 'the spec has changed');
  }
  return obstacle;
}

async function create(pass: Pass, index: number): Promise<Obstacle | undefined> {
  const { kube, monitor, events } = pass;
  const pod = podOf(monitor, index);
  const key = keyOf(pod.metadata);
  try {
    await kube.create(Resource.pods, pod, { fieldValidation: 'Strict' });
    events.record(monitor, { reason: 'PodCreated', message: `Created pod ${key}` });
    return undefined;
  } catch (error) {
    if (!isStatus(error, 409)) throw error;
  }
  const raw = await kube.get<RawPod>(Resource.pods, pod.metadata);
  if (!raw) return create(pass, index);
  const holder = toMonitorPod(raw);
  // A deleted namesake's pod is on its way out.
  if (holder.owner?.name !== monitor.metadata.name) return nameTaken('Pod', key);
  const isStray = raw.metadata.labels?.app !== pod.metadata.labels?.app;
  if (isStray && holder.owner.uid === monitor.metadata.uid && !holder.terminatingAt) {
    await remove(pass, holder, 'it has lost its app label');
  }
  return undefined;
}

/** Throws if the API server would refuse the new pod, while the old one is still running. */
async function rehearse({ kube, monitor }: Pass, index: number): Promise<void> {
  try {
    const options = { fieldValidation: 'Strict', dryRun: 'All' } as const;
    await kube.create(Resource.pods, podOf(monitor, index), options);
  } catch (error) {
    // The old pod still holds the name, and its part of any quota.
    if (!isStatus(error, 409) && !messageOf(error).includes('exceeded quota')) throw error;
  }
}

async function remove(
  { kube, monitor, events }: Pass,
  pod: MonitorPod,
  why: string,
  options?: DeleteOptions,
): Promise<void> {
  try {
    await kube.delete(Resource.pods, pod, { ...options, uid: pod.uid });
    events.record(monitor, { reason: 'PodDeleted', message: `Deleted pod ${keyOf(pod)}: ${why}` });
  } catch (error) {
    if (!isStatus(error, 409)) throw error;
  }
}
