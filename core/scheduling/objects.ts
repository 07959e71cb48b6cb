// The parts of Kubernetes' own JSON that we read.
import type { Condition, KubeObject, ObjectMeta, Taint } from '../api/object.js';

export type Labels = Record<string, string>;
export type Quantity = string | number;
export type Quantities = Record<string, Quantity>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

export interface NodeSelectorTerm {
  matchExpressions?: Requirement[];
  matchFields?: Requirement[];
}

interface NodeSelector {
  nodeSelectorTerms?: NodeSelectorTerm[];
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
}

interface RawResources {
  requests?: Quantities;
  limits?: Quantities;
}

export interface RawContainer {
  name?: string;
  restartPolicy?: string;
  resources?: RawResources;
  startupProbe?: { initialDelaySeconds?: number };
  readinessProbe?: { initialDelaySeconds?: number };
  ports?: { containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[];
}

export interface RawAffinityTerm {
  topologyKey: string;
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

export interface RawSpreadConstraint {
  topologyKey: string;
  maxSkew: number;
  whenUnsatisfiable?: string;
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
}

export interface RawPodVolume {
  name: string;
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: { volumeClaimTemplate?: { spec?: RawClaim['spec'] } };
  hostPath?: object;
  emptyDir?: { medium?: string };
}

interface Affinity<Required, Preferred> {
  requiredDuringSchedulingIgnoredDuringExecution?: Required;
  preferredDuringSchedulingIgnoredDuringExecution?: (Preferred & { weight: number })[];
}

export type RawPodAffinity = Affinity<RawAffinityTerm[], { podAffinityTerm: RawAffinityTerm }>;

export interface RawPodSpec {
  nodeName?: string;
  containers?: RawContainer[];
  initContainers?: RawContainer[];
  resources?: RawResources;
  overhead?: Quantities;
  priority?: number;
  priorityClassName?: string;
  hostNetwork?: boolean;
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  affinity?: {
    nodeAffinity?: Affinity<NodeSelector, { preference: NodeSelectorTerm }>;
    podAffinity?: RawPodAffinity;
    podAntiAffinity?: RawPodAffinity;
  };
  topologySpreadConstraints?: RawSpreadConstraint[];
  schedulingGates?: { name: string }[];
  resourceClaims?: {
    name: string;
    resourceClaimName?: string;
    resourceClaimTemplateName?: string;
  }[];
  volumes?: RawPodVolume[];
  terminationGracePeriodSeconds?: number;
}

interface RawContainerStatus {
  name: string;
  allocatedResources?: Quantities;
  resources?: RawResources;
}

export interface RawPod extends KubeObject {
  spec?: RawPodSpec;
  status?: {
    phase?: string;
    startTime?: string;
    nominatedNodeName?: string;
    conditions?: Condition[];
    containerStatuses?: RawContainerStatus[];
    initContainerStatuses?: RawContainerStatus[];
    resourceClaimStatuses?: { name: string; resourceClaimName?: string }[];
  };
}

export interface RawPodTemplate {
  metadata?: Partial<ObjectMeta>;
  spec?: RawPodSpec;
}

export interface RawNode extends KubeObject {
  spec?: { taints?: Taint[]; unschedulable?: boolean; providerID?: string };
  status?: {
    capacity?: Quantities;
    allocatable?: Quantities;
    conditions?: Condition[];
    addresses?: { type: string; address: string }[];
    nodeInfo?: { kubeletVersion?: string };
  };
}

export interface RawDaemonSet extends KubeObject {
  spec?: { template?: RawPodTemplate };
}

export interface RawController extends KubeObject {
  spec?: { template?: RawPodTemplate };
  status?: { updateRevision?: string };
}

export interface RawDisruptionBudget extends KubeObject {
  spec?: {
    selector?: LabelSelector;
    minAvailable?: number | string;
    maxUnavailable?: number | string;
    unhealthyPodEvictionPolicy?: string;
  };
  status?: {
    expectedPods?: number;
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
  };
}

export interface RawVolume extends KubeObject {
  spec?: {
    storageClassName?: string;
    claimRef?: { namespace?: string; name?: string };
    nodeAffinity?: { required?: NodeSelector };
    csi?: { driver: string };
    gcePersistentDisk?: object;
    capacity?: Quantities;
    accessModes?: string[];
    volumeMode?: string;
  };
  status?: { phase?: string };
}

export interface RawClaim extends KubeObject {
  spec?: {
    volumeName?: string;
    storageClassName?: string;
    accessModes?: string[];
    volumeMode?: string;
    resources?: RawResources;
    selector?: LabelSelector;
  };
}

export interface RawStorageClass extends KubeObject {
  provisioner?: string;
  volumeBindingMode?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values?: string[] }[] }[];
}

export interface RawCsiNode extends KubeObject {
  spec?: {
    drivers?: {
      name: string;
      nodeID?: string;
      topologyKeys?: string[];
      allocatable?: { count?: number };
    }[];
  };
}

export interface RawCsiDriver extends KubeObject {
  spec?: { storageCapacity?: boolean };
}

export interface RawStorageCapacity extends KubeObject {
  storageClassName?: string;
  nodeTopology?: LabelSelector;
  capacity?: Quantity;
  maximumVolumeSize?: Quantity;
}

export interface RawLimitRange extends KubeObject {
  spec?: {
    limits?: {
      type?: string;
      default?: Quantities;
      defaultRequest?: Quantities;
      max?: Quantities;
      min?: Quantities;
    }[];
  };
}

export interface RuntimeClass extends KubeObject {
  overhead?: { podFixed?: Quantities };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}
