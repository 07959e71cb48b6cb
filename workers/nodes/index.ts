import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { createActivities } from '../../activities/nodes/index.js';
import { systemClock } from '../../adapters/clock.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { Planner } from '../../adapters/planner/planner.js';
import { messageOf } from '../../core/errors.js';
import { refOf } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Feature, WorkerContext } from '../feature.js';
import { reportOnConfigs } from './config-reporter.js';
import type { DecisionHealth } from './decision-health.js';
import { exportGauges } from './gauges.js';
import { exportHealthGauges } from './health-gauges.js';
import { Leader } from './leader.js';
import { refuseGoCrds, tellOfInheritance } from './migration.js';
import { Observer } from './observer.js';
import { openSources, type Sources } from './sources.js';
import { isBeingOrphaned, listen, type ChangeListener } from './triggers.js';

/** Machines get few connections, so that plans, claims and the lease go first on a busy API server. */
const MACHINE_CONNECTIONS = 8;

export async function startNodeScaling(context: WorkerContext): Promise<Feature> {
  const { kube, options, log, metrics } = context;
  await refuseGoCrds(context);
  const planner = new Planner();
  const sources = await openSources(kube, options, { log, metrics });
  const dependencies = wire(context, sources, planner);
  const lane = (): Dependencies =>
    wire({ ...context, kube: kube.lane(MACHINE_CONNECTIONS) }, sources, planner);
  exportGauges(metrics, sources.cache);
  exportHealthGauges(metrics, sources);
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
  if (!options.dryRun) {
    sources.cache.records.onChange((_, record) => {
      if (record && isBeingOrphaned(record)) keepMachine(dependencies, record);
    });
  }

  return {
    activities: createActivities({ deciding: dependencies, stepping: lane(), removing: lane() }),
    lead(temporal, until, searchAttributes) {
      const leader = new Leader(dependencies, { temporal, until, searchAttributes, log, metrics });
      listener = leader;
      health = leader.health;
      void leader.run();
      void reportOnConfigs(dependencies, until);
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

function wire(context: WorkerContext, sources: Sources, planner: Planner): Dependencies {
  const { kube, options, log, metrics, events } = context;
  return {
    ...sources,
    kube,
    log,
    metrics,
    events,
    planner,
    groups: new Store(kube, Resource.nodeGroups),
    records: new Store(kube, Resource.vpsieNodes, { untracked: true }),
    nodes: new Store(kube, Resource.nodes),
    clock: systemClock,
    timings: options,
    startedAt: Date.now(),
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

/** Writes the request down as a policy, where the machine's workflow will find it. */
function keepMachine({ records, log }: Dependencies, record: VpsieNode): void {
  records
    .edit(refOf(record), (old) => ({ ...old, spec: { ...old.spec, deletionPolicy: 'Retain' } }))
    .catch((error: unknown) => log.warn(`Could not mark a machine as kept: ${messageOf(error)}`));
}
