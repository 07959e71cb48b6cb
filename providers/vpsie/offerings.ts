import type { Offering } from '../../core/fleet/offering.js';
import type { Catalogue } from '../../core/fleet/provider.js';
import { VPSIE_DRIVER } from '../../core/scheduling/storage.js';
import { HOURS_A_MONTH } from '../../core/time.js';
import { MOST_VOLUMES } from './core/volumes.js';
import type { Offer } from './replies.js';

// VPSie does not say what a worker has left for pods. Guessing high would buy machines that their
// pods do not fit, so these err low until a node of the size has joined.
const RESERVED_MILLICORES = 100;
const MEMORY_SHARE_AFTER_KERNEL = 0.925;
const RESERVED_MEMORY_MB = 200;
const DISK_SHARE_FOR_PODS = 0.75;
const UNSTATED_DISK_GB = 20;
const KUBELET_MAX_PODS = 110;

type SizedOffer = Offer & { cpu: number; ram: number };

/** What makes up for the fields that an offer lacks. */
interface Fallbacks {
  /** The sizes of the cluster's groups. */
  sizes?: Offer[];
  /** Monthly, by size id. */
  prices?: Record<string, number>;
}

export type Sizes = Required<Pick<Catalogue, 'offerings' | 'unavailable'>>;

const LISTED = { kind: 'Live', description: "VPSie's current list of sizes" };
const STATED = { kind: 'Stated', description: '--vpsie-prices' };

/** A size that cannot be measured or priced is not sold, since no cap could count it. */
export function toSizes(offers: Offer[], datacenterId: string, fallbacks: Fallbacks = {}): Sizes {
  const result: Sizes = { offerings: [], unavailable: [] };
  // If every price is 0, the field is unused, and nothing is free.
  const isPriced = offers.some(({ price }) => price);
  for (const offer of offers) {
    const id = String(offer.id);
    const known = fallbacks.sizes?.find((size) => size.id === offer.id);
    const { cpu = known?.cpu, ram = known?.ram, ssd = offer.disk ?? known?.ssd } = offer;
    const byTheHour = offer.hourly_price && offer.hourly_price * HOURS_A_MONTH;
    const price =
      offer.price || byTheHour || fallbacks.prices?.[id] || (isPriced ? offer.price : undefined);
    if (!cpu || !ram) {
      const message = `VPSie does not say how large size ${id} is. Add a group of that size in VPSie's console.`;
      result.unavailable.push({ id, reason: 'SizeUnknown', message });
    } else if (price === undefined) {
      const message = `VPSie gives no price for size ${id}. State it with --vpsie-prices ${id}=MONTHLY_PRICE.`;
      result.unavailable.push({ id, reason: 'PriceUnknown', message });
    } else {
      const isStated = !offer.price && !byTheHour && price > 0;
      const offering = toOffering({ ...offer, cpu, ram, ssd }, price, datacenterId);
      result.offerings.push({ ...offering, priceSources: [isStated ? STATED : LISTED] });
    }
  }
  return result;
}

function toOffering(offer: SizedOffer, monthlyPrice: number, datacenterId: string): Offering {
  const names = [offer.name, offer.nickname, offer.identifier];
  return {
    id: String(offer.id),
    aliases: [...new Set(names.filter((name) => name !== undefined))],
    monthlyPrice,
    cpu: offer.cpu,
    memoryMB: offer.ram,
    allocatable: { ...estimateAllocatable(offer), ...offer.allocatable },
    // VPSie's CSI driver puts `region` on each node, and its volumes require that label.
    labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64', region: datacenterId },
    attachLimits: { [VPSIE_DRIVER]: MOST_VOLUMES },
    ...(offer.devices && { devices: offer.devices }),
  };
}

function estimateAllocatable({ cpu, ram, ssd, disk }: SizedOffer): Record<string, string> {
  const whole = (value: number): number => Math.max(0, Math.floor(value));
  return {
    cpu: `${whole(cpu * 1000 - RESERVED_MILLICORES)}m`,
    memory: `${whole(ram * MEMORY_SHARE_AFTER_KERNEL - RESERVED_MEMORY_MB)}Mi`,
    pods: String(KUBELET_MAX_PODS),
    'ephemeral-storage': `${whole((ssd || disk || UNSTATED_DISK_GB) * DISK_SHARE_FOR_PODS)}G`,
  };
}
