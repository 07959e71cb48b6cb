// Writes a VPSieNode for each worker. The autoscaler's worker then takes them over.
import { recordsAsAdopted, resolve, resolveAll } from '../../activities/nodes/world.js';
import { unlessStatus } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { UserError } from '../../core/errors.js';
import { allowedOfferings } from '../../core/fleet/group.js';
import { toRecord, type NewMachine } from '../../core/groups/grants.js';
import type { MarkedNode } from '../../core/lifecycle/node-marks.js';
import { naming } from '../../core/migration/authority.js';
import { adoptWorkers, clusterToAdoptFrom } from '../../core/migration/existing-workers.js';
import type { Candidates } from '../../core/migration/existing-workers.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { VpsieCloud } from '../../providers/vpsie/cloud.js';
import { readLive } from '../../workers/live-world.js';
import type { Sources } from '../../workers/nodes/sources.js';
import type { ClusterOptions } from '../../workers/options.js';
import { withCluster } from '../cluster.js';
import type { GroupName } from '../flags.js';
import { counted, money, print, printNote } from '../print.js';
import { table } from '../table.js';
import type { AdoptFlags } from './command.js';

export function adoptInto(
  name: GroupName,
  nodes: string[] | 'all',
  { dryRun = false, ...options }: ClusterOptions & AdoptFlags,
): Promise<void> {
  return withCluster(options, { readOnly: dryRun }, async ({ kube, findGroup }) => {
    const resource = await findGroup(name);
    const candidates = await readLive(options, (sources) => look(sources, resource));
    const adoptions = adoptWorkers(nodes, candidates);
    const { key } = candidates.group;
    if (adoptions.length === 0) return print(`There is no worker left to adopt into ${key}.`);
    for (const adoption of dryRun ? [] : adoptions) {
      // The worker adopts a record only if the Node's label names it, which takes a cluster-wide right.
      const node = { name: adoption.spec.nodeName ?? '' };
      await new Store<MarkedNode>(kube, Resource.nodes).edit(node, (old) => naming(old, adoption));
      await unlessStatus(kube.create(Resource.vpsieNodes, toRecord(adoption)), 409);
    }
    const verb = dryRun ? 'Would adopt' : 'Adopted';
    const title = `${verb} ${counted(adoptions.length, 'worker')} into ${key}:`;
    print(table(title, adoptions.map(toRow)));
    noteOtherSizes(adoptions, candidates);
  });
}

async function look(sources: Sources, resource: NodeGroup): Promise<Candidates> {
  const group = await resolve(sources, resource);
  const clusterId = clusterToAdoptFrom(group);
  const vpsie = sources.clouds.inUse().find((cloud) => cloud instanceof VpsieCloud);
  if (!vpsie) throw new UserError('Only workers of VPSie can be adopted, and VPSie is turned off.');
  const { workers } = await vpsie.client.getCluster(clusterId);
  // The records must be no older than the workers, or one that we bought would look free.
  await sources.cache.records.catchUp();
  const records = recordsAsAdopted(sources, await resolveAll(sources));
  return { group, workers, records, nodes: sources.cache.cluster.nodes.all() };
}

function toRow({ name, spec }: NewMachine): Record<string, string> {
  const price = money(spec.grant?.monthlyPrice ?? 0);
  return { NODE: spec.nodeName ?? '', SIZE: spec.instanceType, MONTHLY: price, VPSIENODE: name };
}

function noteOtherSizes(adoptions: NewMachine[], { group }: Candidates): void {
  const allowed = new Set(allowedOfferings(group).map(({ id }) => id));
  for (const { spec } of adoptions.filter(({ spec }) => !allowed.has(spec.instanceType))) {
    printNote(
      `${spec.nodeName} has a size that the group does not buy. The next change of its sizes replaces it.`,
    );
  }
}
