// The writing half of a cycle: the status, the target's replicas and Events.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { isSameJson } from '../../adapters/kubernetes/store.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { messageOf } from '../../core/errors.js';
import { isDue } from '../../core/replicas/watermark-decision.js';
import { reportOf, type WatermarkReport } from '../../core/replicas/watermark-report.js';
import { isPaused, Obstacle } from '../../core/replicas/watermark-rules.js';
import { scales, statusAfter, type Cycle } from '../../core/replicas/watermark-status.js';
import { findCondition } from '../../core/api/conditions.js';
import type { Watermark } from '../../core/api/watermark.js';
import { evaluate, type ReadDependencies, type Target } from './evaluate.js';

export interface CycleDependencies extends ReadDependencies {
  events: EventRecorder;
  metrics: Metrics;
}

/**
 * Undefined if the resource or its target changed meanwhile, so that the decision is void.
 *
 * The status is written first, by compare-and-swap. That makes one of two workers the winner, lets
 * a pause win over a cycle under way, and means that a crash can lose a step but never repeat one.
 */
export async function runCycle(
  dependencies: CycleDependencies,
  watermark: Watermark,
): Promise<WatermarkReport | undefined> {
  const { kube } = dependencies;
  const cycle = await evaluate(dependencies, watermark);
  const written = await writeStatus(kube, watermark, statusAfter(watermark, cycle, Date.now()));
  if (!written) return undefined;
  const { decision, target } = cycle;
  if (!decision || !target || !scales(watermark, decision)) {
    return announce(dependencies, watermark, cycle);
  }
  try {
    await resize(kube, target, decision.replicas);
    return announce(dependencies, watermark, cycle);
  } catch (error) {
    if (isStatus(error, 409)) return void (await writeStatus(kube, written, watermark.status));
    const obstacle = new Obstacle('FailedUpdateScale', messageOf(error));
    const failed = { currentReplicas: cycle.currentReplicas, obstacle };
    // A refusal starts no window. Any other failure may have been a step, so its window stays.
    const { lastScaleTime } =
      (isStatus(error, 400, 403, 404, 422) ? watermark : written).status ?? {};
    await writeStatus(kube, written, {
      ...statusAfter(watermark, failed, Date.now()),
      lastScaleTime,
    });
    return announce(dependencies, watermark, failed);
  }
}

async function resize(kube: KubeClient, { type, scale }: Target, replicas: number): Promise<void> {
  await kube.replace(type, { ...scale, spec: { replicas } }, { subresource: 'scale' });
}

async function writeStatus(
  kube: KubeClient,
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
  { events, metrics }: CycleDependencies,
  watermark: Watermark,
  cycle: Cycle,
): WatermarkReport {
  const report = reportOf(watermark, cycle);
  const { decision, obstacle } = cycle;
  const { namespace, name } = watermark.metadata;
  const message = report.summary;
  if (obstacle) {
    const { reason } = obstacle;
    const isNew = findCondition(watermark.status?.conditions, 'ScalingActive')?.reason !== reason;
    if (isNew) events.record(watermark, { reason, message, warning: reason !== 'ScalingDisabled' });
  } else if (scales(watermark, decision)) {
    const direction = decision.replicas > decision.from ? 'up' : 'down';
    metrics.watermarkScalingsTotal.inc({ namespace, watermark: name, direction });
    events.record(watermark, { reason: 'Scaled', message });
  } else if (isDue(decision) && !isPaused(watermark)) {
    events.record(watermark, { reason: 'DryRun', message });
  }
  return report;
}
