import type { Logger } from 'pino';
import type { z } from 'zod';
import { messageOf } from '../../core/errors.js';
import {
  ProviderError,
  UnexplainedRefusal,
  type ListedMachine,
} from '../../core/fleet/provider.js';
import { Connection, type Call, type ConnectionOptions, type Envelope } from './connection.js';
import { isUuid } from './core/volumes.js';
import { isMissing } from './failures.js';
import { clusterDetail, clusterList, groupList, offerList, serverList } from './replies.js';
import type { ClusterNode, ClusterSummary, Offer, Server, VpsieGroup } from './replies.js';
import { withIdsFrom, type IdEvidence, type Named } from './worker-ids.js';

interface VpsieClientOptions extends ConnectionOptions {
  log?: Pick<Logger, 'debug'>;
  /** The ids that VPSie's CSI driver has registered, by node name. */
  csiNodes?: () => Named[];
}

export interface VpsieCluster extends IdEvidence {
  name: string;
  /** Such as `v1.34.1`. */
  kubernetesVersion?: string;
  /** Of the masters too, in lower case. */
  hostnames: string[];
  /** The machines that are listed with no hostname, and so are not among `workers`. */
  nameless: Pick<ListedMachine, 'id' | 'number'>[];
}

type NamedNode = ClusterNode & { hostname: string };

/** VPSie's managed Kubernetes API. Every failure is a ProviderError, and retries are the caller's. */
export class VpsieClient {
  private readonly connection: Connection;

  constructor(private readonly options: VpsieClientOptions) {
    this.connection = new Connection(options);
  }

  listClusters(): Promise<ClusterSummary[]> {
    return this.get('list the VPSie clusters', '/k8s/cluster/all', clusterList);
  }

  async getCluster(clusterId: string): Promise<VpsieCluster> {
    const action = `read the VPSie cluster ${clusterId}`;
    const cluster = await this.get(action, clusterPath(clusterId), clusterDetail);
    const { nodes, lookUpError } = await this.withIdentifiers(cluster.nodes.filter(isNamed));
    return {
      name: cluster.cluster_name,
      kubernetesVersion: cluster.kube_version?.replace(/^v?/, 'v'),
      workers: nodes.filter((node) => !isMaster(node)).map(toListedMachine),
      hostnames: nodes.map(({ hostname }) => hostname.toLowerCase()),
      nameless: cluster.nodes
        .filter((node) => !isNamed(node))
        .map(({ identifier, id }) => ({ id: identifier, number: id })),
      hasIds: nodes.some(({ identifier }) => identifier),
      areBorrowed: !cluster.nodes.some(({ identifier }) => identifier),
      lookUpError,
    };
  }

  async listGroups(clusterId: string): Promise<VpsieGroup[]> {
    const action = `list the groups of the VPSie cluster ${clusterId}`;
    return this.get(action, `/k8s/node/groups/byClusterId/${segment(clusterId)}`, groupList);
  }

  /** Afterwards the cluster has a group of this size, under this name or an older one. */
  async createGroup(clusterId: string, name: string, sizeId: number): Promise<void> {
    await this.call({
      action: `create a VPSie group of size ${sizeId}`,
      method: 'POST',
      path: '/k8s/cluster/add/group',
      body: { clusterIdentifier: clusterId, groupName: name, KubeSizeID: sizeId },
      needsCapacity: true,
      isDone: ({ message }) => /same selected size/i.test(message),
    });
  }

  /** Every machine of the account that can take a volume. */
  listServers(): Promise<Server[]> {
    return this.get('list the VPSie servers', '/storages/vms', serverList);
  }

  listOffers(datacenterId: string): Promise<Offer[]> {
    return this.read(offerList, {
      action: `list the sizes in the VPSie datacenter ${datacenterId}`,
      method: 'POST',
      path: '/k8s/offers',
      body: { dcIdentifier: datacenterId },
    });
  }

  /**
   * Buys one machine. `beforeSend` runs after the login and the rate limit, just before the request
   * goes out. Any error but an Unclear one proves that nothing was bought.
   */
  async addWorker(
    clusterId: string,
    groupId: number,
    beforeSend: () => Promise<void>,
  ): Promise<void> {
    const action = `add a worker to the VPSie group ${groupId}`;
    const path = `${clusterPath(clusterId)}/add/slave/group/${groupId}`;
    const { data } = await this.call({
      action,
      method: 'POST',
      path,
      isPurchase: true,
      beforeSend,
    });
    if (data === false) {
      throw new UnexplainedRefusal(`Could not ${action}: VPSie said no, with no reason.`);
    }
  }

