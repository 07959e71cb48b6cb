import { Resource } from '../../adapters/kubernetes/paths.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import { READ, to, WATCH } from '../access.js';
import type { FeatureModule } from '../feature.js';

/** The CRD is someone else's and may come later, so nothing is checked at the start. */
export const provisioningRequests: FeatureModule = {
  workflowTypes: WorkflowTypes.provisioningRequests,
  isOn: (options) => options.provisioningRequests !== undefined,
  needs: ({ dryRun }) => ({
    crds: [],
    access: [],
    accessInUse: [
      ...[Resource.provisioningRequests, Resource.podTemplates].flatMap((type) => to(READ, type)),
      ...[Resource.resourceQuotas, Resource.runtimeClasses].flatMap((type) => to(WATCH, type)),
      ...(dryRun ? [] : to(['update'], Resource.provisioningRequests, { subresource: 'status' })),
    ],
  }),
  start: async (context) => (await import('./index.js')).startProvisioningRequests(context),
};
