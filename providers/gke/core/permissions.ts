// The IAM permissions that each use of Google needs, on the cluster's project.

const TO_LOOK = [
  'container.clusters.get',
  'container.clusters.list',
  'container.operations.list',
  'compute.instanceGroupManagers.get',
];
const TO_CHANGE_INSTANCES = ['compute.instanceGroupManagers.update', 'compute.zoneOperations.get'];

/** Creating a pool also needs `iam.serviceAccounts.actAs`, on the nodes' service account. */
export const POOL_PERMISSIONS = [
  ...TO_LOOK,
  'container.clusters.update',
  'container.operations.get',
  ...TO_CHANGE_INSTANCES,
];

export const SCALING_PERMISSIONS = [...TO_LOOK, ...TO_CHANGE_INSTANCES, 'compute.machineTypes.get'];

/** Scaling works without it, from a prediction of what the instance templates say. */
export const TEMPLATE_PERMISSION = 'compute.instanceTemplates.get';

/** It is usually granted on the nodes' service account alone, where a check of the project cannot see it. */
export const ACT_AS_PERMISSION = 'iam.serviceAccounts.actAs';

/** What a group that names no pools needs besides, to create and delete its own. */
export const OWN_POOL_PERMISSIONS = ['container.clusters.update', ACT_AS_PERMISSION];