  /** Asks for the deletion. Only a later listing proves it. False if VPSie does not know the id. */
  async deleteWorker(
    clusterId: string,
    identifier: string,
    beforeSend?: () => Promise<void>,
  ): Promise<boolean> {
    const { data, nothingToDo } = await this.call({
      action: `delete the VPSie worker ${identifier}`,
      method: 'DELETE',
      path: `${clusterPath(clusterId)}/delete/slave`,
      body: { identifier },
      isDone: isMissing,
      beforeSend,
    });
    return !nothingToDo && data !== false;
  }

  private get<Data>(action: string, path: string, schema: z.ZodType<Data>): Promise<Data> {
    return this.read(schema, { action, method: 'GET', path });
  }

  /** Logs its failures, since some callers carry on with an older answer, or with none. */
  private async read<Data>(schema: z.ZodType<Data>, call: Call): Promise<Data> {
    try {
      return parseData(schema, await this.readWhole(call), call);
    } catch (error) {
      this.options.log?.debug(messageOf(error));
      throw error;
    }
  }

  /** Whether an offset counts rows or pages is unknown, so a cut list is asked for in one piece. */
  private async readWhole(call: Call): Promise<unknown> {
    const isCut = ({ data, total }: Envelope): boolean =>
      Array.isArray(data) && data.length < Number(total);
    const first = await this.call(call);
    if (!isCut(first)) return first.data;
    const whole = await this.call({
      ...call,
      path: `${call.path}?offset=0&limit=${Number(first.total)}`,
    });
    if (!isCut(whole)) return whole.data;
    throw new ProviderError('Transient', `Could not ${call.action}: VPSie sent only a part.`);
  }

  /** A worker cannot be deleted without its identifier, which the cluster's listing may not give. */
  private async withIdentifiers(
    listed: NamedNode[],
  ): Promise<{ nodes: NamedNode[]; lookUpError?: string }> {
    const isComplete =
      listed.some(({ identifier }) => identifier) &&
      listed.every((node) => node.identifier || isMaster(node));
    if (isComplete) return { nodes: listed };
    let lookUpError: string | undefined;
    const servers = await this.listServers().catch((error: unknown) => {
      lookUpError = messageOf(error);
      return [];
    });
    // One version of the CSI driver reports the same placeholder for every node.
    const csiNodes = this.options.csiNodes?.().filter(({ identifier }) => isUuid(identifier)) ?? [];
    return { nodes: withIdsFrom(csiNodes, withIdsFrom(servers, listed)), lookUpError };
  }

  private call(call: Call): Promise<Envelope> {
    this.options.log?.debug({ method: call.method, path: call.path }, 'Calling VPSie');
    return this.connection.call(call);
  }
}

function parseData<Data>(schema: z.ZodType<Data>, data: unknown, { action }: Call): Data {
  if (data === false || data === null) {
    const problem = 'VPSie does not know it. Check the id, and that it belongs to this account';
    throw new ProviderError('Refused', `Could not ${action}: ${problem}.`);
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const field = ['data', ...(parsed.error.issues[0]?.path ?? [])].join('.');
  const problem = `"${field}" in VPSie's reply is missing or malformed`;
  throw new ProviderError('Transient', `Could not ${action}: ${problem}.`);
}

function clusterPath(clusterId: string): string {
  return `/k8s/cluster/byId/${segment(clusterId)}`;
}

function segment(id: string): string {
  // No encoding keeps a URL from reading "." and ".." as steps along its path.
  if (/^\.{0,2}$/.test(id))
    throw new ProviderError('Refused', `"${id}" is not a VPSie cluster id.`);
  return encodeURIComponent(id);
}

/** A machine that is still being made may have no name yet. */
function isNamed(node: ClusterNode): node is NamedNode {
  return node.hostname !== undefined;
}

/** Hostnames are `<cluster>-<role>-<suffix>`, and a cluster's own name may hold either word. */
function isMaster({ role, hostname }: NamedNode): boolean {
  const named = /.*-(master|slave)(?![a-z])/i.exec(hostname)?.[1];
  return /master|manager|control/i.test(role ?? named ?? '');
}

function toListedMachine(node: NamedNode): ListedMachine {
  return {
    hostname: node.hostname.toLowerCase(),
    id: node.identifier,
    number: node.id,
    ipAddress: node.default_ip ?? node.ip,
    createdAt: Date.parse(node.created_on ?? '') || undefined,
  };
}
