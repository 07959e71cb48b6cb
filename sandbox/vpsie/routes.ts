import { CLUSTER, Refusal, type Cloud, type Group } from './cloud.js';
import {
  clusterRecord,
  groupRecord,
  listedServers,
  nodeRecord,
  offerRecord,
  storageRecord,
} from './records.js';
import { failure, page, success, type Call, type Reply } from './wire.js';

const ROUTES = {
  login: 'POST /auth/from/api',
  listClusters: 'GET /k8s/cluster/all',
  getCluster: 'GET /k8s/cluster/byId/*',
  listGroups: 'GET /k8s/node/groups/byClusterId/*',
  addGroup: 'POST /k8s/cluster/add/group',
  deleteGroup: 'DELETE /k8s/cluster/delete/group/*',
  addWorker: 'POST /k8s/cluster/byId/*/add/slave/group/*',
  addAnyWorker: 'POST /k8s/cluster/byId/*/add/slave',
  deleteWorker: 'DELETE /k8s/cluster/byId/*/delete/slave',
  reduceGroup: 'DELETE /k8s/cluster/byId/*/reduce/slave',
  reduceCluster: 'DELETE /k8s/cluster/byId/*/reduce',
  listOffers: 'POST /k8s/offers',
  listDatacenters: 'GET /datacenter',
  listVms: 'GET /vm',
  listStorageVms: 'GET /storages/vms',
};

export type RouteName = keyof typeof ROUTES;

const PATTERNS = Object.entries(ROUTES).map(([name, route]) => ({
  name: name as RouteName,
  pattern: new RegExp(`^${route.replaceAll('*', '([^/]+)')}$`),
}));

export function matchRoute(
  method: string,
  path: string,
): { name: RouteName; params: string[] } | undefined {
  for (const { name, pattern } of PATTERNS) {
    const match = pattern.exec(`${method} ${path}`);
    if (match) return { name, params: match.slice(1) };
  }
  return undefined;
}

type Handler = (cloud: Cloud, call: Call) => Reply;

export const HANDLERS: Record<Exclude<RouteName, 'login'>, Handler> = {
  listClusters(cloud, call) {
    const counts = { managerCount: 1, slaveCount: listedServers(cloud).length - 1 };
    return page([{ ...clusterRecord(cloud), ...counts }], call, cloud.switches);
  },

  getCluster(cloud, { params }) {
    if (params[0] !== CLUSTER.identifier) return missingCluster(cloud);
    const nodes = listedServers(cloud).map((server) => nodeRecord(server, cloud.switches));
    return success({ ...clusterRecord(cloud), nodes });
  },

  listGroups(cloud, call) {
    if (call.params[0] !== CLUSTER.identifier) return missingCluster(cloud);
    const rows = cloud.groups.map((group) => groupRecord(group, cloud));
    return page(rows, call, cloud.switches);
  },

  addGroup(cloud, { body }) {
    requireCluster(body.clusterIdentifier);
    if (typeof body.groupName !== 'string') throw new Refusal('"groupName" is required');
    if (typeof body.KubeSizeID !== 'number') throw new Refusal('"KubeSizeID" must be a number');
    cloud.addGroup(body.groupName, body.KubeSizeID);
    return success(true);
  },

  deleteGroup(cloud, { params }) {
    cloud.deleteGroup(findGroup(cloud, (group) => group.identifier === params[0]));
    return success(true);
  },

  addWorker(cloud, { params }) {
    requireCluster(params[0]);
    const group = findGroup(cloud, ({ id }) => String(id) === params[1]);
    return addTo(cloud, group);
  },

  addAnyWorker(cloud, { params }) {
    requireCluster(params[0]);
    const first = findGroup(cloud, () => true);
    return addTo(cloud, first);
  },

  deleteWorker(cloud, { params, body }) {
    requireCluster(params[0]);
    if (typeof body.identifier !== 'string') throw new Refusal('"identifier" is required');
    if (body.identifier === cloud.master.identifier) throw new Refusal('Node is not a slave');
    const machine = cloud.machines.find(({ identifier }) => identifier === body.identifier);
    if (!machine || machine.deleting) return repeatedDelete(cloud);
    cloud.deleteMachine(machine, 'api');
    return success(true);
  },

  reduceGroup(cloud, { params, body }) {
    requireCluster(params[0]);
    const group = findGroup(cloud, ({ id }) => id === body.groupId);
    return deleteOldest(cloud, group);
  },

  reduceCluster(cloud, { params }) {
    requireCluster(params[0]);
    return deleteOldest(cloud);
  },

  listOffers({ sizes, switches }, call) {
    if (call.body.dcIdentifier !== CLUSTER.datacenter) throw new Refusal('Datacenter not found');
    const rows = sizes.map((size) => offerRecord(size, switches));
    return page(rows, call, switches);
  },

  listDatacenters({ switches }, call) {
    const names = { identifier: CLUSTER.datacenter, dc_name: 'Helsinki', state: 'HEL' };
    const row = { ...names, country: 'Finland', is_active: 1, is_deleted: 0, is_private: 0 };
    return page([row], call, switches);
  },

  // A managed cluster's machines are not among the account's plain VMs.
  listVms: ({ switches }, call) => page([], call, switches),

  listStorageVms(cloud, call) {
    const rows = listedServers(cloud).map((server) => storageRecord(server, cloud.switches));
    return page(rows, call, cloud.switches);
  },
};

function requireCluster(identifier: unknown): void {
  if (identifier !== CLUSTER.identifier) throw new Refusal('Cluster not found');
}

function findGroup(cloud: Cloud, matches: (group: Group) => boolean): Group {
  const group = cloud.groups.find(matches);
  if (!group) throw new Refusal('Group not found');
  return group;
}

function missingCluster({ switches }: Cloud): Reply {
  if (switches.missing === '404') return failure(404, 'Cluster not found', switches);
  return success(switches.missing === 'null' ? null : false);
}

function addTo(cloud: Cloud, group: Group): Reply {
  const { id, identifier, hostname } = cloud.addMachine(group, 'api');
  const replies = {
    true: success(true),
    record: success({ id, identifier, hostname, status: 'pending' }),
    empty: { status: 204 },
  };
  return replies[cloud.switches.addReply];
}

function repeatedDelete({ switches }: Cloud): Reply {
  const replies = {
    '404': failure(404, 'Node not found', switches),
    error: failure(switches.refusalStatus, 'Node not found', switches),
    false: success(false),
    success: success(true),
  };
  return replies[switches.repeatedDelete];
}

/** Lowering a count names no machine, so the simulator deletes one that is probably in use. */
function deleteOldest(cloud: Cloud, group?: Group): Reply {
  const victim = (group ? cloud.machinesOf(group) : cloud.machines).find((each) => !each.deleting);
  if (!victim) throw new Refusal('There is no slave to remove');
  cloud.deleteMachine(victim, 'api');
  return success(true);
}
