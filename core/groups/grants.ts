// A machine that a decision has granted, and the VPSieNode that stands for it.
import { API_VERSION, Finalizer, keyOf, Label, nameFromKey } from '../api/names.js';
import type { KubeObject, OwnerReference } from '../api/object.js';
import type { Grant, VpsieNodeSpec } from '../api/vpsie-node.js';
import { pick } from '../collections.js';
import { digest } from '../digest.js';
import type { Machine } from '../fleet/machine.js';
import { grantFieldsOf } from '../fleet/offering.js';
import { workloadOf, type Launch } from '../scale-up/launches.js';
import type { ResolvedGroup } from './resolve.js';

/** A machine that a decision has granted. Keep it small, since it goes into workflow histories. */
export interface GrantedMachine {
  /** `namespace/name` of its VPSieNode. */
  key: string;
  group: string;
  offering: string;
  grant: Grant;
}

/** What a group gives to each of its VPSieNodes. */
export interface Owner {
  uid: string;
  spec: Partial<VpsieNodeSpec>;
}

/** A VPSieNode that is about to be created. */
export interface NewMachine {
  namespace: string;
  name: string;
  groupUid: string;
  spec: VpsieNodeSpec;
}

/** A VPSieNode's name is also a label value, of 63 characters at most. */
const LONGEST_STEM = 54;
const MOST_WORKLOADS = 20;

export function recordName(groupName: string, seed: string): string {
  const stem = groupName.slice(0, LONGEST_STEM).replace(/[.-]+$/, '');
  return `${stem}-${digest(seed).slice(0, 8)}`;
}

/** @param index Tells this launch from the others of its plan. */
export function grantOf(launch: Launch, plan: string, index: number): GrantedMachine {
  const { group, offering, reason, hold, shapes, replaces } = launch;
  const { namespace, name } = nameFromKey(group);
  const workloads = [...new Set(launch.pods.map(workloadOf))].slice(0, MOST_WORKLOADS);
  // The reason names only one.
  const forSeveral = workloads.length > 1 && !replaces && { workloads };
  return {
    key: keyOf({ namespace, name: recordName(name, `${plan}/${index}`) }),
    group,
    offering: offering.id,
    grant: {
      plan,
      reason,
      ...grantFieldsOf(offering),
      hold,
      pods: shapes,
      replaces,
      ...forSeveral,
    },
  };
}

export function asMachine(granted: GrantedMachine, createdAt: number): Machine {
  const size = pick(granted.grant, ['zone', 'monthlyPrice', 'cpu', 'memoryMB']);
  return { ...granted, ...size, state: 'arriving', unrequested: true, createdAt };
}

export function ownerOf({ resource: { metadata, spec }, source }: ResolvedGroup): Owner {
  // The Go autoscaler's CRD requires these two, so they keep the way back open.
  const { project, kubernetesVersion } = spec;
  return { uid: metadata.uid, spec: { ...source?.location, project, kubernetesVersion } };
}

export function toNewMachine(machine: GrantedMachine, owner: Owner): NewMachine {
  const { key, group, offering, grant } = machine;
  const nodeGroupName = nameFromKey(group).name;
  const spec = { nodeGroupName, instanceType: offering, ...owner.spec, grant };
  return { ...nameFromKey(key), groupUid: owner.uid, spec };
}

export function toRecord(machine: NewMachine): KubeObject & { spec: object } {
  const { namespace, name, groupUid, spec } = machine;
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

export function ownedBy({ name, uid }: { name: string; uid: string }): OwnerReference {
  const controls = { controller: true, blockOwnerDeletion: true };
  return { apiVersion: API_VERSION, kind: 'NodeGroup', name, uid, ...controls };
}
