// What a running Node is and costs, by its own labels and capacity.
import type { GkePrices } from '../../../core/api/gke-price-fields.js';
import { Label } from '../../../core/api/names.js';
import type { Offering } from '../../../core/fleet/offering.js';
import type { Node } from '../../../core/scheduling/node.js';
import { MIB } from '../../../core/scheduling/quantity.js';
import { bootDiskSizeOf, GPU } from './allocatable.js';
import type { MachineType } from './api.js';
import { POOL_LABEL } from './drained-pools.js';
import { localSsdSizeGiB } from './families.js';
import { ACCELERATOR, sharesOfGpu } from './gpu-sharing.js';
import { builtInGpusOf, USUAL_DISK_GB, usualBootDiskOf } from './hardware.js';
import { regionOf } from './locations.js';
import { machineTypeNamed } from './machine-types.js';
import { priceOf, statedPriceOf } from './prices.js';
import type { BilledNode } from './prices/bill.js';
import { builtInPrices } from './prices/built-in.js';

const GIB = 1024 * MIB;

/** Undefined for a Node that is not Google's, or whose type or price is unknown. */
export function offeringOfNode(node: Node, own?: GkePrices): Offering | undefined {
  const { labels, allocatable } = node;
  const type = machineTypeOfNode(node);
  const zone = zoneOfNode(node);
  if (!type || !zone) return undefined;
  const id = labels[POOL_LABEL] ?? type.name;
  const billed = billedNodeOf(node, type);
  const price = statedPriceOf(id, own) ?? priceOf(billed, builtInPrices(regionOf(zone)), own);
  const quantities = Object.entries(allocatable).map(([name, amount]): [string, string] => [
    name,
    name === 'cpu' ? `${amount}m` : String(amount),
  ]);
  return (
    price && {
      id,
      machineType: type.name,
      zone,
      ...(billed.spot && { spot: true }),
      ...price,
      cpu: type.guestCpus,
      memoryMB: type.memoryMb,
      allocatable: Object.fromEntries(quantities),
    }
  );
}

export function machineTypeOfNode({ labels }: Node): MachineType | undefined {
  return machineTypeNamed(
    labels[Label.instanceType] ?? labels['beta.kubernetes.io/instance-type'] ?? '',
  );
}

export function zoneOfNode({ labels, providerId = '' }: Node): string | undefined {
  return (
    labels[Label.zone] ??
    labels['topology.gke.io/zone'] ??
    labels['failure-domain.beta.kubernetes.io/zone'] ??
    /^gce:\/\/[^/]+\/([^/]+)\//.exec(providerId)?.[1]
  );
}

export function billedNodeOf(node: Node, type: MachineType): BilledNode {
  const { labels, capacity } = node;
  const label = (name: string): string | undefined => labels[`cloud.google.com/gke-${name}`];
  const storageGiB = (capacity['ephemeral-storage'] ?? 0) / GIB;
  const isOnSsds = label('ephemeral-storage-local-ssd') === 'true';
  const addedSsds = isOnSsds ? Math.max(1, Math.round(storageGiB / localSsdSizeGiB(type))) : 0;
  const shownDiskGiB = isOnSsds || !storageGiB ? USUAL_DISK_GB : bootDiskSizeOf(storageGiB);
  return {
    type,
    spot:
      label('spot') === 'true' ||
      label('preemptible') === 'true' ||
      ['spot', 'preemptible'].includes(label('provisioning') ?? ''),
    gpus: builtInGpusOf(type) ?? addedGpusOf(node),
    localSsdGiB: (type.bundledLocalSsds?.partitionCount ?? addedSsds) * localSsdSizeGiB(type),
    bootDisk: {
      type: label('boot-disk') ?? usualBootDiskOf(type),
      sizeGiB: Number(label('boot-disk-size')) || shownDiskGiB,
    },
    windows: labels['kubernetes.io/os'] === 'windows',
  };
}

/** A node whose driver has not started advertises no GPU, but it has one at least. */
function addedGpusOf({ labels, capacity }: Node): BilledNode['gpus'] {
  const type = labels[ACCELERATOR];
  if (!type) return undefined;
  const advertised = Math.ceil((capacity[GPU] ?? 0) / sharesOfGpu(type, labels));
  return { type, count: Number(labels[`${ACCELERATOR}-count`]) || advertised || 1 };
}
