import { counter, gauge } from './instruments.js';

const MONITOR = ['monitor'] as const;

export const STATE_MONITOR_METRICS = {
  stateMonitorNodes: gauge('The nodes that a StateMonitor counts.', MONITOR),
  stateMonitorDesiredReplicas: gauge('The replicas that it is heading for.', MONITOR),
  stateMonitorCurrentReplicas: gauge('The replicas that it has.', MONITOR),
  stateMonitorReadyReplicas: gauge('Its own pods that are Ready.', MONITOR),
  stateMonitorErrorsTotal: counter(
    "Passes that met an obstacle, by the Ready condition's reason, or failed (Error).",
    [...MONITOR, 'reason'],
  ),
};
