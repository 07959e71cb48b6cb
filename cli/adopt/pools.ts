// Turns the provider's own autoscaler off in the pools that the user has named.
import { createInterface } from 'node:readline/promises';
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { keyOf, refOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { UserError } from '../../core/errors.js';
import { placeOf, scalerOf } from '../../core/gke-node-pools/survey.js';
import { hasAdopted, remembering } from '../../core/migration/adopted-pools.js';
import type { AdoptionPlan } from '../../core/migration/adoption-plan.js';
import { SECOND } from '../../core/time.js';
import type { Sources } from '../../workers/nodes/sources.js';
import { print } from '../print.js';
import { waitFor } from '../wait.js';

const WORKER_WAIT = 30 * SECOND;

export async function takePoolsOver(
  kube: KubeClient,
  { providerFor }: Sources,
  { group, pools }: AdoptionPlan,
): Promise<void> {
  if (pools.length === 0) return;
  const groups = new Store<NodeGroup>(kube, Resource.nodeGroups);
  const ref = refOf(group.resource);
  const autoscaled = pools.filter(({ autoscaling }) => autoscaling);
  // A group that no worker has seen, as during a dry run, is refused before anything is written.
  if (autoscaled.length > 0) await awaitWorker(groups, group.resource);
  const edited = await groups.edit(ref, (old) => ({ ...old, spec: remembering(old.spec, pools) }));
  if (!edited) throw new UserError(`The NodeGroup ${group.key} has just been deleted.`);
  // An API server drops a field that its CRD does not have, and the settings would be lost.
  if (!pools.every((pool) => hasAdopted(edited.after, pool))) {
    throw new UserError(
      'Nothing was adopted. The CRD of NodeGroups is too old: upgrade the chart.',
    );
  }

  if (autoscaled.length === 0) return;
  await awaitWorker(groups, edited.after);
  for (const { name: pool } of autoscaled) {
    print(`Turning autoscaling off in the pool ${pool}. This can take some minutes.`);
    const address = { location: group.source!.location, pool };
    await providerFor(group.spec).existingPools?.setAutoscaling(address, undefined, { wait: true });
  }
}

async function awaitWorker(groups: Store<NodeGroup>, group: NodeGroup): Promise<void> {
  const { generation = 0 } = group.metadata;
  const isSeen = async (): Promise<boolean> =>
    ((await groups.read(refOf(group)))?.status?.observedGeneration ?? 0) >= generation;
  if (await waitFor(isSeen, WORKER_WAIT)) return;
  throw new UserError(
    `Nothing was adopted, and the pools' autoscaling is still on, since no worker has looked at ${keyOf(group.metadata)}. ` +
      'Start one without --dry-run, and run this again.',
  );
}

export async function refuseDeclaredAutoscaling(
  kube: KubeClient,
  { group, pools }: AdoptionPlan,
): Promise<void> {
  if (pools.length === 0) return;
  const declared = await unlessStatus(kube.list<GkeNodePool>(Resource.gkeNodePools), 403, 404);
  for (const resource of declared?.filter(({ spec }) => spec.autoscaling) ?? []) {
    const place = placeOf(resource);
    if (!pools.some(({ name }) => name === place.pool) || !scalerOf(place, [group])) continue;
    throw new UserError(
      `Nothing was adopted. The GcpGkeNodePool ${keyOf(resource.metadata)} would turn the autoscaling of ${place.pool} on again: take autoscaling out of its spec first.`,
    );
  }
}

/** A script is not asked. */
export async function confirm(): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('Go ahead? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('Nothing was adopted.');
}
