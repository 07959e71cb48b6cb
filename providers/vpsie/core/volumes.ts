// A live offering of VPSie's says in which region its node will be, and how many volumes it takes.
// An offerings file may not, so the rest of the input fills that in.
import { VPSIE_DRIVER } from '../../../core/scheduling/storage.js';
import type { Group } from '../../../core/fleet/group.js';
import type { Cluster } from '../../../core/scheduling/cluster.js';

export const MOST_VOLUMES = 7;
/** The driver's one topology key. Its value is the UUID of the cluster's datacenter. */
const REGION = 'region';

export function isUuid(text = ''): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);
}

export function withVpsieDriver(group: Group, cluster: Cluster, notes: Set<string>): Group {
  const isUnstated =
    !group.spec.labels?.[REGION] &&
    !group.status.learned?.some(({ labels }) => labels?.[REGION]) &&
    group.catalogue.some(({ labels }) => !labels?.[REGION]);
  const region = isUnstated ? regionOf(group, cluster, notes) : undefined;
  const isLimitShown = cluster.csiNodes.some(({ limits }) => VPSIE_DRIVER in limits);
  const hasVolumes =
    cluster.volumes.some(({ driver }) => driver === VPSIE_DRIVER) ||
    cluster.storageClasses.some(({ provisioner }) => provisioner === VPSIE_DRIVER);
  const catalogue = group.catalogue.map((offering) => ({
    ...offering,
    ...(region && { labels: { [REGION]: region, ...offering.labels } }),
    ...(hasVolumes &&
      !isLimitShown && {
        attachLimits: { [VPSIE_DRIVER]: MOST_VOLUMES, ...offering.attachLimits },
      }),
  }));
  return { ...group, catalogue };
}

/** A VPSie cluster lives in one datacenter, so any of its nodes or volumes shows which. */
function regionOf({ key, spec }: Group, cluster: Cluster, notes: Set<string>): string | undefined {
  const required = requiredRegions(cluster);
  if (required.length === 0) return undefined;
  const ofNodes = [...new Set(cluster.nodes.flatMap(({ labels }) => labels[REGION] ?? []))];
  const stated = spec.datacenterID;
  if (ofNodes.length === 1) return ofNodes[0];
  if (ofNodes.length > 1) return ofNodes.find((region) => region === stated);
  // The Go autoscaler only made a label of datacenterID, so it may hold a name in place of the id.
  if (stated && (isUuid(stated) || !required.some(isUuid))) return stated;
  notes.add(
    required.length === 1
      ? `No node or offering has a region label; NodeGroup ${key} is taken to be in ${required[0]}, as the volumes are.`
      : `The volumes are in several regions. Give NodeGroup ${key} its datacenterID, or the offerings a region label.`,
  );
  return required.length === 1 ? required[0] : undefined;
}

function requiredRegions({ volumes, storageClasses }: Cluster): string[] {
  const terms = [
    ...volumes.flatMap(({ topologyTerms }) => topologyTerms.flat()),
    ...storageClasses.flatMap(({ allowedTopologies }) => allowedTopologies ?? []),
  ];
  const regions = terms
    .flatMap(({ matchExpressions }) => matchExpressions ?? [])
    .flatMap(({ key, operator, values = [] }) =>
      key === REGION && operator === 'In' ? values : [],
    );
  return [...new Set(regions)];
}
