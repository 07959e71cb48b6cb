import type { Access } from '../../adapters/kubernetes/client.js';
import { PATCH_PODS } from '../../adapters/kubernetes/deletion-cost.js';
import { OPTIONAL_PLANNING_TYPES, Resource } from '../../adapters/kubernetes/paths.js';
import { STOP_SWITCH_NAME } from '../../adapters/kubernetes/stop-switch.js';
import { WORKER_STATUS_NAME } from '../../adapters/kubernetes/worker-status.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import { READ, to, WATCH } from '../access.js';
import type { FeatureModule } from '../feature.js';
import type { WorkerOptions } from '../options.js';
import { providerAccess } from '../providers.js';
import { policyAccess } from './migration.js';

export const NODE_SCALING_CRDS = [
  Resource.nodeGroups,
  Resource.vpsieNodes,
  Resource.autoscalerConfigs,
];

export const nodeScaling: FeatureModule = {
  workflowTypes: WorkflowTypes.nodeScaling,
  isOn: (options) => options.nodeScaling,
  needs: (options) => ({
    crds: NODE_SCALING_CRDS,
    access: [
      ...readAccess(options),
      ...policyAccess(options),
      ...(options.dryRun ? [] : writeAccess()),
    ],
    accessInUse: [
      ...OPTIONAL_PLANNING_TYPES.flatMap((type) => to(WATCH, type)),
      ...(patchesPods(options) ? [PATCH_PODS] : []),
      ...(options.dryRun ? [] : statusAccess(options)),
    ],
  }),
  start: async (context) => (await import('./index.js')).startNodeScaling(context),
};

/** The right for this is optional: without it the worker says so, and evicts more. */
export function patchesPods({ nodeScaling, patchPods, dryRun }: WorkerOptions): boolean {
  return nodeScaling && patchPods && !dryRun;
}

function readAccess(options: WorkerOptions): Access[] {
  const stopSwitch = { namespace: options.vpsieSecretNamespace, name: STOP_SWITCH_NAME };
  const { nodeGroups, vpsieNodes, nodes, pods, namespaces } = Resource;
  const { daemonSets, disruptionBudgets, limitRanges } = Resource;
  const storage = [Resource.volumes, Resource.claims, Resource.storageClasses, Resource.csiNodes];
  return [
    ...[nodeGroups, vpsieNodes, nodes, pods, namespaces].flatMap((type) => to(READ, type)),
    ...[daemonSets, disruptionBudgets, ...storage, limitRanges].flatMap((type) => to(WATCH, type)),
    ...providerAccess(options.providers),
    ...to(READ, Resource.configMaps, stopSwitch),
  ];
}

function statusAccess({ vpsieSecretNamespace: namespace }: WorkerOptions): Access[] {
  return to(['get', 'update'], Resource.configMaps, { namespace, name: WORKER_STATUS_NAME });
}

function writeAccess(): Access[] {
  return [
    ...to(['create', 'update'], Resource.nodeGroups),
    ...to(['create', 'update', 'delete'], Resource.vpsieNodes),
    ...[Resource.nodeGroups, Resource.vpsieNodes].flatMap((type) =>
      to(['update'], type, { subresource: 'status' }),
    ),
    ...to(['update', 'patch', 'delete'], Resource.nodes),
    ...to(['delete'], Resource.pods),
    ...to(['patch'], Resource.pods, { subresource: 'status' }),
    ...to(['create'], Resource.pods, { subresource: 'eviction' }),
    ...to(['list'], Resource.volumeAttachments),
  ];
}
