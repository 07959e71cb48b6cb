import { z } from 'zod';
import type * as api from '../core/api.js';
import { GoogleError, unlessMissing } from '../core/failures.js';
import { isRecord } from '../../../core/manifests/document.js';
import { path, type Call, type Connection } from './connection.js';
import * as replies from './replies.js';

type Location = Pick<api.ClusterRef, 'project' | 'location'>;
type Write = Omit<Call<api.Operation>, 'reply'>;

const locationPath = ({ project, location }: Location): string =>
  path`projects/${project}/locations/${location}`;
const clusterPath = (ref: api.ClusterRef): string =>
  locationPath(ref) + path`/clusters/${ref.cluster}`;
const poolPath = (ref: api.PoolRef): string => clusterPath(ref) + path`/nodePools/${ref.pool}`;

/** A pool with the fields that we have no name for, so that they can be sent back as they are. */
const wholePool: z.ZodType<api.NodePool> = z.unknown().transform((sent, context) => {
  const known = replies.nodePool.safeParse(sent);
  if (known.success) return withUnknownFields(known.data, sent) as api.NodePool;
  for (const { path, message } of known.error.issues)
    context.addIssue({ code: 'custom', path, message });
  return z.NEVER;
});

function withUnknownFields(known: unknown, sent: unknown): unknown {
  if (Array.isArray(known) && Array.isArray(sent)) {
    return known.map((item, index) => withUnknownFields(item, sent[index]));
  }
  if (!isRecord(known) || !isRecord(sent)) return known;
  const fields = Object.keys(known).map(
    (key) => [key, withUnknownFields(known[key], sent[key])] as const,
  );
  return { ...sent, ...Object.fromEntries(fields) };
}

/** The GKE API. Its writes take no request id: read the state before repeating one. */
export class ContainerApi {
  constructor(private readonly connection: Connection) {}

  /** With `missingZones`, the list may be incomplete. */
  listClusters(project: string): Promise<{ clusters: api.GkeCluster[]; missingZones: string[] }> {
    return this.connection.call({
      action: `list the clusters of project ${project}`,
      method: 'GET',
      path: `${locationPath({ project, location: '-' })}/clusters`,
      reply: replies.clusters,
    });
  }

  /** A name is unique only within a location. */
  async findCluster(project: string, name: string, location?: string): Promise<api.GkeCluster> {
    const { clusters, missingZones } = await this.listClusters(project);
    const named = clusters.filter((cluster) => cluster.name === name);
    const [found, twin] = named.filter((cluster) => !location || cluster.location === location);
    const poolZones = named.map((cluster) => cluster.location).join(', ');
    if (twin) {
      throw new GoogleError(
        'Invalid',
        `Project ${project} has several clusters named ${name}, in ${poolZones}. Give the location.`,
      );
    }
    if (found) return found;
    const missing = `Project ${project} has no cluster named ${name}${location ? ` in ${location}` : ''}`;
    if (missingZones.length > 0) {
      const unheard = missingZones.join(', ');
      throw new GoogleError('Unavailable', `${missing}, but Google could not reach ${unheard}.`);
    }
    throw new GoogleError('NotFound', `${missing}${poolZones && `, only in ${poolZones}`}.`);
  }

  async listPools(ref: api.ClusterRef): Promise<api.NodePool[]> {
    const { nodePools } = await this.connection.call({
      action: `list the node pools of cluster ${ref.cluster}`,
      method: 'GET',
      path: `${clusterPath(ref)}/nodePools`,
      reply: replies.nodePools,
    });
    return nodePools;
  }

  async getPool(ref: api.PoolRef): Promise<api.NodePool | undefined> {
    return await unlessMissing(
      this.connection.call({
        action: `read node pool ${ref.pool}`,
        method: 'GET',
        path: poolPath(ref),
        reply: wholePool,
      }),
    );
  }

  createPool(ref: api.ClusterRef, nodePool: api.NewNodePool): Promise<api.Operation> {
    return this.write({
      action: `create node pool ${nodePool.name}`,
      method: 'POST',
      path: `${clusterPath(ref)}/nodePools`,
      body: { nodePool },
    });
  }

  updatePool(ref: api.PoolRef, body: api.PoolUpdate): Promise<api.Operation> {
    const action = `update node pool ${ref.pool}`;
    return this.write({ action, method: 'PUT', path: poolPath(ref), body });
  }

  setAutoscaling(ref: api.PoolRef, autoscaling: api.PoolAutoscaling): Promise<api.Operation> {
    return this.set(ref, 'Autoscaling', { autoscaling });
  }

  setManagement(ref: api.PoolRef, management: api.PoolManagement): Promise<api.Operation> {
    return this.set(ref, 'Management', { management });
  }

  /** Per zone. */
  setSize(ref: api.PoolRef, nodeCount: number): Promise<api.Operation> {
    return this.set(ref, 'Size', { nodeCount });
  }

  /** Heeds no PodDisruptionBudget. */
  deletePool(ref: api.PoolRef): Promise<api.Operation> {
    const action = `delete node pool ${ref.pool}`;
    return this.write({ action, method: 'DELETE', path: poolPath(ref) });
  }

  getOperation(where: Location, name: string): Promise<api.Operation> {
    return this.connection.call({
      action: `read operation ${name}`,
      method: 'GET',
      path: locationPath(where) + path`/operations/${name}`,
      reply: replies.operation,
    });
  }

  async listOperations(where: Location): Promise<api.Operation[]> {
    const { operations } = await this.connection.call({
      action: `list the operations in ${where.location}`,
      method: 'GET',
      path: `${locationPath(where)}/operations`,
      reply: replies.operations,
    });
    return operations;
  }

  private set(ref: api.PoolRef, what: string, body: object): Promise<api.Operation> {
    const action = `set the ${what.toLowerCase()} of node pool ${ref.pool}`;
    return this.write({ action, method: 'POST', path: `${poolPath(ref)}:set${what}`, body });
  }

  private write(call: Write): Promise<api.Operation> {
    return this.connection.call({ ...call, reply: replies.operation });
  }
}
