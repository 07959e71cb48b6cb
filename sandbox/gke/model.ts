// What the simulated project holds.
import { randomBytes } from 'node:crypto';
import { toTimestamp } from '../../core/time.js';
import { KUBERNETES_VERSION } from '../node-objects.js';
import type { PoolSettings } from './requests.js';

export type Actor = 'api' | 'gke' | 'someone else';

export interface Cluster {
  project: string;
  name: string;
  location: string;
  locations: string[];
  autopilot: boolean;
  /** Its instances become Nodes of the sandbox's control plane. */
  isLocal: boolean;
  /** Change them before a pool is added. */
  features: Record<'workloadIdentity' | 'calico' | 'nodeLocalDns' | 'dataplaneV2', boolean>;
  pools: Pool[];
}

export interface Pool {
  cluster: Cluster;
  /** In the API's format. A test can edit it to change the pool without an API call. */
  settings: PoolSettings & { locations: string[] };
  status: string;
  conditions: CodedMessage[];
  groups: Group[];
  /** In the API's shape. Set during a blue-green upgrade. */
  updateInfo?: object;
}

export interface Group {
  pool: Pool;
  zone: string;
  name: string;
  baseInstanceName: string;
  creationTimestamp?: string;
  instances: Instance[];
  errors: { at: number; instance: string; error: CodedMessage }[];
}

export interface Instance {
  group: Group;
  name: string;
  /** Set once there has been a VM. */
  id?: string;
  status?: 'RUNNING' | 'STOPPING' | 'TERMINATED';
  action: 'NONE' | 'CREATING' | 'RECREATING' | 'DELETING';
  lastError?: CodedMessage;
}

export interface CodedMessage {
  code: string;
  message: string;
}

export const GKE_VERSION = `${KUBERNETES_VERSION}-gke.100`;

export const COMPUTE = 'https://www.googleapis.com/compute/v1';

/** An empty instance group of the pool, under a new name. */
export function newGroup(pool: Pool, zone: string): Group {
  const parts = [pool.cluster.name, pool.settings.name].map((name) => name.slice(0, 20));
  const baseInstanceName = `gke-${parts.join('-')}-${randomBytes(4).toString('hex')}`;
  const creationTimestamp = toTimestamp(Date.now());
  const name = `${baseInstanceName}-grp`;
  return { pool, zone, baseInstanceName, name, creationTimestamp, instances: [], errors: [] };
}

export function zoneUrl({ pool, zone }: Group): string {
  return `${COMPUTE}/projects/${pool.cluster.project}/zones/${zone}`;
}

export function groupUrl(group: Group): string {
  return `${zoneUrl(group)}/instanceGroupManagers/${group.name}`;
}

export function poolPath({ cluster, settings }: Pick<Pool, 'cluster' | 'settings'>): string {
  const { project, location, name } = cluster;
  return `projects/${project}/locations/${location}/clusters/${name}/nodePools/${settings.name}`;
}

/** The instances that count towards the group's `targetSize`. */
export function wanted(group: Group): Instance[] {
  return group.instances.filter(({ action }) => action !== 'DELETING');
}
