import { z } from 'zod';
import { regionOf } from '../../providers/gke/core/locations.js';
import { apiDisabled, notFound } from './refusals.js';
import { parse } from './requests.js';
import type { Route } from './route.js';
import { COMPUTE_ENGINE, skusIn } from './skus.js';

const MAX_PAGE = 5000;

/** The catalog is public, so it takes no permission. It lists the regions that have a cluster. */
export const listSkus: Route = {
  line: 'GET /billing/v1/services/{service}/skus',
  handle({ switches, clusters }, { params, query }) {
    if (!switches.billingEnabled) throw apiDisabled('Cloud Billing API');
    if (params.service !== COMPUTE_ENGINE) notFound(`services/${params.service}`);
    const regions = new Set(clusters.map(({ location }) => regionOf(location)));
    const all = [...regions].flatMap((region) => skusIn(region, switches));
    const asked = parse(z.int().min(0), Number(query.get('pageSize'))) || MAX_PAGE;
    const start = Number(query.get('pageToken'));
    const end = start + Math.min(asked, MAX_PAGE, switches.pageSize);
    return { skus: all.slice(start, end), nextPageToken: end < all.length ? `${end}` : '' };
  },
};
