import type { GoogleClient } from './google/client.js';
import { isStatus } from '../../adapters/kubernetes/client.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { groupBy, uniqBy } from '../../core/collections.js';
import { messageOf } from '../../core/errors.js';
import { TABLE } from './core/prices/table.js';
import { hasReason } from './core/failures.js';
import { ACT_AS_PERMISSION, OWN_POOL_PERMISSIONS } from './core/permissions.js';
import { POOL_PERMISSIONS, SCALING_PERMISSIONS, TEMPLATE_PERMISSION } from './core/permissions.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { DoctorContext } from '../provider.js';
import { openGoogle } from './google/open.js';
import type { GkeSettings } from './module.js';
import { failed, ok, run, skipped, warning, type Check, type Verdict } from '../../core/checks.js';

/** A cluster that a resource names, and what the worker will do there. */
interface Use {
  project: string;
  cluster?: string;
  location?: string;
  permissions: string[];
}

const FOR_GROUPS = [...SCALING_PERMISSIONS, TEMPLATE_PERMISSION];

/** The permissions whose absence from the project need not be a fault. */
const WARNINGS: Record<string, (project: string) => string> = {
  [TEMPLATE_PERMISSION]: (project) =>
    `Grant the worker's Google account ${TEMPLATE_PERMISSION} on ${project}. Until then, the labels and size of an empty pool's nodes are predicted from its settings.`,
  [ACT_AS_PERMISSION]: (project) =>
    `The worker's Google account lacks ${ACT_AS_PERMISSION} on ${project} as a whole. To create pools, it needs that on the nodes' service account, which this check cannot see.`,
};

export async function checkGoogle(settings: GkeSettings, context: DoctorContext): Promise<Check[]> {
  let clusters: Check = { check: 'GKE cluster', ...skipped('It needs the permissions.') };
  let prices: Check = { ...clusters, check: 'Google prices' };

  const permissions = await run('Google permissions', async () => {
    const uses = await usesOf(context, settings.extraProject);
    if (uses.length === 0)
      return skipped('No resource names a project yet. Pass --google-project.');
    const google = await openGoogle(context.kube, settings, { log: silentLogger() });
    try {
      const verdict = await checkPermissions(google.client, uses);
      if (verdict.result !== 'failed') {
        clusters = await run(clusters.check, () => checkClusters(google.client, uses));
        prices = await run(prices.check, () => checkPrices(google.client));
      }
      return verdict;
    } finally {
      google.stop();
    }
  });
  return [permissions, clusters, prices];
}

async function usesOf({ kube, features }: DoctorContext, project?: string): Promise<Use[]> {
  // A missing CRD has a check of its own.
  const listIf = async <T>(isOn: boolean, type: ResourceType): Promise<T[]> =>
    isOn
      ? kube
          .list<T>(type)
          .catch((error: Error) => (isStatus(error, 404) ? [] : Promise.reject(error)))
      : [];
  const groups = await listIf<NodeGroup>(features.nodeScaling, Resource.nodeGroups);
  const pools = await listIf<GkeNodePool>(features.gkeNodePools, Resource.gkeNodePools);
  const forAll = [
    ...(features.nodeScaling ? FOR_GROUPS : []),
    ...(features.gkeNodePools ? POOL_PERMISSIONS : []),
  ];
  return [
    ...groups.flatMap(({ spec: { gke } }) =>
      gke
        ? { ...gke, permissions: [...FOR_GROUPS, ...(gke.nodePools ? [] : OWN_POOL_PERMISSIONS)] }
        : [],
    ),
    ...pools.map(({ spec }) => ({
      project: spec.clusterProjectId,
      cluster: spec.clusterName,
      location: spec.clusterLocation,
      permissions: POOL_PERMISSIONS,
    })),
    ...(project ? [{ project, permissions: forAll }] : []),
  ];
}

export async function checkPermissions(client: GoogleClient, uses: Use[]): Promise<Verdict> {
  const byProject = groupBy(uses, ({ project }) => project);
  const warnings: string[] = [];
  for (const [project, all] of byProject) {
    const wanted = [...new Set(all.flatMap(({ permissions }) => permissions))];
    const missing = await client.missingPermissions(project, wanted).catch((error: unknown) => {
      if (hasReason(error, 'ApiDisabled')) return undefined;
      throw error;
    });
    if (!missing) {
      warnings.push(
        `The permissions on ${project} are not known, since only the Cloud Resource Manager API can tell. The worker does not need it. ` +
          "To check them, run `gcloud services enable cloudresourcemanager.googleapis.com` in the project of the worker's Google account.",
      );
    } else if (missing.some((permission) => !Object.hasOwn(WARNINGS, permission))) {
      return failed(
        `Grant the worker's Google account these on ${project}: ${missing.join(', ')}.`,
      );
    } else {
      warnings.push(...missing.map((permission) => WARNINGS[permission]!(project)));
    }
  }
  if (warnings.length > 0) return warning(warnings.join(' '));
  return ok(
    `Google accepts the credentials, with all it takes in ${[...byProject.keys()].join(', ')}.`,
  );
}

export async function checkPrices({ billing }: GoogleClient): Promise<Verdict> {
  const fallback = `Prices come from the built-in table of ${TABLE.date}.`;
  if (!billing) return skipped(`${fallback} For today's, pass --google-billing-url.`);
  try {
    await billing.readPage(1);
    return ok("Prices come from Google's Cloud Billing Catalog.");
  } catch (error) {
    const cause = hasReason(error, 'ApiDisabled')
      ? "For today's, run `gcloud services enable cloudbilling.googleapis.com` in the project of the worker's Google account."
      : messageOf(error);
    return warning(`${fallback} ${cause}`);
  }
}

async function checkClusters(client: GoogleClient, uses: Use[]): Promise<Verdict> {
  const distinct = uniqBy(uses, ({ project, cluster, location }) =>
    [project, cluster, location].join(),
  );
  const found = new Set<string>();
  for (const use of distinct) {
    if (!use.cluster) continue;
    const cluster = await client.container
      .findCluster(use.project, use.cluster, use.location)
      .catch((error: Error) => error);
    if (cluster instanceof Error) {
      return failed(`${cluster.message} Compare the spec with \`gcloud container clusters list\`.`);
    }
    found.add(`${cluster.name} in ${cluster.location}`);
  }
  return found.size > 0 ? ok(`Found ${[...found].join(', ')}.`) : skipped('No resource names one.');
}
