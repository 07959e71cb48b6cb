// The objects of dynamic resource allocation, cut down to what planning reads.
import type { Attribute } from '../api/device-fields.js';
import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { digest } from '../digest.js';
import type { NodeSelectorTerm, Quantity } from '../scheduling/objects.js';

export const DEVICE_TAINTS = 'device taints';

/** All that a selector or a constraint can see of a device. */
export interface DeviceTraits {
  driver: string;
  attributes?: Record<string, Attribute>;
  capacity?: Record<string, { value: Quantity }>;
  /** A feature that it uses and that we do not model, in words. Such a device is never planned on. */
  unmodelled?: string;
}

export interface Device extends DeviceTraits {
  /** `driver/pool/name`. */
  id: string;
}

export interface ResourceSlice {
  name: string;
  /** `driver/pool`. */
  pool: string;
  driver: string;
  generation: number;
  /** How many slices the pool has in this generation. */
  sliceCount: number;
  nodeName?: string;
  /** Without this or `nodeName`, every node can reach the devices. */
  nodeTerms?: NodeSelectorTerm[];
  devices: Device[];
}

export interface DeviceClass {
  name: string;
  selectors: string[];
  extendedResourceName?: string;
}

/** One way to meet a request. */
export interface Alternative {
  /** `request`, or `request/alternative`. */
  name: string;
  className: string;
  selectors: string[];
  count: number | 'All';
  adminAccess: boolean;
}

export interface ClaimSpec {
  /** A digest of the other fields. */
  id: string;
  requests: { name: string; alternatives: Alternative[] }[];
  /** With no `requests`, a constraint holds for all of them. */
  constraints: { attribute: string; requests: string[] }[];
  /** A feature that it uses and that we do not model, in words. */
  unmodelled?: string;
}

export interface ResourceClaimTemplate {
  key: string;
  spec: ClaimSpec;
}

export interface ResourceClaim extends ResourceClaimTemplate {
  deleting: boolean;
  allocation?: {
    /** The ids of the devices that it uses up, which leaves out those with admin access. */
    devices: string[];
    nodeTerms?: NodeSelectorTerm[];
  };
  /** The keys of the pods that it is reserved for. */
  reservedFor: string[];
  /** It is also reserved for something that is no pod. */
  hasOtherHolder: boolean;
}

interface RawNodeSelector {
  nodeSelectorTerms?: NodeSelectorTerm[];
}

type RawSelectors = { cel?: { expression?: string } }[];

interface RawDevice extends Pick<DeviceTraits, 'attributes' | 'capacity'> {
  name: string;
  consumesCounters?: unknown[];
  taints?: { effect?: string }[];
  allowMultipleAllocations?: boolean;
  bindsToNode?: boolean;
  bindingConditions?: string[];
}

interface RawSlice extends KubeObject {
  spec?: {
    driver?: string;
    pool?: { name?: string; generation?: number; resourceSliceCount?: number };
    nodeName?: string;
    nodeSelector?: RawNodeSelector;
    perDeviceNodeSelection?: boolean;
    devices?: RawDevice[];
  };
}

interface RawAlternative {
  name?: string;
  deviceClassName?: string;
  selectors?: RawSelectors;
  allocationMode?: string;
  count?: number;
  adminAccess?: boolean;
  capacity?: object;
}

interface RawClaimSpec {
  devices?: {
    requests?: { name: string; exactly?: RawAlternative; firstAvailable?: RawAlternative[] }[];
    constraints?: { requests?: string[]; matchAttribute?: string; distinctAttribute?: string }[];
  };
}

interface RawResourceClaim extends KubeObject {
  spec?: RawClaimSpec;
  status?: {
    allocation?: {
      devices?: {
        results?: { driver: string; pool: string; device: string; adminAccess?: boolean }[];
      };
      nodeSelector?: RawNodeSelector;
    };
    reservedFor?: { resource?: string; name: string }[];
  };
}

export function toDeviceClass(
  raw: KubeObject & { spec?: { selectors?: RawSelectors; extendedResourceName?: string } },
): DeviceClass {
  const { selectors, extendedResourceName } = raw.spec ?? {};
  return { name: raw.metadata.name, selectors: expressionsOf(selectors), extendedResourceName };
}

export function toResourceSlice({ metadata, spec = {} }: RawSlice): ResourceSlice {
  const { driver = '', nodeName, nodeSelector, perDeviceNodeSelection } = spec;
  const pool = `${driver}/${spec.pool?.name}`;
  return {
    name: metadata.name,
    pool,
    driver,
    generation: spec.pool?.generation ?? 0,
    sliceCount: spec.pool?.resourceSliceCount ?? 1,
    nodeName: nodeName || undefined,
    nodeTerms: termsOf(nodeSelector),
    devices: (spec.devices ?? []).map((device) => ({
      id: `${pool}/${device.name}`,
      driver,
      attributes: device.attributes,
      capacity: device.capacity,
      unmodelled: perDeviceNodeSelection
        ? 'partitionable devices (perDeviceNodeSelection)'
        : unmodelledInDevice(device),
    })),
  };
}

