// The workload that a StateMonitor sizes in place of pods of its own.
import type { StateMonitor, StateMonitorSpec } from '../api/state-monitor.js';

export interface Target extends NonNullable<StateMonitorSpec['scaleTargetRef']> {
  namespace: string;
  /** Such as `Deployment kube-system/coredns`. It tells one target from another. */
  title: string;
}

export function targetOf({ spec }: StateMonitor): Target | undefined {
  const { namespace, scaleTargetRef } = spec;
  if (!scaleTargetRef) return undefined;
  const { kind, name } = scaleTargetRef;
  return { kind, namespace, name, title: `${kind} ${namespace}/${name}` };
}
