// Applies the plan of a cycle: the status, the target's replicas and the Event.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { isRefused } from '../../adapters/kubernetes/refusals.js';
import type { Store } from '../../adapters/kubernetes/store.js';
import { isSameJson } from '../../core/json.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { messageOf } from '../../core/errors.js';
import { planCycle, type CyclePlan } from '../../core/replicas/watermark-cycle.js';
import type { WatermarkReport } from '../../core/replicas/watermark-report.js';
import { Obstacle } from '../../core/replicas/watermark-rules.js';
import { findCondition } from '../../core/api/conditions.js';
import type { Watermark } from '../../core/api/watermark.js';
import { observe, type ReadDependencies, type Target } from './observe.js';

export interface WatermarkDependencies extends ReadDependencies {
  kube: ReadDependencies['kube'] & Pick<KubeClient, 'replace' | 'may'>;
  store: Pick<Store<Watermark>, 'read' | 'edit' | 'removeFinalizer'>;
  events: Pick<EventRecorder, 'record'>;
  metrics: Pick<Metrics, 'watermarkScalingsTotal'>;
}

/**
 * The workflow's cycle. Undefined if the resource or its target changed meanwhile.
 *
 * The status is written first, by compare-and-swap. That makes one of two workers the winner, lets
 * a pause win over a cycle under way, and means that a crash can lose a step but never repeat one.
 */
export async function runCycle(
  dependencies: WatermarkDependencies,
  watermark: Watermark,
): Promise<WatermarkReport | undefined> {
  const { kube, clock } = dependencies;
  const observed = await observe(dependencies, watermark);
  const plan = planCycle(watermark, observed, clock.now());
  const written = await writeStatus(kube, watermark, plan.status);
  if (!written) return undefined;
  try {
    if (plan.scale && observed.target) {
      const resized = { ...observed.target.scale, spec: { replicas: plan.scale.to } };
      await kube.replace(observed.target.type, resized, { subresource: 'scale' });
    }
    return announce(dependencies, watermark, plan);
  } catch (error) {
    if (isStatus(error, 409)) {
      await writeStatus(kube, written, watermark.status);
      return undefined;
    }
    const obstacle = new Obstacle('FailedUpdateScale', messageOf(error));
    const { currentReplicas } = observed;
    const failed = planCycle(watermark, { currentReplicas, obstacle }, clock.now());
    // Unless it was refused, the write may have gone through, so the forbidden windows start.
    const { lastScaleTime } = (isRefused(error) ? watermark : written).status ?? {};
    await writeStatus(kube, written, { ...failed.status, lastScaleTime });
    return announce(dependencies, watermark, failed);
  }
}

/**
 * The leader's cycle, which never scales. It writes a value that has only drifted, and returns true
 * for any other change, which it leaves to the workflow.
 */
export async function checkWatermark(
  dependencies: WatermarkDependencies,
  watermark: Watermark,
): Promise<boolean> {
  const { kube, clock } = dependencies;
  const observed = await observe(dependencies, watermark);
  const plan = planCycle(watermark, observed, clock.now());
  if (plan.scale && observed.target) {
    return !(await isStillForbidden(kube, watermark, observed.target));
  }
  if (plan.needsWorkflow) return true;
  if (await writeStatus(kube, watermark, plan.status)) announce(dependencies, watermark, plan);
  return false;
}

/** Keeps a missing permission from waking the workflow every period for a write that must fail. */
async function isStillForbidden(
  kube: WatermarkDependencies['kube'],
  { metadata, status }: Watermark,
  { type, scale }: Target,
): Promise<boolean> {
  const { reason } = findCondition(status?.conditions, 'ScalingActive') ?? {};
  const isEdited = status?.observedGeneration !== metadata.generation;
  if (reason !== 'FailedUpdateScale' || isEdited) return false;
  const { namespace, name } = scale.metadata;
  return !(await kube.may({ verb: 'update', type, subresource: 'scale', namespace, name }));
}

async function writeStatus(
  kube: WatermarkDependencies['kube'],
  watermark: Watermark,
  status: Watermark['status'],
): Promise<Watermark | undefined> {
  if (isSameJson(status, watermark.status)) return watermark;
  try {
    const options = { subresource: 'status' };
    return await kube.replace<Watermark>(Resource.watermarks, { ...watermark, status }, options);
  } catch (error) {
    if (isStatus(error, 404, 409)) return undefined;
    throw error;
  }
}

function announce(
  { events, metrics }: WatermarkDependencies,
  watermark: Watermark,
  { scale, event, report }: CyclePlan,
): WatermarkReport {
  const { namespace, name } = watermark.metadata;
  if (event) events.record(watermark, event);
  if (scale) {
    const direction = scale.to > scale.from ? 'up' : 'down';
    metrics.watermarkScalingsTotal.inc({ namespace, watermark: name, direction });
  }
  return report;
}
