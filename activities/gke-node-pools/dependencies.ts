import type { GoogleClient } from '../../providers/gke/google/client.js';
import type { Clock } from '../../adapters/clock.js';
import type { EventRecorder } from '../../adapters/kubernetes/events.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import type { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import type { Store } from '../../adapters/kubernetes/store.js';
import type { WorkloadClient } from '../../adapters/kubernetes/workloads.js';
import type { MarkedNode } from '../../core/lifecycle/node-marks.js';
import type { Surveyor } from './survey.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';

/** What a pool's activities need. */
export interface PoolDependencies {
  clock: Clock;
  kube: WorkloadClient;
  google: GoogleClient;
  surveyor: Pick<Surveyor, 'recall' | 'survey'>;
  pools: Pick<Store<GkeNodePool>, 'read' | 'edit' | 'editStatus' | 'removeFinalizer'>;
  nodes: Pick<Store<MarkedNode>, 'edit'>;
  stopSwitch: Pick<StopSwitch, 'isSet'>;
  events: Pick<EventRecorder, 'record'>;
  timings: { retryPeriod: number; drainSettle: number; detachTimeout: number };
  /** The name of the pod that we run in, if we do. */
  podName: string;
  /** When this worker started. */
  startedAt: number;
}

/** These are read only if a pod claims devices. */
export const DEVICE_INPUTS = [
  Resource.deviceClasses,
  Resource.resourceSlices,
  Resource.resourceClaims,
  Resource.resourceClaimTemplates,
];

/** Enough to tell whether a pod may be evicted, where it could run, and whether its volume could follow. */
export const DRAIN_INPUTS = [
  Resource.nodes,
  Resource.pods,
  Resource.disruptionBudgets,
  Resource.namespaces,
  Resource.volumes,
  Resource.claims,
  Resource.storageClasses,
  Resource.csiNodes,
];
