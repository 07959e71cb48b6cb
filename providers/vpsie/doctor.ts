import { failed, ok, run, skipped, type Check, type Verdict } from '../../core/checks.js';
import type { LocationSpec, Provider } from '../provider.js';
import type { VpsieClient } from './client.js';
import type { ClusterSummary } from './replies.js';

interface Installation {
  client: VpsieClient;
  provider: Provider;
  specs: LocationSpec[];
  nodeNames: string[];
}

export async function checkVpsie(installation: Installation): Promise<Check[]> {
  let clusters: ClusterSummary[] | undefined;
  const credentials = await run('VPSie credentials', async () => {
    clusters = await installation.client.listClusters();
    const noun = clusters.length === 1 ? 'cluster' : 'clusters';
    return ok(`VPSie accepts them, and lists ${clusters.length} ${noun}.`);
  });
  const clusterId = await run('VPSie cluster id', () =>
    clusters ? checkClusterIds(installation, clusters) : skipped('It needs the credentials.'),
  );
  const workerIds = await run('VPSie worker ids', () =>
    clusterId.result === 'ok' ? checkWorkerIds(installation) : skipped('It needs the cluster.'),
  );
  return [credentials, clusterId, workerIds];
}

async function checkWorkerIds({ provider, specs }: Installation): Promise<Verdict> {
  const catalogues = await Promise.all(specs.map((spec) => provider.catalogue(spec)));
  const verdicts = catalogues.flatMap(({ deletable }) => deletable ?? []);
  const bad = verdicts.find(({ holds }) => holds === false);
  if (bad) return failed(bad.message);
  const { holds, message = '' } = verdicts.find(({ holds }) => !holds) ?? verdicts[0] ?? {};
  const advice = 'Before you rely on it, resize a group to 1 and back to 0, and check the bill.';
  return (holds ? ok : skipped)(`${message} ${advice}`);
}

async function checkClusterIds(
  { client, provider, specs, nodeNames }: Installation,
  clusters: ClusterSummary[],
): Promise<Verdict> {
  const choices = clusters.map(({ id, name }) => `${id} (${name})`).join(', ') || 'none';
  const advice = `The account's clusters: ${choices}. The id is spec.resourceIdentifier, else --resource-identifier, else resourceIdentifier in a Secret of your own.`;

  const found = new Set<string>();
  for (const spec of specs) {
    const catalogue = await provider.catalogue(spec).catch((error: Error) => error);
    if (catalogue instanceof Error) return failed(`${catalogue.message} ${advice}`);
    found.add(catalogue.location.resourceIdentifier ?? '');
  }
  for (const id of found) {
    const { name, workers } = await client.getCluster(id);
    // Machines bought for a sibling cluster would be billed, and never join this one.
    if (workers.length > 0 && !workers.some(({ hostname }) => nodeNames.includes(hostname))) {
      return failed(
        `No worker of ${id} (${name}) is a Node here: is it another cluster? ${advice}`,
      );
    }
  }
  return ok(`VPSie knows ${[...found].join(', ')}, and sells sizes for it.`);
}
