// Google's objects in Google's field names. Its replies omit what is zero, false or empty; the
// client fills those in.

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

export interface GkeCluster {
  name: string;
  location: string;
  /** The zones of a pool that names none. */
  locations: string[];
  status: string;
  autopilot: boolean;
  nodePools: NodePool[];
  features: ClusterFeatures;
}

/** The settings of a cluster that decide its nodes' labels and system pods, under our own names. */
export interface ClusterFeatures {
  workloadIdentity: boolean;
  /** Dataplane V2 runs no kube-proxy. */
  dataplaneV2: boolean;
  calico: boolean;
  nodeLocalDns: boolean;
  privateNodes: boolean;
  /** IPV4 or IPV4_IPV6. */
  stackType?: string;
  /** DEFAULT or MAX_THROUGHPUT, for a pool that names none. */
  loggingVariant?: string;
}

export interface GkeTaint {
  key: string;
  value: string;
  /** NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE. */
  effect: string;
}

export interface Accelerator {
  acceleratorType: string;
  /** A number, in a string. */
  acceleratorCount: string;
  gpuPartitionSize?: string;
  gpuDriverInstallationConfig?: { gpuDriverVersion?: string };
}

export interface KubeletConfig {
  cpuManagerPolicy?: string;
  cpuCfsQuota?: boolean;
  cpuCfsQuotaPeriod?: string;
  /** A number, in a string. */
  podPidsLimit?: string;
}

export interface NodeConfig {
  machineType: string;
  diskSizeGb: number;
  diskType: string;
  imageType: string;
  serviceAccount: string;
  oauthScopes: string[];
  metadata: Record<string, string>;
  labels: Record<string, string>;
  resourceLabels: Record<string, string>;
  tags: string[];
  spot: boolean;
  preemptible: boolean;
  taints: GkeTaint[];
  accelerators: Accelerator[];
  kubeletConfig?: KubeletConfig;
  linuxNodeConfig?: { sysctls: Record<string, string> };
  /** The type is GVISOR for GKE Sandbox. */
  sandboxConfig?: { type?: string };
  /** NONE leaves the architecture taint off Arm nodes. */
  taintConfig?: { architectureTaintBehavior?: string };
  /** GKE_METADATA for Workload Identity, or GCE_METADATA. */
  workloadMetadataConfig?: { mode?: string };
  loggingConfig?: { variantConfig?: { variant?: string } };
}

/** GKE's own autoscaler. The bounds are either per zone or total. */
export interface PoolAutoscaling {
  enabled: boolean;
  minNodeCount?: number;
  maxNodeCount?: number;
  totalMinNodeCount?: number;
  totalMaxNodeCount?: number;
  locationPolicy?: string;
}

export interface PoolManagement {
  autoUpgrade: boolean;
  autoRepair: boolean;
}

export interface UpgradeSettings {
  maxSurge: number;
  maxUnavailable: number;
  strategy?: string;
}

export interface CodedMessage {
  code: string;
  message: string;
}

/** Present during a blue-green upgrade. The blue groups hold the old nodes. */
export interface BlueGreenInfo {
  /** Such as CREATING_GREEN_POOL, NODE_POOL_SOAKING, DELETING_BLUE_POOL or ROLLBACK_STARTED. */
  phase: string;
  blueInstanceGroupUrls: string[];
  greenInstanceGroupUrls: string[];
}

export interface NodePool {
  name: string;
  config: NodeConfig;
  /** Per zone. No field holds the current size: that is the sum of the groups' `targetSize`. */
  initialNodeCount: number;
  locations: string[];
  version: string;
  management: PoolManagement;
  upgradeSettings: UpgradeSettings;
  maxPodsConstraint?: { maxPodsPerNode: string };
  autoscaling: PoolAutoscaling;
  etag: string;
  instanceGroupUrls: string[];
  networkConfig?: { enablePrivateNodes?: boolean };
  updateInfo?: { blueGreenInfo?: BlueGreenInfo };
  conditions: CodedMessage[];
  /** PROVISIONING, RUNNING, RUNNING_WITH_ERROR, RECONCILING, STOPPING or ERROR. */
  status: string;
}

export type NewNodePool = Pick<NodePool, 'name' | 'initialNodeCount'> &
  Partial<Pick<NodePool, 'locations' | 'management' | 'autoscaling'>> & {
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
  linuxNodeConfig?: { sysctls: Record<string, string> };
  upgradeSettings?: Partial<UpgradeSettings>;
  locations?: string[];
}

export interface Operation {
  name: string;
  operationType: string;
  /** PENDING, RUNNING, DONE or ABORTING. One that failed is DONE, with `error`. */
  status: string;
  targetLink: string;
  detail: string;
  startTime?: string;
  endTime?: string;
  /** The code is gRPC's. */
  error?: { code: number; message: string };
}

export interface InstanceGroup {
  name: string;
  targetSize: number;
  baseInstanceName: string;
  creationTimestamp?: string;
  /** The URL of the template that its new instances are made from. */
  instanceTemplate?: string;
}

export interface TemplateRef {
  project: string;
  /** Missing for a global template. */
  region?: string;
  name: string;
}

export interface InstanceTemplate {
  machineType: string;
  /** The line of the template's `kube-env` that describes its nodes, or '' if it has none. */
  autoscalerEnvVars: string;
}

export interface ManagedInstance {
  name: string;
  /** Missing, like `instanceStatus`, until the VM exists. */
  id?: string;
  instanceStatus?: string;
  /** NONE, CREATING, RECREATING, DELETING and others. */
  currentAction: string;
  /** Why the last attempt failed. The group keeps trying until the instance is deleted. */
  errors: CodedMessage[];
}

/** DONE means only that the group has taken the work on. */
export interface ZoneOperation {
  name: string;
  status: string;
  errors: CodedMessage[];
}

export interface MachineType {
  name: string;
  guestCpus: number;
  memoryMb: number;
  isSharedCpu: boolean;
  /** X86_64 or ARM64. */
  architecture?: string;
  accelerators: { guestAcceleratorType: string; guestAcceleratorCount: number }[];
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
