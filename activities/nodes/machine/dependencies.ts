import type { Clock } from '../../../adapters/clock.js';
import type { KubeClient } from '../../../adapters/kubernetes/client.js';
import type { EventRecorder } from '../../../adapters/kubernetes/events.js';
import type { Store } from '../../../adapters/kubernetes/store.js';
import type { WorkloadClient } from '../../../adapters/kubernetes/workloads.js';
import type { Planner } from '../../../adapters/planner/planner.js';
import type { Metrics } from '../../../adapters/telemetry/metrics.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { MarkedNode } from '../../../core/lifecycle/node-marks.js';
import type { Timings } from '../../../core/lifecycle/timings.js';
import type { WorldSources } from '../world.js';

/** What a machine's activities need. */
export interface MachineDependencies extends WorldSources {
  clock: Clock;
  kube: WorkloadClient & Pick<KubeClient, 'create'>;
  groups: Pick<Store<NodeGroup>, 'read' | 'editStatus'>;
  records: Pick<Store<VpsieNode>, 'read' | 'edit' | 'editStatus' | 'delete' | 'removeFinalizer'>;
  nodes: Pick<Store<MarkedNode>, 'edit' | 'delete'>;
  planner: Pick<Planner, 'ask'>;
  events: Pick<EventRecorder, 'record'>;
  metrics: Metrics;
  timings: Timings;
  /** When this worker started. */
  startedAt: number;
}