export function toResourceClaim({ metadata, spec, status }: RawResourceClaim): ResourceClaim {
  const { name, namespace = 'default' } = metadata;
  const { allocation, reservedFor = [] } = status ?? {};
  const pods = reservedFor.filter(({ resource = 'pods' }) => resource === 'pods');
  return {
    key: keyOf({ namespace, name }),
    spec: toClaimSpec(spec),
    deleting: Boolean(metadata.deletionTimestamp),
    allocation: allocation && {
      devices: (allocation.devices?.results ?? [])
        .filter(({ adminAccess }) => !adminAccess)
        .map(({ driver, pool, device }) => `${driver}/${pool}/${device}`),
      nodeTerms: termsOf(allocation.nodeSelector),
    },
    reservedFor: pods.map((pod) => keyOf({ namespace, name: pod.name })),
    hasOtherHolder: pods.length < reservedFor.length,
  };
}

export function toResourceClaimTemplate(
  raw: KubeObject & { spec?: { spec?: RawClaimSpec } },
): ResourceClaimTemplate {
  const { name, namespace = 'default' } = raw.metadata;
  return { key: keyOf({ namespace, name }), spec: toClaimSpec(raw.spec?.spec) };
}

function toClaimSpec(raw: RawClaimSpec | undefined): ClaimSpec {
  const requests = (raw?.devices?.requests ?? []).map(({ name, exactly, firstAvailable }) => ({
    name,
    alternatives: exactly
      ? [toAlternative(name, exactly)]
      : (firstAvailable ?? []).map((one) => toAlternative(`${name}/${one.name}`, one)),
  }));
  const constraints = (raw?.devices?.constraints ?? []).flatMap(({ matchAttribute, requests }) =>
    matchAttribute ? { attribute: matchAttribute, requests: requests ?? [] } : [],
  );
  const spec = { requests, constraints, unmodelled: unmodelledInClaim(raw) };
  return { id: digest(JSON.stringify(spec)), ...spec };
}

function toAlternative(name: string, raw: RawAlternative): Alternative {
  return {
    name,
    className: raw.deviceClassName ?? '',
    selectors: expressionsOf(raw.selectors),
    count: raw.allocationMode === 'All' ? 'All' : raw.count || 1,
    adminAccess: raw.adminAccess ?? false,
  };
}

function unmodelledInClaim(raw: RawClaimSpec | undefined): string | undefined {
  const constraints = raw?.devices?.constraints ?? [];
  if (constraints.some(({ distinctAttribute }) => distinctAttribute)) {
    return 'consumable capacity (distinctAttribute)';
  }
  if (constraints.some(({ matchAttribute }) => !matchAttribute)) {
    return 'a constraint other than matchAttribute';
  }
  for (const { exactly, firstAvailable } of raw?.devices?.requests ?? []) {
    const alternatives = exactly ? [exactly] : (firstAvailable ?? []);
    if (alternatives.length === 0)
      return 'a request in the form of v1beta1, with neither exactly nor firstAvailable';
    for (const { capacity, allocationMode, selectors } of alternatives) {
      if (capacity) return 'consumable capacity (capacity.requests)';
      if (allocationMode && !['All', 'ExactCount'].includes(allocationMode)) {
        return 'an allocationMode other than ExactCount and All';
      }
      if (selectors?.some(({ cel }) => !cel)) return 'a selector other than cel';
    }
  }
  return undefined;
}

function unmodelledInDevice(device: RawDevice): string | undefined {
  if (device.consumesCounters?.length) return 'partitionable devices (consumesCounters)';
  if (device.allowMultipleAllocations) return 'consumable capacity (allowMultipleAllocations)';
  if (device.taints?.some(({ effect }) => effect !== 'None')) return DEVICE_TAINTS;
  if (device.bindingConditions?.length) return 'binding conditions (bindingConditions)';
  return device.bindsToNode ? 'binding conditions (bindsToNode)' : undefined;
}

function expressionsOf(selectors: RawSelectors | undefined): string[] {
  return (selectors ?? []).flatMap(({ cel }) => (cel ? (cel.expression ?? '') : []));
}

function termsOf(selector: RawNodeSelector | undefined): NodeSelectorTerm[] | undefined {
  return selector ? (selector.nodeSelectorTerms ?? []) : undefined;
}
