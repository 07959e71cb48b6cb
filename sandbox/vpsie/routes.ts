import { router, type Call } from '../cloud-simulator.js';
import type { Reply } from '../http.js';
import { CLUSTER, Refusal, type Cloud, type Group } from './cloud.js';
import {
  clusterRecord,
  groupRecord,
  listedServers,
  nodeRecord,
  offerRecord,
  storageRecord,
} from './records.js';
import { failure, page, success } from './wire.js';

interface Route {
  line: string;
  handle(cloud: Cloud, call: Call): Reply;
}

const BY_ID = '/k8s/cluster/byId/{cluster}';

export const ROUTES = {
  listClusters: list('GET /k8s/cluster/all', (cloud) => [
    { ...clusterRecord(cloud), managerCount: 1, slaveCount: listedServers(cloud).length - 1 },
  ]),

  getCluster: route(`GET ${BY_ID}`, (cloud, { params }) => {
    if (params.cluster !== CLUSTER.identifier) return missingCluster(cloud);
    const nodes = listedServers(cloud).map((server) => nodeRecord(server, cloud.switches));
    return success({ ...clusterRecord(cloud), nodes });
  }),

  listGroups: route('GET /k8s/node/groups/byClusterId/{cluster}', (cloud, call) => {
    if (call.params.cluster !== CLUSTER.identifier) return missingCluster(cloud);
    const rows = cloud.groups.map((group) => groupRecord(group, cloud));
    return page(rows, call, cloud.switches);
  }),

  addGroup: route('POST /k8s/cluster/add/group', (cloud, { body }) => {
    requireCluster(body.clusterIdentifier);
    if (typeof body.groupName !== 'string') throw new Refusal('"groupName" is required');
    if (typeof body.KubeSizeID !== 'number') throw new Refusal('"KubeSizeID" must be a number');
    cloud.addGroup(body.groupName, body.KubeSizeID);
    return success(true);
  }),

  deleteGroup: route('DELETE /k8s/cluster/delete/group/{group}', (cloud, { params }) => {
    cloud.deleteGroup(findGroup(cloud, (group) => group.identifier === params.group));
    return success(true);
  }),

  addWorker: write(`POST ${BY_ID}/add/slave/group/{group}`, (cloud, { params }) =>
    addTo(cloud, ({ id }) => String(id) === params.group),
  ),

  addAnyWorker: write(`POST ${BY_ID}/add/slave`, (cloud) => addTo(cloud, () => true)),

  deleteWorker: write(`DELETE ${BY_ID}/delete/slave`, (cloud, { body }) => {
    if (typeof body.identifier !== 'string') throw new Refusal('"identifier" is required');
    if (body.identifier === cloud.master.identifier) throw new Refusal('Node is not a slave');
    const machine = cloud.machines.find(({ identifier }) => identifier === body.identifier);
    if (!machine || machine.deleting) return repeatedDelete(cloud);
    cloud.deleteMachine(machine, 'api');
    return success(true);
  }),

  reduceGroup: write(`DELETE ${BY_ID}/reduce/slave`, (cloud, { body }) => {
    const group = findGroup(cloud, ({ id }) => id === body.groupId);
    return deleteOldest(cloud, group);
  }),

  reduceCluster: write(`DELETE ${BY_ID}/reduce`, (cloud) => deleteOldest(cloud)),

  listOffers: list('POST /k8s/offers', ({ sizes, switches }, { body }) => {
    if (body.dcIdentifier !== CLUSTER.datacenter) throw new Refusal('Datacenter not found');
    return sizes.map((size) => offerRecord(size, switches));
  }),

  listDatacenters: list('GET /datacenter', () => {
    const names = { identifier: CLUSTER.datacenter, dc_name: 'Helsinki', state: 'HEL' };
    return [{ ...names, country: 'Finland', is_active: 1, is_deleted: 0, is_private: 0 }];
  }),

  // A managed cluster's machines are not among the account's plain VMs.
  listVms: list('GET /vm', () => []),

  listStorageVms: list('GET /storages/vms', (cloud) =>
    listedServers(cloud).map((server) => storageRecord(server, cloud.switches)),
  ),
};

export type RouteName = keyof typeof ROUTES | 'login';

export const matchRoute = router<RouteName>({ login: { line: 'POST /auth/from/api' }, ...ROUTES });

function route(line: string, handle: Route['handle']): Route {
  return { line, handle };
}

/** Answers with one page of the rows. */
function list(line: string, rowsOf: (cloud: Cloud, call: Call) => object[]): Route {
  return route(line, (cloud, call) => page(rowsOf(cloud, call), call, cloud.switches));
}

/** Changes the cluster that the path names. */
function write(line: string, handle: Route['handle']): Route {
  return route(line, (cloud, call) => {
    requireCluster(call.params.cluster);
    return handle(cloud, call);
  });
}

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

function addTo(cloud: Cloud, isWanted: (group: Group) => boolean): Reply {
  const { id, identifier, hostname } = cloud.addMachine(findGroup(cloud, isWanted), 'api');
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
