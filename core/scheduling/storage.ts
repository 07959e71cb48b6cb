import { keyOf, Label } from '../api/names.js';
import type {
  Labels,
  LabelSelector,
  NodeSelectorTerm,
  Quantity,
  RawClaim,
  RawCsiDriver,
  RawCsiNode,
  RawStorageCapacity,
  RawStorageClass,
  RawVolume,
} from './objects.js';
import { toAmount } from './quantity.js';

/** The properties that a volume must match for a claim to bind to it. */
interface BindingTraits {
  bytes: number;
  accessModes: string[];
  isBlock: boolean;
}

export interface Volume extends BindingTraits {
  name: string;
  labels: Labels;
  /** A new claim could bind to it. */
  available: boolean;
  storageClass?: string;
  /** The `namespace/name` of the claim that it is bound to or kept for. */
  claim?: string;
  driver?: string;
  /** A node must match one term of each list. */
  topologyTerms: NodeSelectorTerm[][];
}

export interface Claim extends BindingTraits {
  key: string;
  selector?: LabelSelector;
  volumeName?: string;
  /** Absent for the default class. */
  storageClass?: string;
  /** Set while a volume is being made for a pod on that node. */
  selectedNode?: string;
  /** ReadWriteOncePod. */
  exclusive: boolean;
  deleting: boolean;
}

export interface StorageClass {
  name: string;
  provisioner: string;
  isDefault: boolean;
  waitsForConsumer: boolean;
  allowedTopologies?: NodeSelectorTerm[];
}

export interface CsiNode {
  name: string;
  /** The most volumes that each driver can attach. */
  limits: Record<string, number>;
  topologyKeys: string[];
  /** What each driver calls the node. */
  nodeIds?: Record<string, string>;
}

export interface CsiDriver {
  name: string;
  /** The scheduler puts a pod only where a CSIStorageCapacity has room for its new volume. */
  tracksCapacity: boolean;
}

export interface StorageCapacity {
  storageClass?: string;
  /** Selects the nodes that can reach this storage. */
  nodes?: LabelSelector;
  /** The largest volume that can be made there. */
  bytes: number;
  /** What all new volumes together may take, if the driver says. */
  total?: number;
}

export const VPSIE_DRIVER = 'vpsie.csi.vpsie.com';
const GCE_DRIVER = 'pd.csi.storage.gke.io';
const REGION = 'topology.kubernetes.io/region';

export function toVolume({ metadata, spec, status }: RawVolume): Volume {
  const { namespace, name } = spec?.claimRef ?? {};
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms;
  return {
    name: metadata.name,
    ...bindingTraitsOf(spec, spec?.capacity?.storage),
    labels: metadata.labels ?? {},
    available:
      !name && !metadata.deletionTimestamp && (status?.phase ?? 'Available') === 'Available',
    storageClass: spec?.storageClassName,
    claim: name ? keyOf({ namespace, name }) : undefined,
    driver: spec?.gcePersistentDisk ? GCE_DRIVER : spec?.csi?.driver,
    topologyTerms: [...(terms ? [terms] : []), ...topologyFromLabels(metadata.labels ?? {})],
  };
}

export function toClaim({ metadata, spec }: RawClaim): Claim {
  return {
    key: keyOf({ namespace: metadata.namespace ?? 'default', name: metadata.name }),
    ...bindingTraitsOf(spec, spec?.resources?.requests?.storage),
    selector: spec?.selector,
    volumeName: spec?.volumeName || undefined,
    storageClass: spec?.storageClassName ?? undefined,
    selectedNode: metadata.annotations?.['volume.kubernetes.io/selected-node'],
    exclusive: spec?.accessModes?.includes('ReadWriteOncePod') ?? false,
    deleting: Boolean(metadata.deletionTimestamp),
  };
}

export function toStorageClass(raw: RawStorageClass): StorageClass {
  const terms = raw.allowedTopologies?.map(({ matchLabelExpressions }) => ({
    matchExpressions: matchLabelExpressions?.map(({ key, values }) => {
      return { key, operator: 'In', values };
    }),
  }));
  return {
    name: raw.metadata.name,
    provisioner: raw.provisioner === 'kubernetes.io/gce-pd' ? GCE_DRIVER : (raw.provisioner ?? ''),
    isDefault: raw.metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true',
    waitsForConsumer: raw.volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: terms?.length ? terms : undefined,
  };
}

export function toCsiNode({ metadata, spec }: RawCsiNode): CsiNode {
  const drivers = spec?.drivers ?? [];
  const limits: CsiNode['limits'] = {};
  for (const { name, allocatable } of drivers) {
    if (typeof allocatable?.count === 'number') limits[name] = allocatable.count;
  }
  const topologyKeys = drivers.flatMap((driver) => driver.topologyKeys ?? []);
  const ids = drivers.flatMap(({ name, nodeID }) => (nodeID ? [[name, nodeID] as const] : []));
  return { name: metadata.name, limits, topologyKeys, nodeIds: Object.fromEntries(ids) };
}

export function toCsiDriver({ metadata, spec }: RawCsiDriver): CsiDriver {
  return { name: metadata.name, tracksCapacity: spec?.storageCapacity ?? false };
}

export function toStorageCapacity(raw: RawStorageCapacity): StorageCapacity {
  const bytes = toAmount('storage', raw.maximumVolumeSize ?? raw.capacity ?? 0);
  const total = raw.capacity === undefined ? undefined : toAmount('storage', raw.capacity);
  return { storageClass: raw.storageClassName, nodes: raw.nodeTopology, bytes, total };
}

function bindingTraitsOf(spec: (RawClaim | RawVolume)['spec'], size: Quantity = 0): BindingTraits {
  return {
    bytes: toAmount('storage', size),
    accessModes: spec?.accessModes ?? [],
    isBlock: spec?.volumeMode === 'Block',
  };
}

/** Older volumes state their zones in a label, which a node with no zone always passes. */
function topologyFromLabels(labels: Labels): NodeSelectorTerm[][] {
  const keys = [Label.zone, REGION];
  const nowhere = { matchExpressions: keys.map((key) => ({ key, operator: 'DoesNotExist' })) };
  return keys.flatMap((key) => {
    const value = labels[key] ?? labels[key.replace('topology', 'failure-domain.beta')];
    if (!value) return [];
    return [[{ matchExpressions: [{ key, operator: 'In', values: value.split('__') }] }, nowhere]];
  });
}
