// What the steps of one pass over a StateMonitor share.
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import type { MonitorCache } from '../../adapters/kubernetes/monitor-cache.js';
import type { Metrics } from '../../adapters/telemetry/metrics.js';
import { messageOf } from '../../core/errors.js';
import type { Obstacle } from '../../core/replicas/monitor-status.js';
import type { StateMonitor } from '../../core/api/state-monitor.js';

export interface MonitorDependencies {
  kube: KubeClient;
  cache: MonitorCache;
  events: EventRecorder;
  metrics: Metrics;
  /** Where pods may be written. */
  namespaces: string[];
  syncPeriod: number;
}

export interface Pass extends MonitorDependencies {
  monitor: StateMonitor;
  desired: number;
}

/** Turns the API server's refusal into an obstacle. Any other failure is thrown, to be retried. */
export function toObstacle(error: unknown): Obstacle {
  const message = messageOf(error);
  // An admission webhook that is down answers 500, and may do so for hours.
  const isWebhookDown = isStatus(error, 500) && message.includes('failed calling webhook');
  if (!isStatus(error, 400, 403, 422) && !isWebhookDown) throw error;
  // Quotas and admission policies answer 403 too.
  const [, denied] = /cannot \w+ resource "([^"]+)"/.exec(message) ?? [];
  if (!denied) return { reason: 'Refused', message };
  // A target's namespace, often kube-system, must not be opened to our pods.
  const fix = denied.endsWith('/scale')
    ? "Add it to the chart's stateMonitor.targetNamespaces, or copy the Role and RoleBinding vpsie-autoscaler-monitor-targets there."
    : "Add it to the chart's stateMonitor.namespaces, or add the Roles and RoleBindings of deploy/state-monitor/monitoring.yaml there.";
  return { reason: 'NamespaceForbidden', message: `${message}. ${fix}` };
}

/** Resolves to undefined when it is forbidden. */
export async function ifAllowed<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isStatus(error, 403)) return undefined;
    throw error;
  }
}

export function nameTaken(kind: string, key: string): Obstacle {
  const message = `${kind} ${key} is not this StateMonitor's, and is left alone. Remove it, or rename the StateMonitor.`;
  return { reason: 'NameTaken', message };
}
