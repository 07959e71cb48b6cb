import { DEVICE_INPUTS, DRAIN_INPUTS } from '../../activities/gke-node-pools/dependencies.js';
import type { Access } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { STOP_SWITCH_NAME } from '../../adapters/kubernetes/stop-switch.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import { READ, to } from '../access.js';
import type { FeatureModule } from '../feature.js';
import { googleAccess } from '../google.js';
import type { WorkerOptions } from '../options.js';

export const nodePools: FeatureModule = {
  workflowTypes: WorkflowTypes.nodePools,
  isOn: (options) => options.gkeNodePools,
  needs: (options) => ({
    crds: [Resource.gkeNodePools],
    access: [...accessToLook(options), ...(options.dryRun ? [] : accessToAct())],
    accessInUse: DEVICE_INPUTS.flatMap((type) => to(['list'], type)),
  }),
  start: async (context) => (await import('./index.js')).startNodePools(context),
};

function accessToLook(options: WorkerOptions): Access[] {
  const stopSwitch = { namespace: options.vpsieSecretNamespace, name: STOP_SWITCH_NAME };
  return [
    ...to(READ, Resource.gkeNodePools),
    ...to(['list'], Resource.nodeGroups),
    ...to(READ, Resource.configMaps, stopSwitch),
    ...googleAccess(options),
    // Whether a change may disturb the pool's pods is part of the decision.
    ...DRAIN_INPUTS.flatMap((type) => to(['list'], type)),
  ];
}

function accessToAct(): Access[] {
  return [
    ...to(['update'], Resource.gkeNodePools),
    ...to(['update'], Resource.gkeNodePools, { subresource: 'status' }),
    ...to(['get', 'update'], Resource.nodes),
    ...to(['delete'], Resource.pods),
    ...to(['list'], Resource.volumeAttachments),
    ...to(['create'], Resource.pods, { subresource: 'eviction' }),
  ];
}
