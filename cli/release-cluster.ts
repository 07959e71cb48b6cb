import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { monotonicNow } from '../adapters/clock.js';
import type { KubeClient } from '../adapters/kubernetes/client.js';
import { patchDeletionCost } from '../adapters/kubernetes/deletion-cost.js';
import type { Lease } from '../adapters/kubernetes/lease.js';
import { Resource, type ResourceType } from '../adapters/kubernetes/paths.js';
import { isRefused } from '../adapters/kubernetes/refusals.js';
import { Store } from '../adapters/kubernetes/store.js';
import { messageOf, UserError } from '../core/errors.js';
import { phaseOf } from '../core/fleet/machine.js';
import {
  hasOurDeletionCost,
  releasedNode,
  withoutOurFinalizers,
} from '../core/lifecycle/handover.js';
import { isBilled } from '../core/lifecycle/view.js';
import { DEFINITIONS } from '../core/api/definitions.js';
import { keyOf } from '../core/api/names.js';
import type { KubeObject } from '../core/api/object.js';
import type { VpsieNode } from '../core/api/vpsie-node.js';
import { SECOND } from '../core/time.js';
import { withCluster } from './cluster.js';
import { counted, print, printNote } from './print.js';

export interface ReleaseOptions {
  kubeconfig?: string;
  context?: string;
  leaderElectionId: string;
  leaderElectionNamespace: string;
  dryRun?: boolean;
}

const LOOK_AGAIN = SECOND / 4;
const PARALLEL_WRITES = 8;
const MOST_CONFLICTS = 8;

export function releaseCluster(options: ReleaseOptions): Promise<void> {
  return withCluster(options, { readOnly: options.dryRun, crds: [] }, async ({ kube }) => {
    if (!options.dryRun) await refuseWhileRunning(kube, options);
    await noteUnsettledMachines(kube);
    let count = await releaseAll(kube, Resource.nodes, releasedNode);
    for (const { group, version, plural, kind } of DEFINITIONS) {
      const type = { apiVersion: `${group}/${version}`, plural, kind };
      if (await kube.serves(type)) count += await releaseAll(kube, type, withoutOurFinalizers);
    }
    count += await releasePods(kube);
    const done = options.dryRun ? 'Would release' : 'Released';
    print(`${done} ${counted(count, 'object')}. Machines stay, and are billed.`);
  });
}

/** A killed worker leaves its name on the Lease, so only a renewal shows that one runs. */
async function refuseWhileRunning(kube: KubeClient, options: ReleaseOptions): Promise<void> {
  const name = { namespace: options.leaderElectionNamespace, name: options.leaderElectionId };
  const read = async (): Promise<Lease['spec']> =>
    (await kube.get<Lease>(Resource.leases, name))?.spec;
  const first = await read();
  if (!first?.holderIdentity) return;
  const expiry = monotonicNow() + (first.leaseDurationSeconds ?? 0) * SECOND;
  while (monotonicNow() < expiry) {
    await sleep(LOOK_AGAIN);
    const latest = await read();
    if (!latest?.holderIdentity) return;
    if (latest.renewTime === first.renewTime) continue;
    throw new UserError(
      `The autoscaler is running (${latest.holderIdentity} holds the Lease ${keyOf(name)}), ` +
        'and would put everything back. Uninstall it first.',
    );
  }
}

/** No worker will finish these machines, and a record that was being deleted is about to vanish. */
async function noteUnsettledMachines(kube: KubeClient): Promise<void> {
  if (!(await kube.serves(Resource.vpsieNodes))) return;
  for (const record of await kube.list<VpsieNode>(Resource.vpsieNodes)) {
    if (phaseOf(record) === 'Failed' && !isBilled(record)) continue;
    const phase = record.metadata.deletionTimestamp ? 'being deleted' : phaseOf(record);
    if (phase === 'Ready') continue;
    const machine = record.status?.hostname ?? record.status?.nodeName ?? 'its machine';
    printNote(
      `VPSieNode ${keyOf(record.metadata)} is ${phase}: look for ${machine} at the provider.`,
    );
  }
}

async function releaseAll<T extends KubeObject>(
  kube: KubeClient,
  type: ResourceType,
  release: (object: T) => T | undefined,
): Promise<number> {
  const marked = (await kube.list<T>(type)).filter((object) => release(object));
  for (const object of marked) {
    if (!kube.readOnly) await new Store<T>(kube, type).edit(object.metadata, release, object);
    print(`${type.kind} ${keyOf(object.metadata)}`);
  }
  return marked.length;
}

/** A pod that refuses is named, and fails the command only after the others are released. */
async function releasePods(kube: KubeClient): Promise<number> {
  const pods = await kube.list<KubeObject>(Resource.pods, { metadataOnly: true });
  let count = 0;
  await pLimit(PARALLEL_WRITES).map(pods.filter(hasOurDeletionCost), async (pod) => {
    try {
      if (!kube.readOnly && !(await removeOurCost(kube, pod))) return;
      print(`Pod ${keyOf(pod.metadata)}`);
      count++;
    } catch (error) {
      if (!isRefused(error)) throw error;
      printNote(`Pod ${keyOf(pod.metadata)} keeps its deletion cost: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  });
  return count;
}

/** False if the pod has gone, or has been given a user's own cost, since it was listed. */
async function removeOurCost(kube: KubeClient, listed: KubeObject): Promise<boolean> {
  let pod: KubeObject | undefined = listed;
  for (let conflicts = 0; pod && hasOurDeletionCost(pod); conflicts++) {
    if (conflicts > MOST_CONFLICTS) {
      throw new UserError(`Pod ${keyOf(pod.metadata)} keeps changing. Run release again.`);
    }
    const result = await patchDeletionCost(kube, pod.metadata, undefined);
    if (result !== 'conflict') return result === 'written';
    pod = await kube.get<KubeObject>(Resource.pods, listed.metadata);
  }
  return false;
}
