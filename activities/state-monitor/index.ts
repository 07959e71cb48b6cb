import type { Clock } from '../../adapters/clock.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import type { Store } from '../../adapters/kubernetes/store.js';
import { isSameJson } from '../../core/json.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { decideMonitor, type MonitorDecision } from '../../core/replicas/monitor-decision.js';
import { describeSize, recheckTime, statusOf } from '../../core/replicas/monitor-status.js';
import { findCondition } from '../../core/api/conditions.js';
import type { StateMonitor, StateMonitorStatus } from '../../core/api/state-monitor.js';
import { toTimestamp } from '../../core/time.js';
import { applyEffects } from './effects.js';
import { observe, type ReadDependencies } from './observe.js';

export interface MonitorRef {
  name: string;
  uid: string;
}

type MonitorResult =
  | { gone: true; recreated?: MonitorRef }
  | { gone: false; status: StateMonitorStatus; summary: string[]; recheckAt?: number };

export interface MonitorActivities {
  reconcileStateMonitor(this: void, ref: MonitorRef): Promise<MonitorResult>;
}

interface Dependencies extends ReadDependencies {
  kube: Pick<KubeClient, 'get' | 'list' | 'create' | 'replace' | 'delete'>;
  store: Pick<Store<StateMonitor>, 'read' | 'editStatus'>;
  events: Pick<EventRecorder, 'record'>;
  metrics: Pick<Metrics, 'stateMonitorErrorsTotal'>;
  clock: Clock;
  syncPeriod: number;
}

export function createMonitorActivities(dependencies: Dependencies): MonitorActivities {
  const errors = dependencies.metrics.stateMonitorErrorsTotal;
  return {
    reconcileStateMonitor: (ref) =>
      reconcile(dependencies, ref).catch((error: unknown) => {
        errors.inc({ monitor: ref.name, reason: 'Error' });
        throw error;
      }),
  };
}

/** The leader's periodic resync, which writes nothing. True if the workflow has work to do. */
export async function isOutOfSync(dependencies: Dependencies, name: string): Promise<boolean> {
  const { store, metrics, clock } = dependencies;
  const monitor = await store.read({ name });
  if (!monitor || monitor.metadata.deletionTimestamp) return true;
  const decision = decideMonitor(await observe(dependencies, monitor), clock.now());
  const { sizing, progress } = decision;
  const status = statusOf(monitor, sizing, progress, clock.now());
  if (hasEffects(decision) || !isSameJson(status, monitor.status)) return true;
  // An obstacle is counted for as long as it lasts, which keeps its alert firing.
  const reason = progress.obstacle?.reason;
  if (reason) metrics.stateMonitorErrorsTotal.inc({ monitor: name, reason });
  return false;
}

async function reconcile(dependencies: Dependencies, ref: MonitorRef): Promise<MonitorResult> {
  const { store, clock, syncPeriod } = dependencies;
  const monitor = await store.read({ name: ref.name });
  // Kubernetes' garbage collector removes what it owned.
  if (!monitor || monitor.metadata.deletionTimestamp) return { gone: true };
  const { name, uid } = monitor.metadata;
  if (uid !== ref.uid) return { gone: true, recreated: { name, uid } };

  const world = await observe(dependencies, monitor);
  let decision = decideMonitor(world, clock.now());
  if (hasEffects(decision)) {
    const writer = { ...dependencies, monitor };
    const replicasRefused = await applyEffects(writer, decision.effects.replicas);
    const budgetRefused = await applyEffects(writer, decision.effects.budget);
    // The status reports what the writes left behind, for the nodes that they were made for.
    const after = { ...(await observe(dependencies, monitor)), nodes: world.nodes };
    const { progress } = decideMonitor(after, clock.now());
    const obstacle = replicasRefused ?? progress.obstacle ?? budgetRefused;
    const { recheckAt } = decision.progress;
    decision = { ...decision, progress: { ...progress, obstacle, recheckAt } };
  }
  const { sizing, progress } = decision;
  const status = await report(dependencies, monitor, decision);
  const pending = progress.obstacle ?? progress.wait;
  return {
    gone: false,
    status,
    summary: [describeSize(sizing), pending ? `${pending.reason}: ${pending.message}` : 'Ready'],
    recheckAt: recheckTime(status, sizing, progress, { now: clock.now(), syncPeriod }),
  };
}

function hasEffects({ effects }: MonitorDecision): boolean {
  return effects.replicas.length + effects.budget.length > 0;
}

async function report(
  { store, events, metrics, clock }: Dependencies,
  monitor: StateMonitor,
  { sizing, progress }: MonitorDecision,
): Promise<StateMonitorStatus> {
  const { obstacle } = progress;
  const { name, uid } = monitor.metadata;
  if (obstacle) {
    metrics.stateMonitorErrorsTotal.inc({ monitor: name, reason: obstacle.reason });
    const isNew = findCondition(monitor.status?.conditions, 'Ready')?.message !== obstacle.message;
    if (isNew) events.record(monitor, { ...obstacle, warning: true });
  }
  const now = clock.now();
  const status = statusOf(monitor, sizing, progress, now);
  if (isSameJson(status, monitor.status)) return status;
  const updated = { ...status, lastUpdateTime: toTimestamp(now) };
  await store.editStatus({ name, uid }, () => updated, monitor);
  return updated;
}
