import type { LocationSpec } from '../../providers/provider.js';
import type { ClusterSummary, VpsieClient } from '../../providers/vpsie/client.js';
import type { Sources } from '../../workers/nodes/sources.js';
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
  const workerIds = await run('VPSie worker ids', () =>
    clusterId.result === 'ok' ? checkWorkerIds(sources) : skipped('It needs the cluster.'),
  );
  return [credentials, clusterId, workerIds];
}

/** With no group yet, what a first one would get. */
function vpsieSpecs({ cache }: Sources): LocationSpec[] {
  const specs = cache.groups.all().flatMap(({ spec }) => (spec.gke ? [] : spec));
  return specs.length > 0 ? specs : [{}];
}

async function checkWorkerIds(sources: Sources): Promise<Verdict> {
  const catalogues = await Promise.all(
    vpsieSpecs(sources).map((spec) => sources.providerFor(spec).catalogue(spec)),
  );
  const verdicts = catalogues.flatMap(({ deletable }) => deletable ?? []);
  const bad = verdicts.find(({ holds }) => holds === false);
  if (bad) return failed(bad.message);
  const { holds, message = '' } = verdicts.find(({ holds }) => !holds) ?? verdicts[0] ?? {};
  const advice = 'Before you rely on it, resize a group to 1 and back to 0, and check the bill.';
  return (holds ? ok : skipped)(`${message} ${advice}`);
}

async function checkClusterIds(
  sources: Sources,
  client: VpsieClient,
  clusters: ClusterSummary[],
): Promise<Verdict> {
  const choices = clusters.map(({ id, name }) => `${id} (${name})`).join(', ') || 'none';
  const advice = `The account's clusters: ${choices}. The id is spec.resourceIdentifier, else --resource-identifier, else resourceIdentifier in a Secret of your own.`;
  const nodes = new Set(sources.cache.cluster.nodes.all().map(({ name }) => name));

  const found = new Set<string>();
  for (const spec of vpsieSpecs(sources)) {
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
