// The few fields of Kubernetes objects that the sandbox reads, and where the API serves them.

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  ownerReferences?: object[];
}

export interface KubeObject<Spec = Record<string, unknown>, Status = Record<string, unknown>> {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status;
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Condition {
  type: string;
  status: string;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface PodSpec {
  nodeName?: string;
  containers: { name: string; image: string }[];
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string }; ephemeral?: object }[];
}

export type Pod = KubeObject<
  PodSpec,
  { phase?: string; startTime?: string; conditions?: Condition[] }
>;

export type Node = KubeObject<
  { taints?: Taint[]; unschedulable?: boolean; providerID?: string },
  { conditions?: Condition[]; allocatable?: Record<string, string> }
>;

export const Path = {
  nodes: '/api/v1/nodes',
  pods: '/api/v1/pods',
  events: '/api/v1/events',
  nodeGroups: '/apis/autoscaler.vpsie.com/v1alpha1/nodegroups',
  vpsieNodes: '/apis/autoscaler.vpsie.com/v1alpha1/vpsienodes',
};

export function isTrue(conditions: Condition[] | undefined, type: string): boolean {
  return conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
}
