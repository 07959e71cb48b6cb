import type * as api from '../core/api.js';
import { GoogleError, unlessMissing } from '../core/failures.js';
import * as schemas from '../core/schemas.js';
import { path, type Call, type Connection } from './connection.js';
import * as replies from './replies.js';

type Location = Pick<api.ClusterRef, 'project' | 'location'>;

const locationPath = ({ project, location }: Location): string =>
  path`projects/${project}/locations/${location}`;
const clusterPath = (ref: api.ClusterRef): string =>
  locationPath(ref) + path`/clusters/${ref.cluster}`;
const poolPath = (ref: api.PoolRef): string => clusterPath(ref) + path`/nodePools/${ref.pool}`;

/** The GKE API. Its writes take no request id: read the state before repeating one. */
export class ContainerApi {
  constructor(private readonly connection: Connection) {}

  /** With `missingZones`, the list may be incomplete. */
  listClusters(project: string): Promise<{ clusters: api.GkeCluster[]; missingZones: string[] }> {
    const all = `${locationPath({ project, location: '-' })}/clusters`;
    return this.connection.get(`list the clusters of project ${project}`, all, replies.clusters);
  }

  /** A name is unique only within a location. */
  async findCluster(project: string, name: string, location?: string): Promise<api.GkeCluster> {
    const { clusters, missingZones } = await this.listClusters(project);
    const named = clusters.filter((cluster) => cluster.name === name);
    const [found, twin] = named.filter((cluster) => !location || cluster.location === location);
    const locations = named.map((cluster) => cluster.location).join(', ');
    if (twin) {
      throw new GoogleError(
        'Invalid',
        `Project ${project} has several clusters named ${name}, in ${locations}. Give the location.`,
      );
    }
    if (found) return found;
    const missing = `Project ${project} has no cluster named ${name}${location ? ` in ${location}` : ''}`;
    if (missingZones.length > 0) {
      const unheard = missingZones.join(', ');
      throw new GoogleError('Unavailable', `${missing}, but Google could not reach ${unheard}.`);
    }
    throw new GoogleError('NotFound', `${missing}${locations && `, only in ${locations}`}.`);
  }

  async listPools(ref: api.ClusterRef): Promise<api.NodePool[]> {
    const action = `list the node pools of cluster ${ref.cluster}`;
    return this.connection.get(action, `${clusterPath(ref)}/nodePools`, replies.nodePools);
  }

  async getPool(ref: api.PoolRef): Promise<api.NodePool | undefined> {
    const action = `read node pool ${ref.pool}`;
    return await unlessMissing(this.connection.get(action, poolPath(ref), replies.nodePool));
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
    const operationPath = locationPath(where) + path`/operations/${name}`;
    return this.connection.get(`read operation ${name}`, operationPath, schemas.operation);
  }

  async listOperations(where: Location): Promise<api.Operation[]> {
    const action = `list the operations in ${where.location}`;
    return this.connection.get(action, `${locationPath(where)}/operations`, replies.operations);
  }

  private set(ref: api.PoolRef, what: string, body: object): Promise<api.Operation> {
    const action = `set the ${what.toLowerCase()} of node pool ${ref.pool}`;
    return this.write({ action, method: 'POST', path: `${poolPath(ref)}:set${what}`, body });
  }

  private write(call: Omit<Call<unknown>, 'reply'>): Promise<api.Operation> {
    return this.connection.call({ ...call, reply: schemas.operation });
  }
}
