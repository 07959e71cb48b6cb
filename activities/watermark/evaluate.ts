// The reading half of a cycle: the target, its pods and its metrics.
import type { AutoscalerCache } from '../../adapters/kubernetes/autoscaler-cache.js';
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { messageOf } from '../../core/errors.js';
import { reasonToStandDown } from '../../core/replicas/autoscalers.js';
import { decide } from '../../core/replicas/watermark-decision.js';
import {
  Obstacle,
  rulesOf,
  SKIP_OWNER_CHECK,
  skipsOwnerCheck,
  type MetricRule,
} from '../../core/replicas/watermark-rules.js';
import {
  externalSample,
  readyPods,
  resourceSample,
  type PodUsage,
  type Sample,
  type TargetPod,
} from '../../core/replicas/watermark-samples.js';
import type { Cycle } from '../../core/replicas/watermark-status.js';
import type { KubeObject } from '../../core/api/object.js';
import type { Watermark } from '../../core/api/watermark.js';
import { formatSelector } from '../../core/scheduling/selector-text.js';
import { ownPods } from './own-pods.js';

interface Scale extends KubeObject {
  spec: { replicas?: number };
  status: { replicas: number; selector?: string };
}

export interface Target {
  type: ResourceType;
  scale: Scale;
}

export interface ReadDependencies {
  kube: KubeClient;
  autoscalers: Pick<AutoscalerCache, 'all'>;
}

const NO_PROVIDER = {
  Resource: 'nothing serves metrics.k8s.io in this cluster. Install metrics-server',
  External:
    'nothing serves external.metrics.k8s.io in this cluster. Start the worker with --external-metrics, or install another provider',
};

export async function evaluate(
  { kube, autoscalers }: ReadDependencies,
  watermark: Watermark,
): Promise<Cycle & { target?: Target }> {
  const { namespace } = watermark.metadata;
  let currentReplicas: number | undefined;
  try {
    const rules = rulesOf(watermark.spec);
    const target = await orObstacle('FailedGetScale', () => readTarget(kube, watermark));
    const {
      metadata: { name },
      spec,
      status,
    } = target.scale;
    currentReplicas = status.replicas;
    const shared = reasonToStandDown(watermark, autoscalers.all());
    if (shared) throw new Obstacle('TargetShared', shared);
    if (!spec.replicas) throw new Obstacle('ScalingDisabled', `${name} is scaled to 0`);

    const pods = await orObstacle('FailedGetPods', () => readPods(kube, watermark, target));
    const ready = readyPods(rules, { name, currentReplicas }, pods, Date.now());
    const samples: Sample[] = [];
    for (const metric of rules.metrics) {
      const read = (): Promise<Sample> => readSample(kube, namespace, metric, ready);
      samples.push(await orObstacle(`FailedGet${metric.type}Metric`, read, `${metric.name}: `));
    }
    const decision = decide(rules, spec.replicas, samples, watermark.status, Date.now());
    return { target, currentReplicas, decision };
  } catch (error) {
    if (error instanceof Obstacle) return { currentReplicas, obstacle: error };
    throw error;
  }
}

async function readTarget(kube: KubeClient, { metadata, spec }: Watermark): Promise<Target> {
  const { apiVersion = '', kind, name } = spec.scaleTargetRef;
  // Old manifests name versions that are gone, and Datadog's controller never looked at them.
  const version = /^($|apps\/|extensions\/)/.test(apiVersion) ? 'apps/v1' : apiVersion;
  const type = await kube.typeOf(version, kind);
  if (!type) throw new Error(`The cluster has no kind ${kind} in ${version}`);
  const ref = { namespace: metadata.namespace, name };
  const scale = await kube.get<Scale>(type, ref, { subresource: 'scale' });
  if (!scale) throw new Error(`${kind} ${name} does not exist, or has no scale subresource`);
  return { type, scale };
}

async function readPods(
  kube: KubeClient,
  watermark: Watermark,
  { type, scale }: Target,
): Promise<TargetPod[]> {
  const { namespace } = watermark.metadata;
  const { name } = scale.metadata;
  const labelSelector = scale.status.selector;
  if (!labelSelector) throw new Error(`The scale of ${name} has no selector`);
  const selected = await kube.list<TargetPod>(Resource.pods, { namespace, labelSelector });
  if (skipsOwnerCheck(watermark)) return selected;
  const own = await ownPods(kube, { apiVersion: type.apiVersion, namespace, name }, selected);
  if (own.length > 0 || selected.length === 0) return own;
  throw new Obstacle(
    'NoReadyPods',
    `${name} owns none of the pods that its selector matches. To count them, annotate this resource ${SKIP_OWNER_CHECK}=true`,
  );
}

/** Through the API server, as an HPA does, so any provider of these two APIs will do. */
async function readSample(
  kube: KubeClient,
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
  const items = await list<{ value: string }>(type);
  return externalSample(
    metric,
    items.map(({ value }) => value),
    ready.count,
  );
}

async function orObstacle<T>(reason: string, read: () => Promise<T>, subject = ''): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof Obstacle ? error : new Obstacle(reason, subject + messageOf(error));
  }
}
