import { counter, gauge } from './instruments.js';

const MONITOR = ['monitor'] as const;

export const STATE_MONITOR_METRICS = {
  stateMonitorNodes: gauge('state_monitor_nodes', 'The nodes that a StateMonitor counts.', MONITOR),
  stateMonitorDesiredReplicas: gauge(
    'state_monitor_desired_replicas',
    'The replicas that it is heading for.',
    MONITOR,
  ),
  stateMonitorCurrentReplicas: gauge(
    'state_monitor_current_replicas',
    'The replicas that it has.',
    MONITOR,
  ),
  stateMonitorReadyReplicas: gauge(
    'state_monitor_ready_replicas',
    'Its own pods that are Ready.',
    MONITOR,
  ),
  stateMonitorErrorsTotal: counter(
    'state_monitor_errors_total',
    "Passes that met an obstacle, by the Ready condition's reason, or failed (Error).",
    [...MONITOR, 'reason'],
  ),
};
