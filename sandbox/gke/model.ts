// What the simulated project holds.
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
  pools: Pool[];
}

export interface Pool {
  cluster: Cluster;
  /** In the API's shape. Edit it to change the pool behind a client's back. */
  settings: PoolSettings & { locations: string[] };
  status: string;
  conditions: CodedMessage[];
  groups: Group[];
}

export interface Group {
  pool: Pool;
  zone: string;
  name: string;
  baseInstanceName: string;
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

export interface BookEntry {
  at: number;
  by: Actor;
  name: string;
  pool: string;
  zone: string;
}

export const GKE_VERSION = `${KUBERNETES_VERSION}-gke.100`;

const COMPUTE = 'https://www.googleapis.com/compute/v1';

export function zoneUrl({ pool, zone }: Group): string {
  return `${COMPUTE}/projects/${pool.cluster.project}/zones/${zone}`;
}

export function poolPath({ cluster, settings }: Pick<Pool, 'cluster' | 'settings'>): string {
  const { project, location, name } = cluster;
  return `projects/${project}/locations/${location}/clusters/${name}/nodePools/${settings.name}`;
}

/** Those that count towards the group's `targetSize`. */
export function wanted(group: Group): Instance[] {
  return group.instances.filter(({ action }) => action !== 'DELETING');
}
