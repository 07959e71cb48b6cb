import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../adapters/clock.js';
import type { KubeClient } from '../adapters/kubernetes/client.js';
import type { Lease } from '../adapters/kubernetes/lease.js';
import { Resource, type ResourceType } from '../adapters/kubernetes/paths.js';
import { Store } from '../adapters/kubernetes/store.js';
import { UserError } from '../core/errors.js';
import { phaseOf } from '../core/fleet/machine.js';
import { releasedNode, withoutOurFinalizers } from '../core/lifecycle/handover.js';
import { isBilled } from '../core/lifecycle/view.js';
import { adoptedPoolsOf } from '../core/migration/adopted-pools.js';
import { DEFINITIONS } from '../core/api/definitions.js';
import { keyOf } from '../core/api/names.js';
import type { KubeObject } from '../core/api/object.js';
import type { VpsieNode } from '../core/api/vpsie-node.js';
import { counted } from '../core/text.js';
import { SECOND } from '../core/time.js';
import { visibleGroups, withCluster } from './cluster.js';
import { print, printNote } from './print.js';
import { releasePods } from './release-pods.js';

export interface ReleaseOptions {
  kubeconfig?: string;
  context?: string;
  leaderElectionId: string;
  leaderElectionNamespace: string;
  dryRun?: boolean;
}

const LOOK_AGAIN = SECOND / 4;

export function releaseCluster(options: ReleaseOptions): Promise<void> {
  return withCluster(options, { readOnly: options.dryRun, crds: [] }, async ({ kube }) => {
    if (!options.dryRun) await refuseWhileRunning(kube, options);
    await noteUnsettledMachines(kube);
    await noteAdoptedPools(kube);
    let count = await releaseAll(kube, Resource.nodes, releasedNode);
    for (const { group, version, plural, kind } of DEFINITIONS) {
      const type = { apiVersion: `${group}/${version}`, plural, kind };
      if (await kube.serves(type)) count += await releaseAll(kube, type, withoutOurFinalizers);
    }
    const pods = await releasePods(kube);
    for (const pod of pods) print(`Pod ${pod}`);
    count += pods.length;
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

async function noteAdoptedPools(kube: KubeClient): Promise<void> {
  for (const { metadata, spec } of await visibleGroups(kube)) {
    for (const { name } of adoptedPoolsOf(spec).filter(({ autoscaling }) => autoscaling)) {
      printNote(
        `Nothing scales the pool ${name} now. Before you delete its NodeGroup, restore its autoscaling with: vpsie-autoscaler hand-back ${keyOf(metadata)}`,
      );
    }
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
