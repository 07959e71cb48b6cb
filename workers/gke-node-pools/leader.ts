// Google cannot be watched, so pools are polled from here. A pool at rest then adds no history.
import { assess, type Assessment } from '../../activities/gke-node-pools/assess.js';
import type { PoolDependencies } from '../../activities/gke-node-pools/dependencies.js';
import { hasNews, needsWorkflow } from '../../activities/gke-node-pools/index.js';
import { pause } from '../../adapters/abort.js';
import type { Logger } from '../../adapters/telemetry/logger.js';
import { messageOf } from '../../core/errors.js';
import { findCondition } from '../../core/api/conditions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { Finalizer, keyOf, refOf } from '../../core/api/names.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { DispatcherOptions } from '../dispatcher.js';
import { leadResources } from '../resource-workflows.js';

export interface LeaderContext {
  dependencies: PoolDependencies;
  all: () => GkeNodePool[];
  period: number;
  log: Logger;
}

/** Keeps a workflow running for each resource. Returns the way to wake one. */
export function leadPools(
  leader: LeaderContext,
  options: DispatcherOptions,
): (pool: GkeNodePool) => void {
  const wake = leadResources(options, {
    type: 'gkeNodePool',
    kind: 'GcpGkeNodePool',
    all: leader.all,
    idOf: (pool) => WorkflowId.gkeNodePool(refOf(pool)),
    read: (pool) => leader.dependencies.pools.read(refOf(pool)),
    finalizer: Finalizer.gkeNodePool,
    byNameEvery: leader.period,
  });
  void poll(leader, options.until, (assessment) => {
    if (assessment.trouble?.kind !== 'Transient' && hasNews(assessment)) wake(assessment.resource);
  });
  return wake;
}

/** --dry-run: the same decisions, logged and not acted on. */
export function observePools(leader: LeaderContext, until: AbortSignal): Promise<void> {
  const logged = new Map<string, string>();
  return poll(leader, until, ({ resource, status, step }) => {
    const nodePool = keyOf(resource.metadata);
    const { message = '' } = findCondition(status.conditions, 'Synced') ?? {};
    if (logged.get(nodePool) === message) return;
    logged.set(nodePool, message);
    leader.log.info({ nodePool, request: step?.write }, `Dry run: ${message}`);
  });
}

async function poll(
  { dependencies, all, period, log }: LeaderContext,
  until: AbortSignal,
  report: (assessment: Assessment) => void,
): Promise<void> {
  while (!until.aborted) {
    for (const pool of all().filter(needsWorkflow)) {
      try {
        const assessment = until.aborted ? undefined : await assess(dependencies, refOf(pool));
        if (assessment) report(assessment);
      } catch (error) {
        const nodePool = keyOf(pool.metadata);
        if (!until.aborted) log.warn({ nodePool }, `Could not look at it: ${messageOf(error)}`);
      }
    }
    await pause(period, until);
  }
}
