// What a group could buy, with no credentials: from its spec, the built-in table, and the pools that
// the input declares or that its Nodes show.
import type { GkeSpec } from '../../../core/api/gke-fields.js';
import type { GkeNodePool } from '../../../core/api/gke-node-pool.js';
import { Label } from '../../../core/api/names.js';
import { uniqBy } from '../../../core/collections.js';
import type { BuyingGroup } from '../../../core/fleet/group.js';
import type { Catalogue, Unavailable } from '../../../core/fleet/provider.js';
import { desiredPool } from '../../../core/gke-node-pools/desired.js';
import { isMemberOf, type Node } from '../../../core/scheduling/node.js';
import type { OfflineScene } from '../../provider.js';
import type { NodePool } from './api.js';
import { POOL_LABEL } from './drained-pools.js';
import { usualBootDiskOf } from './hardware.js';
import { regionOf } from './locations.js';
import { isKnownRegion, machineTypeNamed, zonesIn } from './machine-types.js';
import { zoneOfNode } from './node-offering.js';
import type { ClusterFacts } from './offerings.js';
import { catalogueOf } from './own-pools/catalogue.js';
import { marksOf, settingsMarkOf } from './own-pools/identity.js';
import { PoolPlanner } from './own-pools/planner.js';
import { shapeOf } from './own-pools/shapes.js';
import { featuresOf, poolsOfNodes, type ShownPool } from './pools-of-nodes.js';
import { builtInPrices } from './prices/built-in.js';
import { nodePool } from './schemas.js';

const USUAL_LOCATION = 'us-central1';
const INSTALLATION = 'offline';

export function offlineCatalogue(group: BuyingGroup, scene: OfflineScene): Catalogue {
  const { cluster, notes } = scene;
  const gke = group.spec.gke!;
  const nodes = cluster.nodes.filter(({ labels }) => labels[POOL_LABEL]);
  const resources = (scene.nodePools ?? []).filter((resource) => isIn(gke, resource));
  const found = locationOf(group, resources, nodes);
  const location = found ?? USUAL_LOCATION;
  const region = regionOf(location);
  if (!found) {
    notes.add(`NodeGroup ${group.key} has no gke.location, so it is priced in ${location}.`);
  } else if (!isKnownRegion(region)) {
    notes.add(`The built-in table has no region ${region}. Check the location of ${group.key}.`);
  } else if (location !== region && !zonesIn(region).includes(location)) {
    notes.add(
      `The zones of ${region} are ${zonesIn(region).join(', ')}. Check the location of ${group.key}.`,
    );
  }
  if (!cluster.daemonSets.some(({ namespace }) => namespace === 'kube-system')) {
    notes.add(
      "GKE's own DaemonSets are not in the input, so a new node has less room than this plan gives it. Add them with: kubectl get ds -n kube-system -o yaml",
    );
  }

  const shown = poolsOfNodes(nodes);
  const used = [...new Set(shown.flatMap(({ locations }) => locations))].sort();
  const seen = used.filter((zone) => regionOf(zone) === region);
  const zones = seen.length > 0 ? seen : region === location ? zonesIn(region) : [location];
  const known = uniqBy([...resources.flatMap((one) => declared(one, shown)), ...shown], nameOf);
  const pools = known.map((pool) => running(pool, zones));
  const facts: ClusterFacts = {
    location: { project: gke.project, cluster: gke.cluster, location },
    pools,
    machineTypes: pools.flatMap(({ config }) => machineTypeNamed(config.machineType) ?? []),
    features: featuresOf(nodes, cluster.daemonSets),
    kubeEnvs: new Map(known.flatMap(({ name, kubeEnv }) => (kubeEnv ? [[name, kubeEnv]] : []))),
    prices: builtInPrices(region),
    newPools: { zones, version: shown[0]?.version ?? '', maxPodsConstraint: undefined },
    installation: INSTALLATION,
  };
  const catalogue = catalogueOf(group, withOwnPools(facts, group, shown));
  return { ...catalogue, unavailable: catalogue.unavailable?.map(reworded) };
}

