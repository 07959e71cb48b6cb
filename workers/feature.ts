import type { Client } from '@temporalio/client';
import type { Access, KubeClient } from '../adapters/kubernetes/client.js';
import type { EventRecorder } from '../adapters/kubernetes/events.js';
import type { ResourceType } from '../adapters/kubernetes/paths.js';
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
  checkCloud?(): Promise<void>;
  stop(): void | Promise<void>;
}

/** The answer to `ready` of a feature that needs only these watches. */
export function watchProblem(...watches: { healthy: boolean }[]): string | undefined {
  return watches.every(({ healthy }) => healthy)
    ? undefined
    : 'A watch of the API server is cut off';
}

/** What a feature needs of the cluster. The worker checks it before the feature starts. */
export interface Needs {
  crds: ResourceType[];
  access: Access[];
  /** These are not checked at the start. A resource that needs a missing one says so. */
  accessInUse?: Access[];
}

/** Light to import: `start` loads the rest, so that a feature that is off costs no memory. */
export interface FeatureModule {
  /** Set if the feature serves something without Temporal, so that the worker starts while Temporal is down. */
  worksWithoutTemporal?: boolean;
  workflowTypes: string[];
  isOn(options: WorkerOptions): boolean;
  needs(options: WorkerOptions): Needs;
  start(context: WorkerContext): Promise<Feature>;
}

/** Starts them side by side, as one feature. If one cannot start, none is left running. */
export async function startAll(
  modules: FeatureModule[],
  context: WorkerContext,
): Promise<Required<Feature>> {
  const starts = await Promise.allSettled(modules.map((module) => module.start(context)));
  const features = starts.flatMap((start) => (start.status === 'fulfilled' ? start.value : []));
  const each = async (act: (feature: Feature) => Promise<void>): Promise<void> =>
    void (await Promise.all(features.map(act)));
  const stop = (): Promise<void> => each(async (feature) => feature.stop());
  const failure = starts.find((start) => start.status === 'rejected');
  if (failure) {
    await stop();
    throw failure.reason;
  }
  return {
    activities: Object.fromEntries(
      features.flatMap(({ activities }) => Object.entries(activities)),
    ),
    lead: (...leadership) => features.forEach((feature) => feature.lead(...leadership)),
    observe: (until) => each((feature) => feature.observe(until)),
    ready: () => features.map((feature) => feature.ready()).find(Boolean),
    checkCloud: () => each(async (feature) => feature.checkCloud?.()),
    stop,
  };
}
