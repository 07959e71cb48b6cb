// A NodeGroup while it is being converted, and the steps that every format's conversion shares.
import { z } from 'zod';
import { labelValue, nodeLabels, taints as taintList } from '../api/fields.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import { formatDuration, HOUR, SECOND } from '../time.js';
import type { Fields } from './fields.js';

/** What only the user can know. The schema refuses each, so none can be applied by mistake. */
export const BLANK = {
  project: '<PROJECT>',
  cluster: '<CLUSTER>',
  location: '<LOCATION>',
  nodePool: '<NODE_POOL>',
  maxNodes: '<MAX_NODES>',
} as const;

/** The most that a NodeGroup's `maxNodes` can be. */
export const MOST_NODES = 1000;

export interface PeerOptions {
  namespace?: string;
  project?: string;
  cluster?: string;
  location?: string;
  /** For groups whose input gives no maximum. */
  maxNodes?: number;
  /** The pools that Cluster Autoscaler finds by itself. */
  nodePools?: string[];
}

export type Requirement = NonNullable<NodeGroupSpec['requirements']>[number];
type Gke = NonNullable<NodeGroupSpec['gke']>;
type Taints = NonNullable<NodeGroupSpec['taints']>;

export type DraftSpec = Omit<NodeGroupSpec, 'gke' | 'maxNodes'> & {
  maxNodes: number | typeof BLANK.maxNodes;
  gke?: Partial<Gke>;
};

export interface Draft {
  name: string;
  /** The object that it comes from, for messages. */
  from: Fields;
  spec: DraftSpec;
}

/** Reads the name of a Kubernetes object. The rest of its metadata says nothing about nodes. */
export function readName(object: Fields): string {
  object.skip('apiVersion', 'kind', 'metadata', 'status');
  return object.require('metadata.name', labelValue.min(1));
}

/**
 * For a setting whose loss would make the group's machines less safe or dearer than the input's.
 * Such a group buys nothing until its owner has decided.
 */
export function pausedFor(fields: Fields, field: string, risk: string): Partial<DraftSpec> {
  const name = fields.nameOf(field);
  fields.note(
    `${name} has no counterpart, and without it ${risk}. The group is written with paused: true; remove that to accept this.`,
  );
  return { paused: true, notes: `Paused by convert: without ${name}, ${risk}.` };
}

/** Kubernetes' own label keys cannot be set by a group, so they are named and left out. */
export function settableLabels(
  fields: Fields,
  labels: Record<string, string>,
): Record<string, string> {
  const isSettable = ([key]: [string, string]): boolean => {
    const isReserved = /^((kubernetes|k8s)\.io\/|cloud\.google\.com\/gke-nodepool$)/.test(key);
    if (isReserved) fields.note(`the label ${key} is reserved, so it is left out.`);
    return !isReserved;
  };
  return Object.fromEntries(Object.entries(labels).filter(isSettable));
}

export function readLabels(fields: Fields, field: string): Record<string, string> {
  return fields.read(field, z.record(z.string(), nodeLabels.valueType)) ?? {};
}

const anyTaint = z.strictObject({
  key: z.string(),
  value: z.string().optional(),
  effect: z.string(),
  timeAdded: z.string().optional(),
});

/** GKE taints its Arm nodes itself, under a key that a group may not use. */
export function readTaints(fields: Fields, field: string): Taints {
  const all = fields.read(field, z.array(anyTaint)) ?? [];
  if (!all.some(({ key }) => key === 'kubernetes.io/arch'))
    return fields.read(field, taintList) ?? [];
  fields.explain(field, 'has kubernetes.io/arch, which is left out: GKE taints Arm nodes itself.');
  return all.filter(({ key }) => key !== 'kubernetes.io/arch');
}

/** The wait before an unneeded node goes. Ours is an hour at most. */
export function windowSeconds(fields: Fields, name: string, ms: number): number {
  if (ms > HOUR) {
    fields.note(
      `${name} is ${formatDuration(ms)}, but stabilizationWindowSeconds is 1h at most, so an unneeded node goes sooner. To keep nodes, raise minNodes or add a schedule.`,
    );
  }
  return Math.ceil(Math.min(ms, HOUR) / SECOND);
}

export function boundedNodes(fields: Fields, name: string, nodes: number): number {
  if (nodes > MOST_NODES) fields.note(`${name} is lowered to ${MOST_NODES}, a group's most.`);
  return Math.min(nodes, MOST_NODES);
}

/** For an input that sets no maximum on the number of nodes. */
export function defaultMaxNodes(fields: Fields, { maxNodes }: PeerOptions): number {
  if (maxNodes === undefined) {
    fields.note(
      `nothing limits its size, so maxNodes is ${MOST_NODES}. Lower it, or pass --max-nodes.`,
    );
  }
  return maxNodes ?? MOST_NODES;
}
