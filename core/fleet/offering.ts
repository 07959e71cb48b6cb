import type { Taint } from '../resources/object.js';

/** Something to buy: a size in a zone, at a price. */
export interface Offering {
  /** The size. It becomes the node's `node.kubernetes.io/instance-type`. */
  id: string;
  /** Other names that `offeringIDs` may use for it. */
  aliases?: string[];
  zone?: string;
  monthlyPrice: number;
  /** Cores, as sold. This and `memoryMB` are what caps count. */
  cpu: number;
  /** MiB, as sold. */
  memoryMB: number;
  /** Kubernetes quantities, before DaemonSets. An estimate until a node has joined. */
  allocatable: Record<string, string>;
  /** Labels that the provider or the kubelet puts on such a node. */
  labels?: Record<string, string>;
  /** Taints that the provider puts on such a node. */
  taints?: Taint[];
}

type Choice = Pick<Offering, 'id' | 'zone'>;

/** Tells offerings apart within one group. */
export function offeringKey({ id, zone }: Choice): string {
  return zone === undefined ? id : `${id}@${zone}`;
}

export function answersTo(offering: Offering, name: string): boolean {
  return offering.id === name || (offering.aliases?.includes(name) ?? false);
}
