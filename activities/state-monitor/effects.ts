// Applies a StateMonitor's effects to the cluster.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import { TARGET_TYPES } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { messageOf } from '../../core/errors.js';
import type { MonitorEffect } from '../../core/replicas/monitor-decision.js';
import { podOf, toMonitorPod, type MonitorPod } from '../../core/replicas/monitor-objects.js';
import { nameTaken, type Obstacle } from '../../core/replicas/monitor-status.js';
import { keyOf } from '../../core/api/names.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import type { RawPod } from '../../core/scheduling/objects.js';
import { toObstacle } from './refusals.js';

interface Writer {
  kube: Pick<KubeClient, 'get' | 'create' | 'replace' | 'delete'>;
  events: Pick<EventRecorder, 'record'>;
  monitor: StateMonitor;
}

/** Stops at the first write that is refused. A pod's name that is taken holds up no other pod. */
export async function applyEffects(
  writer: Writer,
  effects: MonitorEffect[],
): Promise<Obstacle | undefined> {
  let obstacle: Obstacle | undefined;
  try {
    for (const effect of effects) {
      const taken = await apply(writer, effect);
      obstacle ??= taken;
    }
  } catch (error) {
    return toObstacle(error);
  }
  return obstacle;
}

async function apply(writer: Writer, effect: MonitorEffect): Promise<Obstacle | undefined> {
  const { kube, events, monitor } = writer;
  switch (effect.type) {
    case 'scale': {
      const { target, scale, replicas } = effect;
      const resized = { ...scale, spec: { replicas } };
      await kube.replace(TARGET_TYPES[target.kind], resized, { subresource: 'scale' });
      const message = `Scaled ${target.title} from ${scale.spec.replicas ?? 0} to ${replicas}`;
      events.record(monitor, { reason: 'Scaled', message });
      break;
    }
    case 'createPod':
      return createPod(writer, effect.index);
    case 'deletePod':
      await deletePod(writer, effect.pod, effect.why, effect.force);
      break;
    case 'rollPod':
      await dryRunCreate(writer, effect.pod.index);
      await deletePod(writer, effect.pod, 'the spec has changed');
      break;
    case 'createBudget':
      await kube.create(Resource.disruptionBudgets, effect.budget);
      break;
    case 'updateBudget':
      await kube.replace(Resource.disruptionBudgets, effect.budget);
      break;
    case 'deleteBudget': {
      const { metadata } = effect.budget;
      await kube.delete(Resource.disruptionBudgets, metadata, { uid: metadata.uid });
    }
  }
  return undefined;
}

async function createPod(writer: Writer, index: number): Promise<Obstacle | undefined> {
  const { kube, monitor, events } = writer;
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
  if (!raw) return createPod(writer, index);
  const existing = toMonitorPod(raw);
  // The pod of an earlier StateMonitor of this name is no obstacle: it is about to be collected.
  if (existing.owner?.name !== monitor.metadata.name) return nameTaken('Pod', key);
  const lostLabel = raw.metadata.labels?.app !== pod.metadata.labels?.app;
  if (lostLabel && existing.owner.uid === monitor.metadata.uid && !existing.terminatingAt) {
    await deletePod(writer, existing, 'it has lost its app label');
  }
  return undefined;
}

/** Throws if the API server would refuse the new pod, so that the old one is kept. */
async function dryRunCreate({ kube, monitor }: Writer, index: number): Promise<void> {
  try {
    const options = { fieldValidation: 'Strict', dryRun: 'All' } as const;
    await kube.create(Resource.pods, podOf(monitor, index), options);
  } catch (error) {
    // The old pod still holds the name, and its part of any quota.
    if (!isStatus(error, 409) && !messageOf(error).includes('exceeded quota')) throw error;
  }
}

async function deletePod(
  { kube, monitor, events }: Writer,
  pod: MonitorPod,
  why: string,
  force = false,
): Promise<void> {
  try {
    const gracePeriodSeconds = force ? 0 : undefined;
    await kube.delete(Resource.pods, pod, { uid: pod.uid, gracePeriodSeconds });
    events.record(monitor, { reason: 'PodDeleted', message: `Deleted pod ${keyOf(pod)}: ${why}` });
  } catch (error) {
    if (!isStatus(error, 409)) throw error;
  }
}
