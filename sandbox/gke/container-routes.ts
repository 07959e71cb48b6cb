import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Call } from '../cloud-simulator.js';
import { GKE_VERSION, groupUrl, poolPath, type Cluster, type Pool } from './model.js';
import type { Operation } from './pools.js';
import { notFound, staleEtag } from './refusals.js';
import { autoscaling, management, nodePool, parse, update } from './requests.js';
import { route, type Cloud, type Route } from './route.js';

const LOCATION = '/v1/projects/{project}/locations/{location}';
const POOLS = `${LOCATION}/clusters/{cluster}/nodePools`;
const POOL = `${POOLS}/{pool}`;
const OPERATIONS = `${LOCATION}/operations`;
const GET = 'container.clusters.get';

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
  createPool: write(`POST ${POOLS}`, (cloud, call) => {
    const body = parse(z.strictObject({ nodePool }), call.body);
    return cloud.pools.create(clusterAt(cloud, call), body.nodePool);
  }),
  updatePool: write(`PUT ${POOL}`, (cloud, call) => {
    const pool = poolAt(cloud, call);
    const { etag, ...changes } = parse(update, call.body);
    if (etag && etag !== etagOf(pool)) throw staleEtag();
    return cloud.pools.update(pool, changes);
  }),
  setAutoscaling: setter('setAutoscaling', 'UPDATE_CLUSTER', { autoscaling }),
  setManagement: setter('setManagement', 'SET_NODE_POOL_MANAGEMENT', { management }),
  setSize: write(`POST ${POOL}:setSize`, (cloud, call) => {
    const { nodeCount } = parse(z.strictObject({ nodeCount: z.int().min(0) }), call.body);
    return cloud.pools.resize(poolAt(cloud, call), nodeCount);
  }),
  deletePool: write(`DELETE ${POOL}`, (cloud, call) => cloud.pools.delete(poolAt(cloud, call))),
  listOperations: route(`GET ${OPERATIONS}`, 'container.operations.list', (cloud, call) => ({
    operations: operationsAt(cloud, call).map(operationRecord),
  })),
  getOperation: route(`GET ${OPERATIONS}/{name}`, 'container.operations.get', (cloud, call) => {
    const found = operationsAt(cloud, call).find(({ name }) => name === call.params.name);
    return operationRecord(found ?? notFound(`operation ${call.params.name}`));
  }),
};

function write(line: string, act: (cloud: Cloud, call: Call) => Operation): Route {
  const permission = 'container.clusters.update';
  return route(line, permission, (cloud, call) => operationRecord(act(cloud, call)));
}

/** Replaces these fields of a pool's settings, in an operation of that type. */
function setter(verb: string, type: string, fields: z.ZodRawShape): Route {
  return write(`POST ${POOL}:${verb}`, (cloud, call) => {
    const pool = poolAt(cloud, call);
    const body = parse(z.strictObject(fields), call.body);
    return cloud.pools.change(pool, type, () => Object.assign(pool.settings, body));
  });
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
  return found && location !== '-' ? found : notFound(`cluster "${cluster}" in ${location}`);
}

function poolAt(cloud: Cloud, call: Call): Pool {
  const { pool } = call.params;
  const found = clusterAt(cloud, call).pools.find(({ settings }) => settings.name === pool);
  return found ?? notFound(`node pool "${pool}"`);
}

function operationsAt(cloud: Cloud, call: Call): Operation[] {
  const clusters = clustersAt(cloud, call);
  return cloud.pools.operations.filter(({ pool }) => clusters.includes(pool.cluster));
}

function clusterRecord(cluster: Cluster): object {
  const { project, name, location, locations, autopilot, features, pools } = cluster;
  return {
    workloadIdentityConfig: features.workloadIdentity && { workloadPool: `${project}.svc.id.goog` },
    networkPolicy: features.calico && { enabled: true, provider: 'CALICO' },
    addonsConfig: { dnsCacheConfig: { enabled: features.nodeLocalDns } },
    networkConfig: {
      datapathProvider: features.dataplaneV2 ? 'ADVANCED_DATAPATH' : 'LEGACY_DATAPATH',
    },
    ipAllocationPolicy: { stackType: 'IPV4' },
    name,
    location,
    locations,
    status: 'RUNNING',
    currentMasterVersion: GKE_VERSION,
    defaultMaxPodsConstraint: { maxPodsPerNode: '110' },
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
    instanceGroupUrls: groups.map(groupUrl),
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
