import type { ClusterSummary, VpsieClient } from '../../adapters/vpsie/client.js';
import type { Sources } from '../../workers/node-scaling/sources.js';
import { counted } from '../print.js';
import { failed, ok, run, skipped, type Check, type Verdict } from './report.js';

export async function checkVpsie(sources: Sources): Promise<Check[]> {
  const client = sources.clouds.vpsieInUse()?.client;
  if (!client) return [];
  let clusters: ClusterSummary[] | undefined;
  const credentials = await run('VPSie credentials', async () => {
    clusters = await client.listClusters();
    return ok(`VPSie accepts them, and lists ${counted(clusters.length, 'cluster')}.`);
  });
  const clusterId = await run('VPSie cluster id', () =>
    clusters ? checkClusterIds(sources, client, clusters) : skipped('It needs the credentials.'),
  );
  return [credentials, clusterId];
}

async function checkClusterIds(
  sources: Sources,
  client: VpsieClient,
  clusters: ClusterSummary[],
): Promise<Verdict> {
  const specs = sources.cache.groups.all().flatMap(({ spec }) => (spec.gke ? [] : spec));
  const choices = clusters.map(({ id, name }) => `${id} (${name})`).join(', ') || 'none';
  const advice = `The account's clusters: ${choices}. The id is spec.resourceIdentifier, else --resource-identifier, else resourceIdentifier in the Secret.`;
  const nodes = new Set(sources.cache.cluster.nodes.all().map(({ name }) => name));

  const found = new Set<string>();
  for (const spec of specs.length > 0 ? specs : [{}]) {
    const catalogue = await sources
      .providerFor(spec)
      .catalogue(spec)
      .catch((error: Error) => error);
    if (catalogue instanceof Error) return failed(`${catalogue.message} ${advice}`);
    found.add(catalogue.site.resourceIdentifier ?? '');
  }
  for (const id of found) {
    const { name, workers } = await client.getCluster(id);
    // Machines bought for a sibling cluster would be billed, and never join this one.
    if (workers.length > 0 && !workers.some(({ hostname }) => nodes.has(hostname))) {
      return failed(
        `No worker of ${id} (${name}) is a Node here: is it another cluster? ${advice}`,
      );
    }
  }
  return ok(`VPSie knows ${[...found].join(', ')}, and sells sizes for it.`);
}
