// What a kubelet writes about its machine and its pods.
import type { DeviceSet } from '../core/api/device-fields.js';
import { toTimestamp } from '../core/time.js';
import type { NodePlugin } from './csi/node-plugin.js';
import { ownedBy, type Node, type Pod, type Taint } from './objects.js';

export type Resources = Record<string, string>;
type PodPhase = 'Running' | 'Succeeded' | 'Failed';

export interface Host {
  name: string;
  allocatable: Resources;
  /** Default: the allocatable. */
  capacity?: Resources;
  /** Beside the kubelet's own. */
  labels?: Record<string, string>;
  taints?: Taint[];
  providerID?: string;
  address?: string;
  kubeletVersion?: string;
  neverReady?: boolean;
  /** It registers once its DaemonSet could run on the node. */
  csiPlugin?: NodePlugin;
  /** They are published in ResourceSlices once the node is Ready. */
  devices?: DeviceSet[];
}

export const KUBERNETES_VERSION = '1.34.1';

const now = (): string => toTimestamp(Date.now());

export function newNode(host: Host): object {
  return {
    metadata: {
      name: host.name,
      annotations: { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' },
      labels: {
        'beta.kubernetes.io/arch': 'amd64',
        'beta.kubernetes.io/os': 'linux',
        'kubernetes.io/arch': 'amd64',
        'kubernetes.io/hostname': host.name,
        'kubernetes.io/os': 'linux',
        ...host.labels,
      },
    },
    spec: { providerID: host.providerID, taints: host.taints },
    status: {
      capacity: { pods: '110', ...(host.capacity ?? host.allocatable) },
      allocatable: { pods: '110', ...host.allocatable },
      addresses: [
        ...(host.address ? [{ type: 'InternalIP', address: host.address }] : []),
        { type: 'Hostname', address: host.name },
      ],
      nodeInfo: {
        architecture: 'amd64',
        operatingSystem: 'linux',
        kubeletVersion: `v${host.kubeletVersion ?? KUBERNETES_VERSION}`,
      },
      conditions: nodeConditions(false),
    },
  };
}

/** @param message Why the node is not Ready. */
export function nodeConditions(ready: boolean, message = ''): object[] {
  return [
    ['MemoryPressure', 'False', 'KubeletHasSufficientMemory'],
    ['DiskPressure', 'False', 'KubeletHasNoDiskPressure'],
    ['PIDPressure', 'False', 'KubeletHasSufficientPID'],
    ready ? ['Ready', 'True', 'KubeletReady'] : ['Ready', 'False', 'KubeletNotReady'],
  ].map(([type, status, reason]) => ({
    type,
    status,
    reason,
    message: type === 'Ready' ? message : '',
    lastHeartbeatTime: now(),
    lastTransitionTime: now(),
  }));
}

export function newLease(node: Node): object {
  return {
    metadata: ownedBy(node),
    spec: { holderIdentity: node.metadata.name, leaseDurationSeconds: 40, renewTime: microTime() },
  };
}

export function microTime(): string {
  return now().replace('Z', '000Z');
}

export function podStatus(pod: Pod, phase: PodPhase, ready: boolean): object {
  const running = phase === 'Running';
  const state = running
    ? { running: { startedAt: now() } }
    : { terminated: { exitCode: phase === 'Succeeded' ? 0 : 143, finishedAt: now() } };
  return {
    phase,
    startTime: pod.status?.startTime ?? now(),
    conditions: Object.entries({ Initialized: true, ContainersReady: ready, Ready: ready }).map(
      ([type, holds]) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime: now() }),
    ),
    containerStatuses: pod.spec?.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: image,
      ready,
      started: running,
      restartCount: 0,
      state,
    })),
  };
}