function nameOf({ name }: { name: string }): string {
  return name;
}

function isIn({ project, cluster, location }: GkeSpec, { spec }: GkeNodePool): boolean {
  const isHere = !location || !spec.clusterLocation || location === spec.clusterLocation;
  return isHere && spec.clusterProjectId === project && spec.clusterName === cluster;
}

function locationOf(
  { spec }: BuyingGroup,
  resources: GkeNodePool[],
  nodes: Node[],
): string | undefined {
  const required = (spec.requirements ?? []).flatMap(({ key, operator, values = [] }) =>
    operator === 'In' && /\/(zone|region)$/.test(key) ? values : [],
  );
  const [place] = [
    ...nodes.flatMap((node) => zoneOfNode(node) ?? []),
    ...resources.flatMap((resource) => resource.spec.nodeLocations ?? []),
    ...required,
  ];
  const stated = resources.map((resource) => resource.spec.clusterLocation).find(Boolean);
  return spec.gke?.location ?? stated ?? (place && regionOf(place));
}

/** A resource that adopts a pool and names no machine type does not say what the pool is. */
function declared(resource: GkeNodePool, shown: ShownPool[]): ShownPool[] {
  const { adoptExisting, machineType } = resource.spec;
  if (adoptExisting && !machineType) return [];
  const pool = desiredPool(resource);
  const locations = pool.locations ?? shown.find(({ name }) => name === pool.name)?.locations;
  return [{ ...pool, locations: locations ?? [], nodes: [] }];
}

function running(pool: ShownPool, clusterZones: string[]): NodePool {
  const locations = pool.locations.length > 0 ? pool.locations : clusterZones;
  const { machineType = '', diskType = usualBootDiskOf({ name: machineType }) } = pool.config;
  return nodePool.parse({
    ...pool,
    config: { ...pool.config, diskType },
    locations,
    status: 'RUNNING',
    instanceGroupUrls: locations.map(
      (zone) => `projects/offline/zones/${zone}/instanceGroupManagers/${pool.name}`,
    ),
  });
}

/**
 * Only Google has the marks that tell which pools a group created. Here, a pool that holds the
 * group's nodes and that it did not adopt is taken to be its own, and to follow its template.
 */
function withOwnPools(facts: ClusterFacts, group: BuyingGroup, shown: ShownPool[]): ClusterFacts {
  const planner = new PoolPlanner(facts, group);
  if (!planner.createsPools) return facts;
  const adopted = group.spec.gke?.adoptedPools?.map(nameOf) ?? [];
  const [, groupName] = group.key.split('/');
  const isMember = (node: Node): boolean =>
    isMemberOf(group.key, node) ||
    (node.labels[Label.nodeGroup] === groupName && !node.labels[Label.nodeGroupNamespace]);
  const own = shown.filter(({ name, nodes }) => !adopted.includes(name) && nodes.some(isMember));
  const pools = facts.pools.map((pool) => {
    const type = machineTypeNamed(pool.config.machineType);
    if (!type || !own.map(nameOf).includes(pool.name)) return pool;
    const { request } = planner.plan(shapeOf(pool, type), pool.locations);
    const settings = settingsMarkOf({ ...pool, config: request.config }) ?? '';
    const metadata = marksOf({ installation: INSTALLATION, group: group.key }, pool.name, settings);
    return { ...pool, config: { ...pool.config, metadata } };
  });
  return { ...facts, pools };
}

/** These reasons would otherwise speak for Google, which has not been asked. */
function reworded(one: Unavailable): Unavailable {
  const message = {
    PoolNotFound: `The input has no Node of pool ${one.id}, and no GcpGkeNodePool with its machine type. Add one, or pass --offerings.`,
    MachineTypeUnknown: `The built-in table lacks the machine type of pool ${one.id}. Pass --offerings.`,
  }[one.reason];
  return message ? { ...one, message } : one;
}
