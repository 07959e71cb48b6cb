import type { Connection } from '@temporalio/client';
import { STEERING_CONNECTIONS } from '../../activities/nodes/autoscaler/steering-writer.js';
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { createActivities } from '../../activities/nodes/index.js';
import { systemClock } from '../../adapters/clock.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { Planner } from '../../adapters/planner/planner.js';
import { messageOf } from '../../core/errors.js';
import { Finalizer, refOf } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Feature, WorkerContext } from '../feature.js';
import { listenToRequests } from '../provisioning-requests/triggers.js';
import { reportOnConfigs } from './config-reporter.js';
import type { DecisionHealth } from './decision-health.js';
import { holdNewNodes } from './early-holds.js';
import { exportGauges } from './gauges.js';
import { Leader } from './leader.js';
import { refuseGoCrds, tellOfInheritance } from './migration.js';
import { Observer } from './observer.js';
import { openSources, type Sources } from './sources.js';
import { StatusReporter } from './status-reporter.js';
import { listen, type ChangeListener } from './triggers.js';

/** Machines get few connections, so that plans, claims and the lease go first on a busy API server. */
const MACHINE_CONNECTIONS = 8;
const HOLD_CONNECTIONS = 32;

export async function startNodeScaling(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics, events } = context;
  await refuseGoCrds(context);
  const planner = new Planner();
  const sources = await openSources(kube, options, { log, metrics });
  let term: AbortSignal | undefined;
  const wire = (client: KubeClient): Dependencies => ({
    ...sources,
    kube: client,
    log,
    metrics,
    events,
    planner,
    groups: new Store(client, Resource.nodeGroups),
    records: new Store(client, Resource.vpsieNodes, { untracked: true }),
    nodes: new Store(client, Resource.nodes),
    clock: systemClock,
    timings: options,
    startedAt: Date.now(),
    isLeader: () => term?.aborted === false,
    mayPatchPods: options.patchPods && !options.dryRun,
  });
  const dependencies = wire(kube);
  const lane = (): Dependencies => wire(kube.lane(MACHINE_CONNECTIONS));
  // A hold must be on before its Node is Ready, so it may not queue behind other writes.
  const holding = wire(kube.lane(HOLD_CONNECTIONS));
  const reporter = new StatusReporter(context, sources);
  exportGauges(metrics, sources);
  warnOfBadSecret(sources, context);
  tellOfInheritance(sources.policy.current, log);

  // Every replica watches, but only the leader signals workflows.
  let listener: Partial<ChangeListener> | undefined;
  let health: DecisionHealth | undefined;
  metrics.onScrape(() => metrics.decisionsStalled.set(health?.problem() ? 1 : 0));
  listen(sources, {
    autoscaler: () => listener?.autoscaler?.(),
    confirmed: (record) => listener?.confirmed?.(record),
    group: (group) => listener?.group?.(group),
    machine: (record, isNew) => listener?.machine?.(record, isNew),
  });
  if (sources.requests) listenToRequests(sources.requests, () => listener?.autoscaler?.());
  sources.cache.records.onChange((_, record) => {
    if (record && !options.dryRun) keepIfOrphaned(dependencies, record);
  });

  return {
    activities: createActivities({
      deciding: dependencies,
      launching: lane(),
      stepping: lane(),
      removing: lane(),
      steering: wire(kube.lane(STEERING_CONNECTIONS)),
    }),
    lead(temporal, until, searchAttributes) {
      const leader = new Leader(dependencies, { temporal, until, searchAttributes, log, metrics });
      term = until;
      listener = leader;
      health = leader.health;
      holdNewNodes(holding, until);
      void leader.run();
      void reportOnConfigs(dependencies, until);
      void reporter.run((temporal.connection as Connection).options.address, until);
    },
    observe(until) {
      const observer = new Observer(dependencies);
      listener = observer;
      return observer.run(until);
    },
    ready: () =>
      sources.cache.healthy ? health?.problem() : 'A watch of the API server is cut off',
    checkCloud: () => sources.clouds.check(),
    async stop() {
      sources.stop();
      await planner.stop();
    },
  };
}

/** The worker carries on, since the Secret is read again as soon as it changes. */
function warnOfBadSecret({ clouds }: Sources, { log }: WorkerContext): void {
  try {
    for (const cloud of clouds.inUse()) cloud.checkCredentials?.();
  } catch (error) {
    log.warn(messageOf(error));
  }
}

/**
 * `kubectl delete --cascade=orphan` sets a finalizer that the garbage collector soon removes, so
 * the request is written down as a policy, where the machine's workflow will find it.
 */
function keepIfOrphaned({ records, log }: Dependencies, record: VpsieNode): void {
  const { deletionTimestamp, finalizers } = record.metadata;
  if (!deletionTimestamp || !finalizers?.includes(Finalizer.orphan)) return;
  records
    .edit(refOf(record), (old) => ({ ...old, spec: { ...old.spec, deletionPolicy: 'Retain' } }))
    .catch((error: unknown) => log.warn(`Could not mark a machine as kept: ${messageOf(error)}`));
}
