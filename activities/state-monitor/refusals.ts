import { isStatus } from '../../adapters/kubernetes/client.js';
import { isDenial } from '../../adapters/kubernetes/refusals.js';
import { messageOf } from '../../core/errors.js';
import type { Obstacle } from '../../core/replicas/monitor-status.js';

/** Turns the API server's refusal into an obstacle. Any other failure is thrown, to be retried. */
export function toObstacle(error: unknown): Obstacle {
  const message = messageOf(error);
  // An admission webhook that is down answers 500, and may do so for hours.
  const isWebhookDown = isStatus(error, 500) && message.includes('failed calling webhook');
  if (!isDenial(error) && !isWebhookDown) throw error;
  // Quotas and admission policies answer 403 too.
  const [, denied] = /cannot \w+ resource "([^"]+)"/.exec(message) ?? [];
  if (!denied) return { reason: 'Refused', message };
  // A target is often in kube-system, so suggest only the narrow role there, never the pods' one.
  const fix = denied.endsWith('/scale')
    ? "Add it to the chart's stateMonitor.targetNamespaces, or copy the Role and RoleBinding vpsie-autoscaler-monitor-targets there."
    : "Add it to the chart's stateMonitor.namespaces, or add the Roles and RoleBindings of deploy/state-monitor/monitoring.yaml there.";
  return { reason: 'NamespaceForbidden', message: `${message}. ${fix}` };
}
