import type { z } from 'zod';
import { GoogleError } from '../core/failures.js';
import type { Rates } from '../core/prices/rates.js';
import { addSkus, skuPage } from '../core/prices/skus.js';
import type { Connection } from './connection.js';

const COMPUTE_ENGINE_SKUS = 'services/6F81-5844-456A/skus';
/** Half of the most that Google allows, so that reading one page holds up nothing for long. */
const PAGE_SIZE = 2500;
/** There are about 35,000 SKUs. This ends a listing whose pages never do. */
const MOST_PAGES = 200;
const FIELDS =
  'nextPageToken,skus(description,serviceRegions,category/usageType,pricingInfo/pricingExpression(usageUnit,tieredRates))';

/** The Cloud Billing Catalog. It takes no IAM permission, but its API must be enabled. */
export class BillingApi {
  constructor(private readonly connection: Connection) {}

  /** Compute Engine's list prices by region. The API cannot be asked for one region alone. */
  async listRates(signal?: AbortSignal): Promise<Map<string, Rates>> {
    const regions = new Map<string, Rates>();
    let pageToken: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const page = await this.readPage(PAGE_SIZE, pageToken, signal);
      addSkus(regions, page.skus);
      if (!page.nextPageToken) return regions;
      pageToken = page.nextPageToken;
    }
    throw new GoogleError('Unavailable', `Google's list of prices has over ${MOST_PAGES} pages.`);
  }

  readPage(
    size: number,
    pageToken?: string,
    signal?: AbortSignal,
  ): Promise<z.infer<typeof skuPage>> {
    return this.connection.call({
      action: "read Google's prices",
      method: 'GET',
      path: COMPUTE_ENGINE_SKUS,
      query: { currencyCode: 'USD', pageSize: String(size), pageToken, fields: FIELDS },
      reply: skuPage,
      signal,
    });
  }
}
