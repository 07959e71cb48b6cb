// What `adopt` and `hand-back` read of the cluster and its provider.
import {
  previewWorld,
  recordsAsAdopted,
  resolve,
  type ResolvedWorld,
} from '../../activities/nodes/world.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { UserError } from '../../core/errors.js';
import type { ExistingPool } from '../../core/fleet/existing-pool.js';
import type { ListedMachine, ProviderLocation } from '../../core/fleet/provider.js';
import type { ResolvedGroup } from '../../core/groups/resolve.js';
import { isPoolOf } from '../../core/migration/adopted-pools.js';
import type { Candidates } from '../../core/migration/existing-workers.js';
import { moduleFor } from '../../providers/registry.js';
import { VpsieCloud } from '../../providers/vpsie/cloud.js';
import type { Sources } from '../../workers/nodes/sources.js';

interface GroupAtProvider {
  group: ResolvedGroup;
  location: ProviderLocation;
  /** Set where the provider keeps its machines in pools. */
  pools?: ExistingPool[];
}

export async function lookAtGroup(sources: Sources, resource: NodeGroup): Promise<GroupAtProvider> {
  // The worker's status says what is on sale, but only the provider can list or change its machines.
  if (sources.recordedCatalogue?.(resource)) {
    const { words, flags } = moduleFor(resource.spec);
    throw new UserError(
      `This command needs credentials of its own for ${words.title}: see the ${flags.heading} flags in --help-all.`,
    );
  }
  const group = await resolve(sources, resource);
  if (!group.source)
    throw new UserError(`${group.key} cannot reach its provider: ${group.problem?.message}`);
  const { existingPools } = sources.providerFor(group.spec);
  const pools = await existingPools?.list(group, sources.cache.cluster.nodes.all());
  return { group, location: group.source.location, pools };
}

export async function lookForCandidates(
  sources: Sources,
  resource: NodeGroup,
  namedPools: string[],
): Promise<{ candidates: Candidates; world: ResolvedWorld }> {
  const found = await lookAtGroup(sources, resource);
  const workers = await listWorkers(sources, found, namedPools);
  // The records must be no older than the workers, or one that we bought would look free.
  await sources.cache.records.catchUp();
  const world = await previewWorld(sources);
  const records = recordsAsAdopted(sources, world.fleet.groups);
  return { world, candidates: { ...found, workers, records, nodes: world.cluster.nodes } };
}

async function listWorkers(
  { providerFor, clouds }: Sources,
  { group, location, pools = [] }: GroupAtProvider,
  namedPools: string[],
): Promise<ListedMachine[]> {
  const { existingPools } = providerFor(group.spec);
  if (existingPools) {
    const wanted = pools.filter((pool) => namedPools.includes(pool.name) || isPoolOf(group, pool));
    const listings = wanted.map(({ name: pool }) => existingPools.listMachines({ location, pool }));
    return (await Promise.all(listings)).flat();
  }
  const vpsie = clouds.inUse().find((cloud) => cloud instanceof VpsieCloud);
  if (!vpsie || !location.resourceIdentifier)
    throw new UserError(`${group.key} names no cluster to adopt from.`);
  return (await vpsie.client.getCluster(location.resourceIdentifier)).workers;
}
