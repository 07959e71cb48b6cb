// Builders with overrides: raw Kubernetes objects, and our own groups, offerings and machines.
import type { Fleet } from '../../core/fleet/fleet.js';
import type { Group } from '../../core/fleet/group.js';
import type { Machine } from '../../core/fleet/machine.js';
import type { Offering } from '../../core/fleet/offering.js';
import { Label } from '../../core/api/names.js';
import type { NodeGroupSpec } from '../../core/api/node-group.js';
import type { ObjectMeta, Taint } from '../../core/api/object.js';
import type * as Raw from '../../core/scheduling/objects.js';
import { HOUR, toTimestamp } from '../../core/time.js';

type Requirement = NonNullable<NodeGroupSpec['requirements']>[number];

export const NOW = Date.parse('2026-01-15T12:00:00Z');
const LONG_AGO = NOW - 24 * HOUR;

export interface PodOptions extends Raw.RawPodSpec {
  namespace?: string;
  labels?: Raw.Labels;
  annotations?: Raw.Labels;
  cpu?: Raw.Quantity;
  memory?: Raw.Quantity;
  requests?: Raw.Quantities;
  /** Its controller; null for a bare pod. */
  owner?: { kind: string; name: string } | null;
  metadata?: Partial<ObjectMeta>;
  status?: Raw.RawPod['status'];
}

/** Running and Ready when it has a `nodeName`, and marked Unschedulable when not. */
export function rawPod(name: string, options: PodOptions = {}): Raw.RawPod {
  const { namespace = 'default', labels, annotations, metadata, status, ...rest } = options;
  const { owner = { kind: 'ReplicaSet', name: name.replace(/-\d+$/, '') }, ...sizing } = rest;
  const { cpu = '100m', memory = '128Mi', requests, ...spec } = sizing;
  const since = toTimestamp(LONG_AGO);
  const unschedulable = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable' };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace,
      uid: `uid-${namespace}-${name}`,
      creationTimestamp: since,
      labels,
      annotations,
      ownerReferences: owner
        ? [{ apiVersion: 'apps/v1', uid: `uid-${owner.name}`, controller: true, ...owner }]
        : undefined,
      ...metadata,
    },
    spec: {
      containers: [{ name: 'app', resources: { requests: { cpu, memory, ...requests } } }],
      ...spec,
    },
    status: spec.nodeName
      ? {
          phase: 'Running',
          startTime: since,
          conditions: [{ type: 'Ready', status: 'True' }],
          ...status,
        }
      : {
          phase: 'Pending',
          conditions: [{ ...unschedulable, lastTransitionTime: since }],
          ...status,
        },
  };
}

/** Replicas `<name>-0`, `<name>-1`, ..., labelled `app: <name>`. */
export function rawPods(name: string, count: number, options: PodOptions = {}): Raw.RawPod[] {
  return Array.from({ length: count }, (_, index) =>
    rawPod(`${name}-${index}`, { labels: { app: name }, ...options }),
  );
}

export interface NodeOptions {
  cpu?: Raw.Quantity;
  memory?: Raw.Quantity;
  allocatable?: Raw.Quantities;
  zone?: string;
  labels?: Raw.Labels;
  annotations?: Raw.Labels;
  taints?: Taint[];
  unschedulable?: boolean;
  ready?: boolean;
  readySince?: number;
  createdAt?: number;
}

export function rawNode(name: string, options: NodeOptions = {}): Raw.RawNode {
  const { cpu = '4', memory = '8Gi', zone, ready = true, createdAt = LONG_AGO } = options;
  const allocatable = { cpu, memory, pods: '110', ...options.allocatable };
  const lastTransitionTime = toTimestamp(options.readySince ?? createdAt);
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      uid: `uid-${name}`,
      creationTimestamp: toTimestamp(createdAt),
      labels: { [Label.hostname]: name, ...(zone && { [Label.zone]: zone }), ...options.labels },
      annotations: options.annotations,
    },
    spec: { taints: options.taints, unschedulable: options.unschedulable },
    status: {
      capacity: allocatable,
      allocatable,
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime }],
    },
  };
}

export function rawDaemonSet(name: string, options: PodOptions = {}): Raw.RawDaemonSet {
  const { metadata, spec } = rawPod(name, options);
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace: metadata.namespace },
    spec: { template: { metadata: { labels: metadata.labels }, spec } },
  };
}

/** All of its cores and memory are allocatable, to keep sums easy. */
export function offering(id: string, overrides: Partial<Offering> = {}): Offering {
  const { cpu = 4, memoryMB = cpu * 2048, monthlyPrice = cpu * 10 } = overrides;
  const allocatable = { cpu: `${cpu}`, memory: `${memoryMB}Mi`, pods: '110' };
  return {
    ...overrides,
    id,
    cpu,
    memoryMB,
    monthlyPrice,
    allocatable: { ...allocatable, ...overrides.allocatable },
  };
}

/** In kube-system, selling small (2 cores, 20), medium (4, 40) and large (8, 80) by default. */
export function group(
  name = 'web',
  spec: Partial<NodeGroupSpec> = {},
  overrides: Partial<Group> = {},
): Group {
  return {
    key: `kube-system/${name}`,
    spec: { minNodes: 0, maxNodes: 100, ...spec },
    status: {},
    catalogue: [offering('small', { cpu: 2 }), offering('medium'), offering('large', { cpu: 8 })],
    ...overrides,
  };
}

/** One of a NodeGroup's requirements. */
export function need(
  key: string,
  operator: Requirement['operator'],
  ...values: string[]
): Requirement {
  return { key, operator, values };
}

/** A medium machine of kube-system/web. While it serves or leaves, its Node is `rawNode(name)`. */
export function machine(name: string, overrides: Partial<Machine> = {}): Machine {
  const { state = 'serving' } = overrides;
  const joined = state === 'serving' || state === 'leaving';
  return {
    key: `kube-system/${name}`,
    group: 'kube-system/web',
    state,
    offering: 'medium',
    monthlyPrice: 40,
    cpu: 4,
    memoryMB: 8192,
    createdAt: LONG_AGO,
    ...(joined && { nodeName: name, nodeUid: `uid-${name}`, readyAt: LONG_AGO }),
    ...overrides,
  };
}

export function fleet(overrides: Partial<Fleet> = {}): Fleet {
  return { groups: [group()], machines: [], limits: {}, ...overrides };
}
