import { createHash } from 'node:crypto';
import { z } from 'zod';
import { featureRecord, GKE_VERSION, poolPath, zoneUrl, type Cluster, type Pool } from './model.js';
import type { Operation } from './pools.js';
import { notFound, staleEtag } from './refusals.js';
import { autoscaling, management, nodePool, parse, update } from './requests.js';
import { route, type Call, type Cloud } from './route.js';

const LOCATION = '/v1/projects/{project}/locations/{location}';
const POOLS = `${LOCATION}/clusters/{cluster}/nodePools`;
const POOL = `${POOLS}/{pool}`;
const GET = 'container.clusters.get';
const UPDATE = 'container.clusters.update';

export const CONTAINER_ROUTES = {
  listClusters: route(`GET ${LOCATION}/clusters`, 'container.clusters.list', (cloud, call) => {
    const { missingZones } = cloud.switches;
    const heard = clustersAt(cloud, call).filter(
      ({ location }) => !missingZones.includes(location),
    );
    return { clusters: heard.map(clusterRecord), missingZones };
  }),
  listPools: route(`GET ${POOLS}`, GET, (cloud, call) => ({
    nodePools: clusterAt(cloud, call).pools.map(poolRecord),
  })),
  getPool: route(`GET ${POOL}`, GET, (cloud, call) => poolRecord(poolAt(cloud, call))),
  createPool: route(`POST ${POOLS}`, UPDATE, (cloud, call) => {
    const body = parse(z.strictObject({ nodePool }), call.body);
    return operationRecord(cloud.pools.create(clusterAt(cloud, call), body.nodePool));
  }),
  updatePool: route(`PUT ${POOL}`, UPDATE, (cloud, call) => {
    const pool = poolAt(cloud, call);
    const { etag, ...changes } = parse(update, call.body);
    if (etag && etag !== etagOf(pool)) throw staleEtag();
    return operationRecord(cloud.pools.update(pool, changes));
  }),
  setAutoscaling: route(`POST ${POOL}:setAutoscaling`, UPDATE, (cloud, call) =>
    set(cloud, call, 'UPDATE_CLUSTER', z.strictObject({ autoscaling })),
  ),
  setManagement: route(`POST ${POOL}:setManagement`, UPDATE, (cloud, call) =>
    set(cloud, call, 'SET_NODE_POOL_MANAGEMENT', z.strictObject({ management })),
  ),
  setSize: route(`POST ${POOL}:setSize`, UPDATE, (cloud, call) => {
    const { nodeCount } = parse(z.strictObject({ nodeCount: z.int().min(0) }), call.body);
    return operationRecord(cloud.pools.resize(poolAt(cloud, call), nodeCount));
  }),
  deletePool: route(`DELETE ${POOL}`, UPDATE, (cloud, call) =>
    operationRecord(cloud.pools.delete(poolAt(cloud, call))),
  ),
  listOperations: route(
    `GET ${LOCATION}/operations`,
    'container.operations.list',
    (cloud, call) => ({
      operations: operationsAt(cloud, call).map(operationRecord),
    }),
  ),
  getOperation: route(
    `GET ${LOCATION}/operations/{name}`,
    'container.operations.get',
    (cloud, call) => {
      const found = operationsAt(cloud, call).find(({ name }) => name === call.params.name);
      if (!found) throw notFound(`operation ${call.params.name}`);
      return operationRecord(found);
    },
  ),
};

function set(cloud: Cloud, call: Call, type: string, schema: z.ZodType<object>): object {
  const pool = poolAt(cloud, call);
  const body = parse(schema, call.body);
  return operationRecord(cloud.pools.change(pool, type, () => Object.assign(pool.settings, body)));
}

function clustersAt(cloud: Cloud, { params }: Call): Cluster[] {
  return cloud.clusters.filter(
    ({ project, location }) =>
      project === params.project && [location, '-'].includes(params.location ?? ''),
  );
}

function clusterAt(cloud: Cloud, call: Call): Cluster {
  const { cluster, location } = call.params;
  const found = clustersAt(cloud, call).find((each) => each.name === cluster);
  // The wildcard is for lists.
  if (!found || location === '-') throw notFound(`cluster "${cluster}" in ${location}`);
  return found;
}

function poolAt(cloud: Cloud, call: Call): Pool {
  const found = clusterAt(cloud, call).pools.find(
    (pool) => pool.settings.name === call.params.pool,
  );
  if (!found) throw notFound(`node pool "${call.params.pool}"`);
  return found;
}

function operationsAt(cloud: Cloud, call: Call): Operation[] {
  const clusters = clustersAt(cloud, call);
  return cloud.pools.operations.filter(({ pool }) => clusters.includes(pool.cluster));
}

function clusterRecord(cluster: Cluster): object {
  const { name, location, locations, autopilot, pools } = cluster;
  return {
    ...featureRecord(cluster),
    name,
    location,
    locations,
    status: 'RUNNING',
    autopilot: { enabled: autopilot },
    nodePools: pools.map(poolRecord),
  };
}

function poolRecord(pool: Pool): object {
  const { settings, status, conditions, groups } = pool;
  const { config } = settings;
  const model = { 'goog-gke-node-pool-provisioning-model': config.spot ? 'spot' : 'on-demand' };
  return {
    ...settings,
    config: { ...config, resourceLabels: { ...config.resourceLabels, ...model } },
    version: GKE_VERSION,
    etag: etagOf(pool),
    instanceGroupUrls: groups.map(
      (group) => `${zoneUrl(group)}/instanceGroupManagers/${group.name}`,
    ),
    updateInfo: pool.updateInfo,
    conditions,
    status,
  };
}

function etagOf({ settings }: Pool): string {
  return createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 32);
}

function operationRecord({ pool, finish, ...fields }: Operation): object {
  const targetLink = `https://container.googleapis.com/v1/${poolPath(pool)}`;
  return { ...fields, status: finish ? 'RUNNING' : 'DONE', targetLink };
}
