// The pools that a cluster's Nodes show, for plans that cannot ask Google.
import { API_GROUP, Label } from '../../../core/api/names.js';
import type { Taint } from '../../../core/api/object.js';
import { groupBy } from '../../../core/collections.js';
import { compareVersions } from '../../../core/fleet/version.js';
import type { Node } from '../../../core/scheduling/node.js';
import { formatTaint, isStartupTaint } from '../../../core/scheduling/taints.js';
import type { ClusterFeatures, MachineType, NodeConfig } from './api.js';
import { POOL_LABEL } from './drained-pools.js';
import { localSsdSizeGiB } from './families.js';
import type { KubeEnv } from './kube-env.js';
import { billedNodeOf, machineTypeOfNode, zoneOfNode } from './node-offering.js';
import { GPU_COUNT } from './own-pools/shapes.js';

export interface ShownPool {
  name: string;
  config: Partial<NodeConfig>;
  locations: string[];
  version?: string;
  maxPodsConstraint?: { maxPodsPerNode: string };
  /** What all of its nodes have in common stands in for its instance template. */
  kubeEnv?: KubeEnv;
  nodes: Node[];
}

/** These say something of one node at one time, and not of its pool. */
const PASSING_TAINT =
  /^(node\.kubernetes\.io\/(?!os$)|node\.cloudprovider\.)|ClusterAutoscaler$|impending-node-termination$/;

export function poolsOfNodes(all: Node[]): ShownPool[] {
  const byPool = groupBy(all, ({ labels }) => labels[POOL_LABEL]);
  return [...byPool].flatMap(([name, nodes]) => {
    // After a change of machine type, the newest node shows what the pool makes now.
    const newest = nodes.reduce((one, other) => (other.createdAt > one.createdAt ? other : one));
    const typeName = newest.labels[Label.instanceType];
    const type = machineTypeOfNode(newest);
    if (!name || !(type ?? typeName)) return [];
    const alike = nodes.filter(({ labels }) => labels[Label.instanceType] === typeName);
    const versions = nodes.flatMap(({ kubeletVersion }) => kubeletVersion?.replace(/^v/, '') ?? []);
    const { pods } = newest.capacity;
    return {
      name,
      config: type ? configOf(newest, type) : { machineType: typeName },
      locations: [...new Set(nodes.flatMap((node) => zoneOfNode(node) ?? []))],
      version: versions.sort(compareVersions)[0],
      maxPodsConstraint: pods ? { maxPodsPerNode: String(pods) } : undefined,
      kubeEnv: kubeEnvOf(alike),
      nodes,
    };
  });
}

/** With no Node to tell, Workload Identity is taken to be on, as it is in most clusters. */
export function featuresOf(nodes: Node[], daemonSets: { name: string }[]): ClusterFeatures {
  const isOn = (key: string): boolean => nodes.some(({ labels }) => labels[key] === 'true');
  return {
    workloadIdentity: nodes.length === 0 || isOn('iam.gke.io/gke-metadata-server-enabled'),
    dataplaneV2: daemonSets.some(({ name }) => name === 'anetd'),
    calico: isOn('projectcalico.org/ds-ready'),
    nodeLocalDns: isOn('addon.gke.io/node-local-dns-ds-ready'),
    privateNodes: isOn('cloud.google.com/private-node'),
    stackType: undefined,
    loggingVariant: undefined,
  };
}

function configOf(node: Node, type: MachineType): Partial<NodeConfig> {
  const { spot, gpus, localSsdGiB, bootDisk, windows } = billedNodeOf(node, type);
  const label = (name: string): string | undefined => node.labels[`cloud.google.com/gke-${name}`];
  const preemptible = label('preemptible') === 'true';
  const distribution = label('os-distribution') ?? (windows ? 'windows_ltsc' : 'cos');
  const localSsdCount = localSsdGiB / localSsdSizeGiB(type);
  const hasOneThread = node.capacity.cpu === type.guestCpus * 500 && !type.isSharedCpu;
  return {
    machineType: type.name,
    spot: spot && !preemptible,
    preemptible,
    diskType: bootDisk.type,
    diskSizeGb: bootDisk.sizeGiB,
    imageType: `${distribution.toUpperCase()}_CONTAINERD`,
    accelerators: gpus ? [{ acceleratorType: gpus.type, acceleratorCount: `${gpus.count}` }] : [],
    gcfsConfig: { enabled: label('image-streaming') === 'true' },
    ...(hasOneThread && { advancedMachineFeatures: { threadsPerCore: '1' } }),
    ...(localSsdCount > 0 &&
      (label('local-nvme-ssd')
        ? { localNvmeSsdBlockConfig: { localSsdCount } }
        : { ephemeralStorageLocalSsdConfig: { localSsdCount } })),
  };
}

function kubeEnvOf([first, ...others]: Node[]): KubeEnv {
  const isOurs = (key: string): boolean => key.startsWith(`${API_GROUP}/`) && key !== GPU_COUNT;
  const labels = Object.entries(first!.labels).filter(
    ([key, value]) =>
      !isOurs(key) &&
      !/\/(hostname|zone)$/.test(key) &&
      others.every((other) => other.labels[key] === value),
  );
  const isLasting = (taint: Taint): boolean =>
    !isOurs(taint.key) && !PASSING_TAINT.test(taint.key) && !isStartupTaint(taint);
  const isShared = (taint: Taint): boolean =>
    others.every(({ taints }) => taints.map(formatTaint).includes(formatTaint(taint)));
  const taints = first!.taints.filter(isLasting).filter(isShared);
  return { labels: Object.fromEntries(labels), taints, reserved: {} };
}
