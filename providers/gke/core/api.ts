// The types of Google's objects. Workflows load this file, so it takes no value from the schemas.
import type { z } from 'zod';
import type * as schemas from './schemas.js';

export type GkeCluster = z.infer<typeof schemas.cluster>;
export type ClusterFeatures = GkeCluster['features'];
type ReadPool = z.infer<typeof schemas.nodePool>;
export type NodePool = Omit<ReadPool, 'autoscaling'> & { autoscaling: PoolAutoscaling };
export type NodeConfig = NodePool['config'];
export type GkeTaint = NodeConfig['taints'][number];
export type KubeletConfig = NonNullable<NodeConfig['kubeletConfig']>;
export type PoolManagement = NodePool['management'];
export type UpgradeSettings = NodePool['upgradeSettings'];
/** GKE's own autoscaler. The bounds are either per zone or total. */
export type PoolAutoscaling = Partial<ReadPool['autoscaling']> & { enabled: boolean };
export type Operation = z.infer<typeof schemas.operation>;
export type InstanceGroup = z.infer<typeof schemas.instanceGroup>;
export type ManagedInstance = z.infer<typeof schemas.managedInstance>;
export type ZoneOperation = z.infer<typeof schemas.zoneOperation>;
export type MachineType = z.infer<typeof schemas.machineType>;

export interface ClusterRef {
  project: string;
  location: string;
  cluster: string;
}

export interface PoolRef extends ClusterRef {
  pool: string;
}

export interface ZoneRef {
  project: string;
  zone: string;
}

/** A managed instance group. A pool has one in each of its zones. */
export interface GroupRef extends ZoneRef {
  name: string;
}

export type NewNodePool = Pick<NodePool, 'name' | 'initialNodeCount'> &
  Partial<Pick<NodePool, 'locations' | 'management' | 'autoscaling' | 'networkConfig'>> & {
    upgradeSettings?: Partial<UpgradeSettings>;
    config: Partial<NodeConfig>;
  };

/** The body of a PUT, which is flat, and wraps each set that it replaces. */
export interface PoolUpdate {
  etag?: string;
  labels?: { labels: Record<string, string> };
  resourceLabels?: { labels: Record<string, string> };
  taints?: { taints: GkeTaint[] };
  tags?: { tags: string[] };
  machineType?: string;
  diskType?: string;
  diskSizeGb?: string;
  imageType?: string;
  kubeletConfig?: KubeletConfig;
  linuxNodeConfig?: NodeConfig['linuxNodeConfig'];
  upgradeSettings?: Partial<UpgradeSettings>;
  locations?: string[];
}

export interface TemplateRef {
  project: string;
  /** Missing for a global template. */
  region?: string;
  name: string;
}

/** GKE labels a Node some time after it has registered, and writes this annotation when it has. */
export const LAST_APPLIED_LABELS = 'node.gke.io/last-applied-node-labels';

const GROUP_URL = /projects\/([^/]+)\/zones\/([^/]+)\/instanceGroup(?:Manager)?s\/([^/]+)$/;

/** Such a URL names another host than the API's, so it is taken apart and never fetched. */
export function parseGroupUrl(url: string): GroupRef {
  const [, project, zone, name] = GROUP_URL.exec(url) ?? [];
  if (!project || !zone || !name) throw new Error(`"${url}" is not an instance group's URL`);
  return { project, zone, name };
}

const TEMPLATE_URL = /projects\/([^/]+)\/(?:global|regions\/([^/]+))\/instanceTemplates\/([^/]+)$/;

export function parseTemplateUrl(url: string): TemplateRef | undefined {
  const [, project, region, name] = TEMPLATE_URL.exec(url) ?? [];
  return project && name ? { project, region, name } : undefined;
}
