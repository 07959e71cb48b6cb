// Reads what a StateMonitor's decision rests on.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { TARGET_TYPES, type MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { Scale } from '../../core/replicas/autoscalers.js';
import type { MonitorWorld } from '../../core/replicas/monitor-decision.js';
import { baseNameOf, MONITOR_POD_SELECTOR } from '../../core/replicas/monitor-objects.js';
import { toMonitorPod, type Manifest } from '../../core/replicas/monitor-objects.js';
import type { Obstacle } from '../../core/replicas/monitor-status.js';
import { targetOf } from '../../core/replicas/monitor-target.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';
import type { RawPod } from '../../core/scheduling/objects.js';
import { toObstacle } from './refusals.js';

export interface ReadDependencies {
  kube: Pick<KubeClient, 'get' | 'list'>;
  cache: Pick<MonitorCache, 'currentNodes'> & {
    autoscalers: Pick<MonitorCache['autoscalers'], 'all'>;
  };
  /** Where pods may be written. */
  namespaces: string[];
}

interface Read<T> {
  value?: T;
  refusal?: Obstacle;
}

/** Pods come from the API server, since a stale cache could take two of them down at once. */
export async function observe(
  { kube, cache, namespaces }: ReadDependencies,
  monitor: StateMonitor,
): Promise<MonitorWorld> {
  const home = monitor.spec.namespace;
  const target = targetOf(monitor);
  // Every namespace is searched, because the spec may have named another one before.
  const readPods = (namespace: string): Promise<Read<RawPod[]>> =>
    unlessForbidden(kube.list(Resource.pods, { namespace, labelSelector: MONITOR_POD_SELECTOR }));
  const readBudget = (namespace: string): Promise<Read<Manifest | undefined>> =>
    unlessForbidden(kube.get(Resource.disruptionBudgets, { namespace, name: baseNameOf(monitor) }));
  const [nodes, namespace, pods, budgets, scale] = await Promise.all([
    cache.currentNodes(),
    kube.get(Resource.namespaces, { name: home }),
    Promise.all(namespaces.map(readPods)),
    Promise.all(namespaces.map(readBudget)),
    target &&
      unlessForbidden(kube.get<Scale>(TARGET_TYPES[target.kind], target, { subresource: 'scale' })),
  ]);
  const atHome = namespaces.indexOf(home);
  return {
    monitor,
    nodes,
    autoscalers: cache.autoscalers.all(),
    namespaces,
    namespaceExists: namespace !== undefined,
    pods: pods
      .flatMap(({ value = [] }) => value.map(toMonitorPod))
      .filter(({ owner }) => owner?.uid === monitor.metadata.uid),
    scale: scale?.value,
    budgets: budgets.flatMap(({ value }) => value ?? []),
    replicasUnreadable: (scale ?? pods[atHome])?.refusal,
    budgetUnreadable: budgets[atHome]?.refusal,
  };
}

async function unlessForbidden<T>(call: Promise<T>): Promise<Read<T>> {
  try {
    return { value: await call };
  } catch (error) {
    if (!isStatus(error, 403)) throw error;
    return { refusal: toObstacle(error) };
  }
}
