// Reads what a cycle decides on: the target, its pods and its metrics.
import { unlessAborted } from '../../adapters/abort.js';
import type { Clock } from '../../adapters/clock.js';
import type { AutoscalerCache } from '../../adapters/kubernetes/autoscaler-cache.js';
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { messageOf } from '../../core/errors.js';
import { reasonToStandDown, type Scale } from '../../core/replicas/autoscalers.js';
import type { Observation } from '../../core/replicas/watermark-cycle.js';
import { Obstacle, rulesOf, type MetricRule } from '../../core/replicas/watermark-rules.js';
import {
  externalSample,
  readyPods,
  resourceSample,
  type PodUsage,
  type Sample,
  type TargetPod,
} from '../../core/replicas/watermark-samples.js';
import type { Watermark } from '../../core/api/watermark.js';
import { formatSelector } from '../../core/scheduling/selector-text.js';
import { formatDuration, SECOND } from '../../core/time.js';
import { ownPods } from './own-pods.js';

export interface Target {
  type: ResourceType;
  scale: Scale;
}

type Reader = Pick<KubeClient, 'get' | 'list' | 'typeOf' | 'servesGroup'>;

export interface ReadDependencies {
  kube: Reader;
  autoscalers: Pick<AutoscalerCache, 'all'>;
  clock: Clock;
  readTimeout?: number;
}

const NO_PROVIDER = {
  Resource: 'nothing serves metrics.k8s.io in this cluster. Install metrics-server',
  External:
    'nothing serves external.metrics.k8s.io in this cluster. Start the worker with --external-metrics, or install another provider',
};

/** With this annotation, every pod that the target's selector matches counts, whoever owns it. */
const SKIP_OWNER_CHECK = 'wpa.datadoghq.com/skip-owner-check';
const READ_TIMEOUT = 30 * SECOND;

/** Never takes longer than its timeout: a read that hangs becomes an obstacle on the resource. */
export async function observe(
  dependencies: ReadDependencies,
  watermark: Watermark,
): Promise<Observation & { target?: Target }> {
  const { readTimeout = READ_TIMEOUT } = dependencies;
  const deadline = AbortSignal.timeout(readTimeout);
  try {
    return await unlessAborted(readAll(dependencies, watermark), deadline);
  } catch (error) {
    if (!deadline.aborted) throw error;
    const message = `Reading the target, its pods and its metrics took over ${formatDuration(readTimeout)}`;
    return { obstacle: new Obstacle('ReadTimedOut', message) };
  }
}

async function readAll(
  { kube, autoscalers, clock }: ReadDependencies,
  watermark: Watermark,
): Promise<Observation & { target?: Target }> {
  const { namespace } = watermark.metadata;
  let currentReplicas: number | undefined;
  try {
    const rules = rulesOf(watermark.spec);
    const target = await orObstacle('FailedGetScale', () => readTarget(kube, watermark));
    const { name } = target.scale.metadata;
    const { replicas } = target.scale.spec;
    currentReplicas = target.scale.status.replicas;
    const shared = reasonToStandDown(watermark, autoscalers.all());
    if (shared) throw new Obstacle('TargetShared', shared);
    if (!replicas) throw new Obstacle('ScalingDisabled', `${name} is scaled to 0`);

    const pods = await orObstacle('FailedGetPods', () => readPods(kube, watermark, target));
    const ready = readyPods(rules, { name, currentReplicas }, pods, clock.now());
    const samples: Sample[] = [];
    for (const metric of rules.metrics) {
      const read = (): Promise<Sample> => readSample(kube, namespace, metric, ready);
      samples.push(await orObstacle(`FailedGet${metric.type}Metric`, read, `${metric.name}: `));
    }
    return { target, currentReplicas, rules, replicas, samples };
  } catch (error) {
    if (error instanceof Obstacle) return { currentReplicas, obstacle: error };
    throw error;
  }
}

async function readTarget(kube: Reader, { metadata, spec }: Watermark): Promise<Target> {
  const { apiVersion = '', kind, name } = spec.scaleTargetRef;
  // Datadog's controller ignores the version, so old manifests may name one that is gone.
  const version = /^($|apps\/|extensions\/)/.test(apiVersion) ? 'apps/v1' : apiVersion;
  const type = await kube.typeOf(version, kind);
  if (!type) throw new Error(`The cluster has no kind ${kind} in ${version}`);
  const ref = { namespace: metadata.namespace, name };
  const scale = await kube.get<Scale>(type, ref, { subresource: 'scale' });
  if (!scale) throw new Error(`${kind} ${name} does not exist, or has no scale subresource`);
  return { type, scale };
}

async function readPods(
  kube: Reader,
  watermark: Watermark,
  { type, scale }: Target,
): Promise<TargetPod[]> {
  const { namespace, annotations } = watermark.metadata;
  const { name } = scale.metadata;
  const labelSelector = scale.status.selector;
  if (!labelSelector) throw new Error(`The scale of ${name} has no selector`);
  const selected = await kube.list<TargetPod>(Resource.pods, { namespace, labelSelector });
  if (annotations?.[SKIP_OWNER_CHECK]?.toLowerCase() === 'true') return selected;
  const own = await ownPods(kube, { apiVersion: type.apiVersion, namespace, name }, selected);
  if (own.length > 0 || selected.length === 0) return own;
  throw new Obstacle(
    'NoReadyPods',
    `${name} owns none of the pods that its selector matches. To count them, annotate this resource ${SKIP_OWNER_CHECK}=true`,
  );
}

/** Reads through the API server, as an HPA does, so any metrics provider works. */
async function readSample(
  kube: Reader,
  namespace: string,
  metric: MetricRule,
  ready: ReturnType<typeof readyPods>,
): Promise<Sample> {
  const selection = { namespace, labelSelector: formatSelector(metric.selector) || undefined };
  const list = <T>(type: ResourceType): Promise<T[]> =>
    kube.list<T>(type, selection).catch(async (error: unknown) => {
      const isMissing = isStatus(error, 404) && !(await kube.servesGroup(type));
      throw isMissing ? new Error(NO_PROVIDER[metric.type]) : error;
    });
  if (metric.type === 'Resource') {
    const usages = await list<PodUsage>(Resource.podMetrics);
    return resourceSample(metric, usages, ready.names);
  }
  const type = { ...Resource.externalMetrics, plural: metric.name.toLowerCase() };
  const values = (await list<{ value: string }>(type)).map(({ value }) => value);
  return externalSample(metric, values, ready.count);
}

async function orObstacle<T>(reason: string, read: () => Promise<T>, subject = ''): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof Obstacle ? error : new Obstacle(reason, subject + messageOf(error));
  }
}
