// The cloud's state in VPSie's own field names.
import { toTimestamp } from '../../core/time.js';
import { KUBERNETES_VERSION } from '../node-objects.js';
import type { Size } from './catalogue.js';
import {
  CLUSTER,
  storageIdentifier,
  type Cloud,
  type Group,
  type Machine,
  type Server,
} from './cloud.js';
import type { Switches } from './switches.js';

const USER_ID = 7;
const TRAFFIC_GB = 4000;

export function listedServers(cloud: Cloud): (Server | Machine)[] {
  return [cloud.master, ...cloud.machines.filter((machine) => machine.listed)];
}

export function clusterRecord(cloud: Cloud): object {
  const createdOn = toTimestamp(cloud.master.addedAt);
  return {
    identifier: CLUSTER.identifier,
    cluster_name: CLUSTER.name,
    nickname: 'Kubernetes',
    color: '#3f51b5',
    created_by: 'sandbox',
    created_on: createdOn,
    updated_on: createdOn,
    count: listedServers(cloud).length,
    cpu: 2,
    ram: 4096,
    traffic: TRAFFIC_GB,
    price: 0,
    kube_version: KUBERNETES_VERSION,
    upgrade_version: null,
    user_id: USER_ID,
    lock: 0,
    lb_id: null,
  };
}

/** None of this record's forms shows the machine's group. */
export function nodeRecord(server: Server | Machine, switches: Switches): object {
  const size = 'size' in server ? server.size : undefined;
  const { identifier } = server;
  const { hostname, address } = namesOf(server, switches);
  const sdk = {
    id: server.id,
    user_id: USER_ID,
    hostname,
    node_type: size ? switches.nodeTypes.worker : switches.nodeTypes.master,
    node_id: server.id,
    datacenter_id: CLUSTER.datacenterId,
    default_ip: address,
    private_ip: address,
    created_on: toTimestamp(server.addedAt),
  };
  const go = {
    identifier,
    hostname,
    ip: address,
    status: switches.workerStatus,
    role: size ? 'slave' : 'master',
    cpu: size?.cpu ?? 2,
    ram: size?.ram ?? 4096,
    disk: size?.ssd ?? 80,
  };
  return { likely: { ...sdk, identifier }, sdk, go }[switches.workerFields];
}

export function storageRecord(server: Server, switches: Switches): object {
  const { hostname, address } = namesOf(server, switches);
  return {
    hostname,
    identifier: storageIdentifier(server.identifier, switches),
    dcIdentifier: CLUSTER.datacenter,
    default_ip: address,
    private_ip: address,
    type: 'k8s',
  };
}

export function groupRecord(group: Group, cloud: Cloud): object {
  const { size } = group;
  return {
    id: group.id,
    identifier: group.identifier,
    group_name: group.name,
    dcIdentifier: CLUSTER.datacenter,
    created_on: toTimestamp(group.createdAt),
    last_updated: toTimestamp(group.createdAt),
    boxsize_id: size.id,
    cpu: size.cpu,
    ram: size.ram,
    ssd: size.ssd,
    traffic: TRAFFIC_GB,
    nodes_count: cloud.machinesOf(group).filter((machine) => machine.counted).length,
    cluster_id: CLUSTER.id,
    project_id: CLUSTER.projectId,
    datacenter_id: CLUSTER.datacenterId,
    is_active: 1,
    is_deleted: 0,
    user_id: USER_ID,
    notes: null,
    dropped_on: null,
  };
}

export function offerRecord(size: Size, { offerFields }: Switches): object {
  const { id, name, cpu, ram, ssd, price, allocatable } = size;
  const optional = {
    name: { name, ssd },
    nickname: { nickname: name, ssd },
    disk: { name, disk: ssd },
    bare: {},
  };
  if (offerFields === 'id') return { id };
  const devices = allocatable && size.devices;
  return { id, cpu, ram, price, ...optional[offerFields], allocatable, devices };
}

function namesOf(
  server: Server | Machine,
  switches: Switches,
): { hostname: string | null; address: string | null } {
  const name = switches.hostnameCase === 'lower' ? server.hostname.toLowerCase() : server.hostname;
  const namedAt = server.addedAt + ('behaviour' in server ? server.behaviour.namedAfterMs : 0);
  return {
    hostname: Date.now() >= namedAt ? name : null,
    address: switches.nullAddresses ? null : server.address,
  };
}
