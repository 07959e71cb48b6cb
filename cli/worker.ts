// What a command learns of the cluster's worker before it starts, so that it judges as the worker does.
import type { Command } from 'commander';
import type { KubeClient } from '../adapters/kubernetes/client.js';
import type { Lease } from '../adapters/kubernetes/lease.js';
import type { WorkerStatus } from '../adapters/kubernetes/worker-status.js';
import type { ObjectName } from '../core/api/names.js';
import type { NodeGroup } from '../core/api/node-group.js';
import { NO_WORKER, workerStateOf, type WorkerState } from '../core/groups/worker-state.js';
import { SECOND } from '../core/time.js';
import { inheritFlags, isGiven, takesWorkerFlags } from '../workers/inherited-flags.js';
import { printNote } from './print.js';

export interface KnownWorker {
  /** Absent if no worker has written one, or if the user may not read it. */
  status?: WorkerStatus;
  state: WorkerState;
  /** Absent if the worker holds none. */
  lease?: ObjectName;
  /** The groups that the user may see. */
  groups: NodeGroup[];
}

interface Flags {
  kubeconfig?: string;
  context?: string;
  filename?: string[];
  vpsieSecretNamespace?: string;
}

const USUAL_NAMESPACE = 'kube-system';
const USUAL_LEASE = 'vpsie-autoscaler-leader';
const TIMEOUT = 5 * SECOND;
const UNKNOWN: KnownWorker = { state: 'Unknown', groups: [] };

const known = new WeakMap<Command, KnownWorker>();

export function workerOf(command: Command): KnownWorker {
  return known.get(command) ?? UNKNOWN;
}

export function noteIfNoWorker(command: Command): void {
  if (workerOf(command).state === 'Down') printNote(NO_WORKER);
}

/** Runs before every command. One that reads files, or no cluster, is left as it is. */
export async function learnOfWorker(command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (flags.filename || !takesWorkerFlags(command)) return;
  const { KubeClient } = await import('../adapters/kubernetes/client.js');
  const { loadKubeconfig } = await import('../adapters/kubernetes/kubeconfig.js');
  let kube: KubeClient | undefined;
  try {
    const config = loadKubeconfig({ path: flags.kubeconfig, context: flags.context });
    kube = new KubeClient(config, { readOnly: true, timeout: TIMEOUT });
    const worker = await readWorker(kube, command);
    known.set(command, worker);
    if (worker.status) inheritFlags(command, worker.status.flags);
    // `clusterOptions` passes these on, for the providers that the command cannot ask itself.
    command.setOptionValueWithSource('catalogues', worker.status?.catalogues ?? {}, 'config');
  } catch {
    // The command meets the same failure next, and reports it in its own way.
  } finally {
    kube?.close();
  }
}

async function readWorker(kube: KubeClient, command: Command): Promise<KnownWorker> {
  const { unlessStatus } = await import('../adapters/kubernetes/errors.js');
  const { Resource } = await import('../adapters/kubernetes/paths.js');
  const { readWorkerStatus } = await import('../adapters/kubernetes/worker-status.js');
  const groups = (await unlessStatus(kube.list<NodeGroup>(Resource.nodeGroups), 403, 404)) ?? [];
  const namespace = isGiven(command, 'vpsieSecretNamespace')
    ? command.opts<Flags>().vpsieSecretNamespace!
    : namespaceOfWorker(groups);
  const status = await unlessStatus(readWorkerStatus(kube, namespace), 403);
  // A user who may not read the status still finds the stop switch where the groups say that it is.
  inheritFlags(command, { vpsieSecretNamespace: namespace });

  const {
    leaderElection = true,
    leaderElectionNamespace = USUAL_NAMESPACE,
    leaderElectionId = USUAL_LEASE,
  } = (status?.flags ?? {}) as Record<string, string | undefined>;
  if (!leaderElection) return { status, groups, state: 'Unknown' };
  const lease = { namespace: leaderElectionNamespace, name: leaderElectionId };
  const held = await unlessStatus(kube.get<Lease>(Resource.leases, lease), 403);
  return { status, groups, lease, state: workerStateOf(held?.spec, Date.now()) };
}

/** A group that is no longer managed may still name the namespace of an earlier installation. */
export function namespaceOfWorker(groups: NodeGroup[]): string {
  const isCurrent = ({ metadata, status }: NodeGroup): boolean =>
    status?.observedGeneration === metadata.generation;
  const named = [...groups.filter(isCurrent), ...groups].map(
    ({ status }) => status?.workerNamespace,
  );
  return named.find(Boolean) ?? USUAL_NAMESPACE;
}
