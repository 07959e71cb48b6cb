import { isStatus, type KubeClient, type Selection } from '../../adapters/kubernetes/client.js';
import { Informer } from '../../adapters/kubernetes/informer.js';
import { unlessStatus } from '../../adapters/kubernetes/errors.js';
import type { Lease } from '../../adapters/kubernetes/lease.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { StopSwitch } from '../../adapters/kubernetes/stop-switch.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { sortBy } from '../../core/collections.js';
import { overviewOf, type Overview } from '../../core/groups/overview.js';
import { workerStateOf } from '../../core/groups/worker-state.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { KubeObject } from '../../core/api/object.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { toPod } from '../../core/scheduling/pod.js';
import type { KnownWorker } from '../worker.js';
import { UnmanagedWatch } from './unmanaged.js';

interface PodEvent extends KubeObject {
  involvedObject: { uid?: string };
  reason: string;
  message: string;
  lastTimestamp?: string;
}

interface Scope {
  namespace?: string;
  group?: string;
  stopSwitchNamespace: string;
  worker: KnownWorker;
}

export interface StatusWatches {
  read(): Overview;
  /** False while what `read` returns may be out of date. */
  isLive(): boolean;
  /** What the user may not list, and the overview therefore lacks. */
  forbidden: string[];
  stop(): void;
}

const OUR_POD_EVENTS = 'source=vpsie-autoscaler,involvedObject.kind=Pod';

export async function watchStatus(kube: KubeClient, scope: Scope): Promise<StatusWatches> {
  const { namespace, group } = scope;
  const log = silentLogger();
  const watch = <T>(
    type: ResourceType,
    selection: Selection = {},
    convert = (raw: KubeObject): T => raw as T,
  ): Informer<KubeObject, T> => new Informer(kube, type, { namespace, ...selection, convert, log });

  const groups = watch<NodeGroup>(Resource.nodeGroups);
  const records = watch<VpsieNode>(Resource.vpsieNodes);
  const pods = watch(Resource.pods, { fieldSelector: 'spec.nodeName=' }, (raw) => toPod(raw));
  const events = watch<PodEvent>(Resource.events, { fieldSelector: OUR_POD_EVENTS });
  const stopSwitch = new StopSwitch(kube, scope.stopSwitchNamespace, log);
  const nodes = new UnmanagedWatch(kube, {
    groups,
    records,
    namespace,
    secretNamespace: scope.stopSwitchNamespace,
    worker: scope.worker.status,
  });
  // A pending pod belongs to no group.
  const extras = { 'the stop switch': stopSwitch.watch, nodes, ...(!group && { pods, events }) };

  const leases = [scope.worker.lease ?? []].flat().map((lease) =>
    watch<Lease>(Resource.leases, {
      namespace: lease.namespace,
      fieldSelector: `metadata.name=${lease.name}`,
    }),
  );

  const all = [groups, records, ...leases, ...Object.values(extras)];
  const stop = (): void => all.forEach((one) => one.stop());
  const forbidden: string[] = [];
  const starts = Object.entries(extras).map(([name, extra]) =>
    extra.start().catch((error: unknown) => {
      if (!isStatus(error, 403)) throw error;
      forbidden.push(name);
    }),
  );
  const leaseStarts = leases.map((lease) => unlessStatus(lease.start(), 403));
  await Promise.all([groups.start(), records.start(), ...starts, ...leaseStarts]).catch(
    (error: unknown) => {
      stop();
      throw error;
    },
  );
  await nodes.loadPrices();

  return {
    stop,
    forbidden: forbidden.sort(),
    isLive: () => groups.healthy && records.healthy,
    read: () =>
      overviewOf({
        groups: groups.all().filter(({ metadata }) => !group || metadata.name === group),
        records: records.all().filter(({ spec }) => !group || spec.nodeGroupName === group),
        pods: pods.all(),
        refusals: currentRefusals(events.all()),
        unmanaged: nodes.read(),
        stopSwitch: stopSwitch.lastSeenSet,
        worker: leases[0]?.healthy
          ? workerStateOf(leases[0].all()[0]?.spec, Date.now())
          : 'Unknown',
        now: Date.now(),
      }),
  };
}

/** A later Event of ours withdraws a refusal. Timestamps are in seconds, so the names settle a tie. */
function currentRefusals(events: PodEvent[]): Map<string, string> {
  const refusals = new Map<string, string>();
  const inOrder = sortBy(events, ({ lastTimestamp = '', metadata }) => [
    lastTimestamp,
    metadata.name,
  ]);
  for (const {
    involvedObject: { uid = '' },
    reason,
    message,
  } of inOrder) {
    if (reason === 'NotTriggerScaleUp') refusals.set(uid, message);
    else refusals.delete(uid);
  }
  return refusals;
}
