// Every label, annotation, taint and finalizer that we read or write on our own behalf.

export const API_GROUP = 'autoscaler.vpsie.com';
export const API_VERSION = `${API_GROUP}/v1alpha1` as const;

export const Label = {
  managed: `${API_GROUP}/managed`,
  nodeGroup: `${API_GROUP}/nodegroup`,
  nodeGroupNamespace: `${API_GROUP}/nodegroup-namespace`,
  vpsieNode: `${API_GROUP}/vpsienode`,
  datacenter: `${API_GROUP}/datacenter`,
  offering: `${API_GROUP}/offering`,
  cpu: `${API_GROUP}/cpu`,
  memoryGib: `${API_GROUP}/memory-gib`,
  capacityType: `${API_GROUP}/capacity-type`,
  /** On a NodeGroup: the autoscaler created it for pending pods. */
  dynamic: `${API_GROUP}/dynamic`,
  scaleDownDisabled: `${API_GROUP}/scale-down-disabled`,
  /** On a pod: the autoscaler cannot work without it. */
  essential: `${API_GROUP}/essential`,
  instanceType: 'node.kubernetes.io/instance-type',
  zone: 'topology.kubernetes.io/zone',
  hostname: 'kubernetes.io/hostname',
  excludeFromLoadBalancers: 'node.kubernetes.io/exclude-from-external-load-balancers',
} as const;

export const Annotation = {
  /** On a VPSieNode: the purchase was sent and must not be repeated. */
  creationRequested: `${API_GROUP}/creation-requested`,
  /** On a VPSieNode: a person confirms that an unproven machine is ours and may be deleted. */
  confirmed: `${API_GROUP}/confirmed`,
  /** On a Node: when its hold ends, whether or not its pods have come. */
  holdUntil: `${API_GROUP}/hold-until`,
  /** On a Node: the labels and taints that came from its group, so that they can be taken off. */
  applied: `${API_GROUP}/applied`,
  /** On a Node: its VPSieNode was deleted and the machine kept. */
  retained: `${API_GROUP}/retained`,
  /** On a VPSieNode: `hand-back` deletes it, so its Node loses the group's labels and taints. */
  handedBack: `${API_GROUP}/handed-back`,
  /** On a NodeGroup: the latest signals that were applied, so that none is applied twice. */
  commands: `${API_GROUP}/commands`,
  /** On a NodeGroup: what signals and the CLI last set in its spec, to tell that from other edits. */
  commanded: `${API_GROUP}/commanded`,
  /** On what the Go autoscaler left: the settings that may now take effect. */
  optIn: `${API_GROUP}/opt-in`,
  /** On a Lease: we made it, and not the Go autoscaler. */
  createdBy: `${API_GROUP}/created-by`,
  /** On a Node: the GcpGkeNodePool that cordoned it in order to delete its pool. */
  poolDrain: `${API_GROUP}/pool-drain`,
  protected: `${API_GROUP}/protected`,
  scaleDown: `${API_GROUP}/scale-down`,
  scaleDownAllowedHours: `${API_GROUP}/scale-down-allowed-hours`,
  creationReason: `${API_GROUP}/creation-reason`,
  drainStartTime: `${API_GROUP}/drain-start-time`,
  drainStatus: `${API_GROUP}/drain-status`,
} as const;

export const TaintKey = {
  /** Keeps a new node for the pods that are planned for it. */
  hold: `${API_GROUP}/hold`,
  draining: `${API_GROUP}/draining`,
  /** Asks the scheduler to keep new pods off a node that is not needed. */
  scaleIn: `${API_GROUP}/scale-in`,
} as const;

export const Finalizer = {
  nodeGroup: `nodegroup.${API_GROUP}/finalizer`,
  vpsieNode: `vpsienode.${API_GROUP}/finalizer`,
  gkeNodePool: `gcpgkenodepool.${API_GROUP}/finalizer`,
  /** Set by the API server on `kubectl delete --cascade=orphan`. */
  orphan: 'orphan',
} as const;

export interface ObjectName {
  namespace: string;
  name: string;
}

/** Identifies one object. An object that is recreated under the same name has another UID. */
export interface ObjectRef extends ObjectName {
  uid: string;
}

export function refOf({ metadata: { namespace, name, uid } }: { metadata: ObjectRef }): ObjectRef {
  return { namespace, name, uid };
}

export function keyOf({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function nameFromKey(key: string): ObjectName {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, Math.max(slash, 0)), name: key.slice(slash + 1) };
}
