import type { Client } from '@temporalio/client';
import type { KubeClient } from '../adapters/kubernetes/client.js';
import type { EventRecorder } from '../adapters/kubernetes/events.js';
import type { Logger } from '../adapters/telemetry/logger.js';
import type { Metrics } from '../adapters/telemetry/metrics.js';
import type { WorkerOptions } from './options.js';

export interface WorkerContext {
  options: WorkerOptions;
  kube: KubeClient;
  log: Logger;
  metrics: Metrics;
  events: EventRecorder;
}

/** What the worker process runs. The process knows nothing of nodes or clouds. */
export interface Feature {
  activities: object;
  /**
   * Turns watches into signals until told to stop. Called each time this replica becomes the
   * leader, or at once without election. `searchAttributes` says whether workflows may set ours.
   */
  lead(temporal: Client, until: AbortSignal, searchAttributes: boolean): void;
  /** The whole job under --dry-run: logs what it would do, until told to stop. */
  observe(until: AbortSignal): Promise<void>;
  /** Why the feature cannot work yet, if it cannot. */
  ready(): string | undefined;
  /** Rejects, with the cause, when the cloud does not answer to our credentials. */
  checkCloud(): Promise<void>;
  stop(): Promise<void>;
}

export type StartFeature = (context: WorkerContext) => Promise<Feature>;
