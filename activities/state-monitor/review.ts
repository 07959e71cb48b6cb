// One pass over a StateMonitor: count the nodes, act, and write the status.
import { Resource } from '../../adapters/kubernetes/paths.js';
import { isSameJson, Store } from '../../adapters/kubernetes/store.js';
import { revisionOf } from '../../core/replicas/monitor-objects.js';
import { tallyPods } from '../../core/replicas/monitor-plan.js';
import { MOST_REPLICAS, sizeMonitor, type Sizing } from '../../core/replicas/monitor-size.js';
import { describeSize, statusOf } from '../../core/replicas/monitor-status.js';
import type { Obstacle, Progress } from '../../core/replicas/monitor-status.js';
import { targetOf, type Target } from '../../core/replicas/monitor-target.js';
import { findCondition } from '../../core/api/conditions.js';
import type { StateMonitor, StateMonitorStatus } from '../../core/api/state-monitor.js';
import { SECOND, toTimestamp } from '../../core/time.js';
import { keepBudget } from './budget.js';
import { ifAllowed, toObstacle, type MonitorDependencies, type Pass } from './pass.js';
import { keepPods, listOwnPods } from './pods.js';
import { sizeTarget, tallyTarget } from './target.js';

export interface MonitorRef {
  name: string;
  uid: string;
}

export type MonitorReview =
  | { gone: true; namesake?: MonitorRef }
  | { gone: false; status: StateMonitorStatus; summary: string[]; recheckAt: number };

export interface MonitorActivities {
  reviewStateMonitor(this: void, ref: MonitorRef): Promise<MonitorReview>;
}

export function createMonitorActivities(dependencies: MonitorDependencies): MonitorActivities {
  const errors = dependencies.metrics.stateMonitorErrorsTotal;
  return {
    reviewStateMonitor: (ref) =>
      review(dependencies, ref).catch((error: unknown) => {
        errors.inc({ monitor: ref.name, reason: 'Error' });
        throw error;
      }),
  };
}

async function review(dependencies: MonitorDependencies, ref: MonitorRef): Promise<MonitorReview> {
  const { kube, cache, syncPeriod } = dependencies;
  const [monitor, nodes] = await Promise.all([
    kube.get<StateMonitor>(Resource.stateMonitors, ref),
    cache.currentNodes(),
  ]);
  // Kubernetes' garbage collector removes what it owned.
  if (!monitor || monitor.metadata.deletionTimestamp) return { gone: true };
  const { name, uid } = monitor.metadata;
  if (uid !== ref.uid) return { gone: true, namesake: { name, uid } };

  const sizing = sizeMonitor(monitor, nodes, Date.now());
  const pass = { ...dependencies, monitor, desired: sizing.size.desiredReplicas };
  const progress = await act(pass, sizing);
  const status = await report(pass, sizing, progress);

  const pending = progress.obstacle ?? progress.wait;
  // What no watch reports is looked at again, ever less often.
  const unwatched = progress.obstacle ?? progress.unwatched;
  const now = Date.now();
  const patience = unwatched ? Math.max(now - Date.parse(status.lastUpdateTime), SECOND) : Infinity;
  const deadlines = [now + syncPeriod, now + patience, sizing.shrinksAt, progress.recheckAt];
  return {
    gone: false,
    status,
    summary: [describeSize(sizing), pending ? `${pending.reason}: ${pending.message}` : 'Ready'],
    recheckAt: Math.min(...deadlines.map((deadline) => deadline ?? Infinity)),
  };
}

async function act(pass: Pass, sizing: Sizing): Promise<Progress> {
  const { monitor } = pass;
  const target = targetOf(monitor);
  const standStill = async (obstacle: Obstacle): Promise<Progress> => {
    if (target) return { tally: await tallyTarget(pass, target), obstacle };
    const pods = (await ifAllowed(listOwnPods(pass))) ?? [];
    return { tally: tallyPods(pods, revisionOf(monitor)), obstacle };
  };
  const obstacle = await findObstacle(pass, sizing);
  if (obstacle) return standStill(obstacle);
  try {
    const progress = target ? await keepTarget(pass, target) : await keepPods(pass);
    const ofBudget = await keepBudget(pass).catch(toObstacle);
    return { ...progress, obstacle: progress.obstacle ?? ofBudget };
  } catch (error) {
    return standStill(toObstacle(error));
  }
}

/** Pods from before there was a target go once it has taken over. */
async function keepTarget(pass: Pass, target: Target): Promise<Progress> {
  const progress = await sizeTarget(pass, target);
  if (progress.obstacle) return progress;
  const { obstacle, recheckAt } = await keepPods({ ...pass, desired: 0 });
  return { ...progress, obstacle, recheckAt };
}

/** What rules out every write. */
async function findObstacle(pass: Pass, { excessive }: Sizing): Promise<Obstacle | undefined> {
  const { kube, monitor, namespaces } = pass;
  const { namespace, scaleTargetRef } = monitor.spec;
  if (!(await kube.get(Resource.namespaces, { name: namespace }))) {
    return { reason: 'NamespaceMissing', message: `Namespace ${namespace} does not exist` };
  }
  if (!scaleTargetRef && !namespaces.includes(namespace)) {
    const message = `Namespace ${namespace} is not among --monitor-namespaces (${namespaces.join(', ') || 'none'})`;
    return { reason: 'NamespaceForbidden', message };
  }
  if (!excessive) return undefined;
  const message = `The rule asks for ${excessive} replicas, and the most is ${MOST_REPLICAS}. Correct it, or set max.`;
  return { reason: 'TooManyReplicas', message };
}

async function report(pass: Pass, sizing: Sizing, progress: Progress): Promise<StateMonitorStatus> {
  const { kube, monitor, events, metrics } = pass;
  const { obstacle } = progress;
  const { name, uid } = monitor.metadata;
  if (obstacle) {
    metrics.stateMonitorErrorsTotal.inc({ monitor: name, reason: obstacle.reason });
    const isNews = findCondition(monitor.status?.conditions, 'Ready')?.message !== obstacle.message;
    if (isNews) events.record(monitor, { ...obstacle, warning: true });
  }
  const now = Date.now();
  const status = statusOf(monitor, sizing, progress, now);
  if (isSameJson(status, monitor.status)) return status;
  const updated = { ...status, lastUpdateTime: toTimestamp(now) };
  const monitors = new Store<StateMonitor>(kube, Resource.stateMonitors);
  await monitors.editStatus({ name, uid }, () => updated, monitor);
  return updated;
}
