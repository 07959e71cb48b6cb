// Groups that name no pools, in a cluster that is described without a simulator.
import type { Group } from '../../core/fleet/group.js';
import { resolveGroup } from '../../core/groups/resolve.js';
import { machineTypeNamed } from '../../providers/gke/core/machine-types.js';
import type { ClusterFacts } from '../../providers/gke/core/offerings.js';
import { catalogueOf, plannedPoolOf } from '../../providers/gke/core/own-pools/catalogue.js';
import { builtInPrices } from '../../providers/gke/core/prices/built-in.js';
import * as schemas from '../../providers/gke/core/schemas.js';

const SITE = { project: 'p', cluster: 'c', location: 'us-central1' };
const ZONES = ['a', 'b', 'c'].map((letter) => `us-central1-${letter}`);
const VERSION = '1.34.1-gke.100';

function running(pool) {
  const instanceGroupUrls = pool.locations.map(
    (zone: string) => `projects/p/zones/${zone}/instanceGroupManagers/${pool.name}`,
  );
  return schemas.nodePool.parse({
    version: VERSION,
    status: 'RUNNING',
    instanceGroupUrls,
    ...pool,
  });
}

export const personsPool = (name: string, config = {}, fields = {}) =>
  running({ name, locations: ZONES, config: { machineType: 'e2-medium', ...config }, ...fields });

export function factsOf(pools: ClusterFacts['pools'] = []): ClusterFacts {
  const cluster = { name: 'c', location: SITE.location, locations: ZONES };
  const { features, newPools } = schemas.cluster.parse({
    ...cluster,
    currentMasterVersion: VERSION,
  });
  return {
    location: SITE,
    pools,
    features,
    newPools,
    installation: 'installation',
    machineTypes: pools.map(({ config }) => machineTypeNamed(config.machineType)!),
    kubeEnvs: new Map(),
    prices: builtInPrices(SITE.location),
  };
}

/** The group kube-system/web, with its catalogue. */
export function ownGroup(fields: object = {}, gke: object = {}, facts = factsOf(), status = {}) {
  const spec = { minNodes: 0, maxNodes: 100, gke: { ...SITE, ...gke }, ...fields };
  const resource = { metadata: { namespace: 'kube-system', name: 'web' }, spec, status };
  const catalogue = catalogueOf({ key: 'kube-system/web', spec, status }, facts);
  return resolveGroup(resource, { catalogue, defaultSizes: {}, stopped: false });
}

/** The pool that the group would create for that type, as GKE lists it afterwards. */
export function created(group: Group, machineType: string) {
  const { offerings } = catalogueOf(group, factsOf());
  const { id } = offerings.find((one) => one.aliases?.includes(machineType))!;
  return running(plannedPoolOf(id, group, factsOf())!.request);
}
