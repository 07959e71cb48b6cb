import type { DeviceSet } from '../api/device-fields.js';
import type { Taint } from '../api/object.js';
import type { PriceSource } from '../api/price-fields.js';
import type { Grant } from '../api/vpsie-node.js';

/** Something to buy: a size in a zone, at a price. */
export interface Offering {
  /** The size. Without `machineType`, it becomes the node's instance-type label. */
  id: string;
  /** Set where the id names a pool of machines, and the provider labels their type itself. */
  machineType?: string;
  /** Other names that `offeringIDs` may use for it. */
  aliases?: string[];
  zone?: string;
  /** The provider may take it back at any time. */
  spot?: boolean;
  monthlyPrice: number;
  /** Where the price came from. Each of its parts may have another source. */
  priceSources?: PriceSource[];
  /** A running machine costs this price too, whatever it cost when it was bought. */
  billedAsListed?: boolean;
  /** Cores, as sold. This and `memoryMB` are what caps count. */
  cpu: number;
  /** MiB, as sold. */
  memoryMB: number;
  /** Kubernetes quantities, after static pods and before DaemonSets. An estimate until a node joins. */
  allocatable: Record<string, string>;
  /** Labels that the provider or the kubelet puts on such a node. */
  labels?: Record<string, string>;
  /** Taints that the provider puts on such a node. */
  taints?: Taint[];
  /** The most volumes that each CSI driver attaches to such a node, by the driver's name. */
  attachLimits?: Record<string, number>;
  /** The devices that such a node publishes in ResourceSlices. */
  devices?: DeviceSet[];
  /** An annotation that the provider puts on such a node once it has finished labelling it. */
  readyAnnotation?: string;
  /** Changes when the same id comes to mean another kind of node. */
  template?: string;
  /** The Kubernetes version of new nodes, where old ones should follow it. */
  version?: string;
  /** Only a group that names it buys it, as with a pool that a person made. */
  onlyIfNamed?: boolean;
  /** How unusual it is. It is bought only for pods that no less unusual offering could run. */
  onlyIfNeeded?: number;
  /** Its id names a pool that the group creates, and deletes once it has long been empty. */
  ownPool?: boolean;
  /** Its pool does not exist yet, so its first machine takes longer. */
  needsPool?: boolean;
  /** The provider is changing such nodes itself just now. */
  upgrading?: boolean;
  /** Work of the provider's that would go wrong if such a node were removed to save money. */
  removalsWaitFor?: string;
}

/** Tells offerings apart within one group. */
export function offeringKey({ id, zone }: Pick<Offering, 'id' | 'zone'>): string {
  return zone === undefined ? id : `${id}@${zone}`;
}

/** What a VPSieNode's grant remembers of it. */
export function grantFieldsOf(offering: Offering): Omit<Grant, 'plan' | 'reason'> {
  const { zone, monthlyPrice, cpu, memoryMB, spot, machineType, template, version } = offering;
  const fields = { zone, monthlyPrice, cpu, memoryMB, spot, machineType, template, version };
  return offering.ownPool ? { ...fields, ownPool: true } : fields;
}

export function answersTo(offering: Offering, name: string): boolean {
  return offering.id === name || (offering.aliases?.includes(name) ?? false);
}

export function toCents(amount: number): number {
  return Math.round(amount * 100) / 100;
}
