// Turns a plan into the records that carry it out.
import { digest } from '../digest.js';
import { grantFieldsOf } from '../fleet/offering.js';
import type { Launch } from '../scale-up/plan-purchases.js';
import { API_VERSION, Finalizer, Label } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import type { KubeObject, OwnerReference } from '../api/object.js';
import type { VpsieNodeSpec } from '../api/vpsie-node.js';
import type { ResolvedGroup } from './resolve.js';

/** A VPSieNode to be, small enough for a workflow's history. */
export interface NewMachine {
  namespace: string;
  name: string;
  groupUid: string;
  spec: VpsieNodeSpec;
}

/** A VPSieNode's name is also a label value, of 63 characters at most. */
const LONGEST_STEM = 54;

export function recordName(groupName: string, seed: string): string {
  const stem = groupName.slice(0, LONGEST_STEM).replace(/[.-]+$/, '');
  return `${stem}-${digest(seed).slice(0, 8)}`;
}

/** @param serial Tells this launch from the others of its plan. */
export function toNewMachine(
  launch: Launch,
  { resource: { metadata, spec }, source }: ResolvedGroup,
  { plan, serial }: { plan: string; serial: string },
): NewMachine {
  const { offering, reason, hold, shapes, replaces } = launch;
  return {
    namespace: metadata.namespace,
    name: recordName(metadata.name, `${plan}/${serial}`),
    groupUid: metadata.uid,
    spec: {
      nodeGroupName: metadata.name,
      instanceType: offering.id,
      ...source?.site,
      // The Go autoscaler's CRD requires these two, so they keep the way back open.
      project: spec.project,
      kubernetesVersion: spec.kubernetesVersion,
      grant: { plan, reason, ...grantFieldsOf(offering), hold, pods: shapes, replaces },
    },
  };
}

export function toRecord({
  namespace,
  name,
  groupUid,
  spec,
}: NewMachine): KubeObject & { spec: object } {
  return {
    metadata: {
      namespace,
      name,
      labels: { [Label.managed]: 'true', [Label.nodeGroup]: spec.nodeGroupName },
      finalizers: [Finalizer.vpsieNode],
      ownerReferences: [ownedBy({ name: spec.nodeGroupName, uid: groupUid })],
    },
    spec: { vpsieInstanceID: 0, ...spec },
  };
}

export function ownedBy({
  name,
  uid,
}: Pick<NodeGroup['metadata'], 'name' | 'uid'>): OwnerReference {
  const controls = { controller: true, blockOwnerDeletion: true };
  return { apiVersion: API_VERSION, kind: 'NodeGroup', name, uid, ...controls };
}
