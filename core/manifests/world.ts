import { fleetRules } from '../config/policy.js';
import { withoutEndedHolders } from '../devices/unsettled.js';
import type { ClusterLimits, Fleet } from '../fleet/fleet.js';
import type { BuyingGroup } from '../fleet/group.js';
import type { Offering } from '../fleet/offering.js';
import type { DeclaredPool } from '../gke-node-pools/preview.js';
import type { GkeNodePool } from '../api/gke-node-pool.js';
import { keyOf, Label } from '../api/names.js';
import { provisioningIn } from '../provisioning-requests/manifests.js';
import { toCluster, toDaemonSet, toNode, type Cluster, type Node } from '../scheduling/cluster.js';
import type { RawNode, RawPod } from '../scheduling/objects.js';
import { holdsResources, type Pod } from '../scheduling/pod.js';
import { providerAdmission, withClasses } from './admission.js';
import { controllersOf } from './controllers.js';
import { disruptionBudgetsOf } from './disruption-budgets.js';
import type { Document } from './document.js';
import { applyEdits } from './edits.js';
import { groupsOf, machinesOf, policyOf, type OnSale } from './fleet.js';
import { Manifests } from './manifests.js';
import { withPoolLabels } from './node-offering.js';
import { KUBELET_MAX_PODS } from './offerings.js';
import { podsOf } from './pods.js';
import { storageOf } from './storage.js';
import { noteUnpriced } from './unpriced.js';
import { moduleFor, type BuiltInPrices } from '../../providers/registry.js';
import type { Workload } from './workloads.js';

export interface OfflineInput {
  documents: Document[];
  offerings: Offering[];
  /** A group whose provider is here buys from its built-in prices, and not from `offerings`. */
  builtIn?: BuiltInPrices;
  limits?: ClusterLimits;
  now: number;
}

interface OfflineWorld {
  cluster: Cluster;
  fleet: Fleet;
  nodePools: DeclaredPool[];
  /** What was assumed or left out, for people. */
  notes: string[];
}

const TAKEN_AS_WRITTEN = [
  'PersistentVolume',
  'CSINode',
  'CSIDriver',
  'CSIStorageCapacity',
  'DeviceClass',
  'ResourceSlice',
  'ResourceClaim',
  'ResourceClaimTemplate',
  'Namespace',
  'LimitRange',
];

/** The cluster that these manifests would make, just before the scheduler looks at it. */
export function toWorld(
  input: OfflineInput,
  manifests = new Manifests(input.documents),
): OfflineWorld {
  const { offerings, limits = {}, now } = input;
  const cluster = clusterOf(manifests);
  const scene = {
    cluster,
    nodePools: manifests.all<GkeNodePool>('GcpGkeNodePool'),
    notes: manifests.notes,
  };
  const onSale = (group: BuyingGroup): OnSale =>
    input.builtIn?.get(moduleFor(group.spec))?.catalogue(group, scene) ?? { offerings };
  const groups = groupsOf(manifests, onSale, now)
    .map(withPoolLabels)
    .map(
      (group) =>
        moduleFor(group.spec).completeOfferings?.(group, cluster, manifests.notes) ?? group,
    );
  const machines = machinesOf(manifests, { nodes: cluster.nodes, groups, now });
  const provisioning = provisioningIn(manifests, { groups, limitRanges: cluster.limitRanges, now });
  // Files do not say how long a pod has waited, so the config's scale-up delays are ignored.
  const fleet = {
    groups,
    machines,
    provisioning,
    limits: fleetRules(policyOf(manifests), limits).limits,
  };
  return { cluster, fleet, nodePools: nodePoolsOf(manifests), notes: manifests.notes.list() };
}

/** The Kubernetes objects alone, without our groups and machines. */
export function clusterOf(manifests: Manifests): Cluster {
  const bound = manifests.all<RawPod>('Pod').filter(({ spec }) => spec?.nodeName);
  applyEdits(manifests);
  const provider = providerAdmission(manifests);
  const setting = {
    ...toCluster(TAKEN_AS_WRITTEN.flatMap((kind) => manifests.all(kind))),
    nodes: manifests.all<RawNode>('Node').map(withKubeletDefaults),
    daemonSets: manifests.all<Workload>('DaemonSet').map(({ metadata, spec: { template } }) => {
      const classed = withClasses(template.spec ?? {}, manifests, provider);
      const spec = provider?.admit(classed) ?? classed;
      return toDaemonSet({ metadata, spec: { template: { ...template, spec } } });
    }),
  };
  const { pods, claims } = podsOf(manifests, setting);
  const cluster: Cluster = {
    ...setting,
    ...storageOf(manifests, claims),
    ...controllersOf(manifests, pods),
    pods,
    resourceClaims: claimsAfterEdits(setting.resourceClaims, bound, pods),
    disruptionBudgets: disruptionBudgetsOf(manifests.all('PodDisruptionBudget'), pods),
  };
  noteUnpriced(manifests, cluster);
  noteMissingSlices(manifests, cluster);
  return cluster;
}

/** A pod that has finished, or that an edit replaces, gives its devices back. */
function claimsAfterEdits(
  claims: Cluster['resourceClaims'],
  boundBefore: RawPod[],
  pods: Pod[],
): Cluster['resourceClaims'] {
  if (claims.length === 0) return claims;
  const ended = new Set(boundBefore.map(({ metadata }) => keyOf(metadata)));
  for (const { key } of pods.filter(holdsResources)) ended.delete(key);
  return withoutEndedHolders(claims, (key) => ended.has(key));
}

function noteMissingSlices({ notes }: Manifests, { nodes, pods, resourceSlices }: Cluster): void {
  if (nodes.length === 0 || resourceSlices.length > 0) return;
  if (pods.some(({ shape }) => shape.claimsDevices)) {
    notes.add('The input has no ResourceSlices, so its Nodes are taken to have no devices.');
  }
}

/** A pool exists already if it is given twice, or with the status of one that does. */
function nodePoolsOf(manifests: Manifests): DeclaredPool[] {
  return manifests.all<GkeNodePool>('GcpGkeNodePool').map((resource) => {
    const first = manifests.earliest<GkeNodePool>(resource.kind, keyOf(resource.metadata));
    const { status } = first ?? resource;
    const exists = status ? Boolean(status.instanceGroupUrls?.length) : first !== undefined;
    return { resource, current: exists ? (first ?? resource) : undefined };
  });
}

/** A hand-written Node need not spell out what every kubelet reports. */
function withKubeletDefaults(raw: RawNode): Node {
  const node = toNode(raw);
  return {
    ...node,
    labels: { [Label.hostname]: node.name, ...node.labels },
    allocatable: { pods: Number(KUBELET_MAX_PODS), ...node.allocatable },
    ready: node.ready || !raw.status?.conditions,
  };
}
