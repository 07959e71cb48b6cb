// The forms in which Google's prices are kept, whether they come from its catalog or our table.
import type { PriceSource } from '../../../../core/api/price-fields.js';

/** US dollars for one unit: for an hour of a vCPU, a GiB of memory or a GPU, or for a month of storage. */
export type Rate = [onDemand?: number, spot?: number];

/** By item, such as `n2.cpu`, `n2.memory`, `nvidia-l4`, `local-ssd` or `pd-balanced`. */
export type Rates = Record<string, Rate>;

/** One region's rates, from one source. */
export interface PriceList {
  source: PriceSource;
  rates: Rates;
}

export interface Table {
  date: string;
  types: Record<
    string,
    [cpus: number, memoryGiB: number, localSsdGiB: number, gpu?: string, gpus?: number]
  >;
  regions: Record<
    string,
    {
      /** Its machine families and GPUs, with spaces between. */
      sells: string;
      /** The types of those families that it does not sell. */
      lacks: string;
      rates: Rates;
    }
  >;
}
