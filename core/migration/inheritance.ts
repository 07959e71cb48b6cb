// What the Go autoscaler had left in the cluster when we first started. It is written down once,
// because adoption soon erases the signs.
import { groupKeyOf } from '../fleet/machine.js';
import type { AutoscalerConfig } from '../api/autoscaler-config.js';
import { Annotation, keyOf, Label } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { KubeObject } from '../api/object.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import { isGoRecord } from './go-records.js';

/** Groups and configs are noted by name and not by UID, so that they still need to opt in after a restore from a backup. */
export interface Inheritance {
  /** The signs of the Go autoscaler. With none, every list is empty. */
  found: string[];
  configs: string[];
  groups: string[];
  /** Groups that it ignored for want of its label. */
  unlabelledGroups: string[];
  /** Groups that it could not reconcile for want of a kubeSizeID. */
  unsizedGroups: string[];
  /** The UIDs of the VPSieNodes that it had written a status on, and so could have deleted. */
  records: string[];
}

export const NO_INHERITANCE = fromData({});

interface Survey {
  lease?: KubeObject;
  configs: AutoscalerConfig[];
  groups: NodeGroup[];
  records: VpsieNode[];
}

export function inheritanceOf({ lease, configs, groups, records }: Survey): Inheritance {
  const theirs = records.filter(isGoRecord);
  const isTheirLease = lease && !lease.metadata.annotations?.[Annotation.createdBy];
  const found = [
    ...(isTheirLease ? [`the Lease ${keyOf(lease.metadata)}`] : []),
    ...(theirs.length > 0 ? [`VPSieNodes (${theirs.length})`] : []),
  ];
  if (found.length === 0) return NO_INHERITANCE;
  const keys = (objects: KubeObject[]): string[] => objects.map(({ metadata }) => keyOf(metadata));
  const served = new Set(records.map(groupKeyOf));
  return {
    found,
    configs: keys(configs),
    groups: keys(groups),
    unlabelledGroups: keys(groups.filter((group) => !hasManagedLabel(group))),
    unsizedGroups: keys(groups.filter(({ spec }) => spec.kubeSizeID === undefined)).filter(
      (key) => !served.has(key),
    ),
    records: theirs.filter(({ status }) => status?.phase).map(({ metadata }) => metadata.uid),
  };
}

export function hasManagedLabel({ metadata }: KubeObject): boolean {
  return metadata.labels?.[Label.managed] === 'true';
}

/** A ConfigMap's data: one entry a line. */
export function toData(inheritance: Inheritance): Record<string, string> {
  const lists = Object.entries(inheritance) as [string, string[]][];
  return Object.fromEntries(lists.map(([key, list]) => [key, list.join('\n')]));
}

export function fromData(data: Record<string, string> = {}): Inheritance {
  const lines = (key: keyof Inheritance): string[] =>
    (data[key] ?? '').split('\n').flatMap((line) => line.trim() || []);
  return {
    found: lines('found'),
    configs: lines('configs'),
    groups: lines('groups'),
    unlabelledGroups: lines('unlabelledGroups'),
    unsizedGroups: lines('unsizedGroups'),
    records: lines('records'),
  };
}
