import { z } from 'zod';
import { router } from '../cloud-simulator.js';
import { listSkus } from './billing-routes.js';
import { COMPUTE_ROUTES } from './compute-routes.js';
import { CONTAINER_ROUTES } from './container-routes.js';
import { apiDisabled } from './refusals.js';
import { parse } from './requests.js';
import type { Route } from './route.js';

const testIamPermissions: Route = {
  line: 'POST /resourcemanager/v1/projects/{project}:testIamPermissions',
  handle({ switches }, { body }) {
    if (!switches.resourceManagerEnabled) throw apiDisabled('Cloud Resource Manager API');
    const { permissions } = parse(z.strictObject({ permissions: z.array(z.string()) }), body);
    return { permissions: permissions.filter((one) => !switches.deniedPermissions.includes(one)) };
  },
};

export const ROUTES = { ...CONTAINER_ROUTES, ...COMPUTE_ROUTES, testIamPermissions, listSkus };

export type RouteName = keyof typeof ROUTES | 'token';

export const matchRoute = router<RouteName>({ token: { line: 'POST /token' }, ...ROUTES });
