// The IAM permissions that each use of Google needs, on the cluster's project.

const TO_LOOK = [
  'container.clusters.get',
  'container.clusters.list',
  'container.operations.list',
  'compute.instanceGroupManagers.get',
];

/** Creating a pool also needs `iam.serviceAccounts.actAs`, on the nodes' service account. */
export const POOL_PERMISSIONS = [
  ...TO_LOOK,
  'container.clusters.update',
  'container.operations.get',
];

export const SCALING_PERMISSIONS = [
  ...TO_LOOK,
  'compute.instanceGroupManagers.update',
  'compute.machineTypes.get',
  'compute.zoneOperations.get',
];
