// A GKE cluster whose pools GKE autoscales, for the decisions of adoption and of the dry run.
import { resolveGroup } from '../../core/groups/resolve.js';
import { toCluster } from '../../core/scheduling/cluster.js';
import { NOW, offering, rawNode } from './builders.js';
import { nodeGroup } from './records.js';

export const POOL_LABEL = 'cloud.google.com/gke-nodepool';
export const FAMILY = 'cloud.google.com/machine-family';
export const PER_ZONE = { minNodeCount: 1, maxNodeCount: 3 };
const location = { gke: { project: 'p', cluster: 'c', location: 'l' } };

export function pool(name, { family = 'n2', cpu = 8, size = 2, taints = [], ...fields } = {}) {
  const labels = { [POOL_LABEL]: name, [FAMILY]: family };
  const machineType = `${family}-standard-${cpu}`;
  return {
    name,
    autoscaling: PER_ZONE,
    offerings: [offering(name, { zone: 'a', machineType, cpu, labels, taints })],
    nodes: Array.from({ length: size }, (_, at) => `${name}-${at}`),
    ...fields,
  };
}

/** The group can make a pool of small e2 machines, and names no pool unless its spec does. */
export function scene(pools, { spec = {}, gke = {}, pods = [], daemonSets = [], down = [] } = {}) {
  const free = pools.filter(({ autoscaling }) => !autoscaling);
  const isNamed = ({ name, isOwn }) => isOwn || gke.adoptedPools?.some((one) => one.name === name);
  const catalogue = {
    location,
    offerings: [
      ...pool('small', { family: 'e2', cpu: 2 }).offerings,
      ...free.flatMap((one) =>
        one.offerings.map((each) => ({ ...each, onlyIfNamed: !isNamed(one) })),
      ),
    ],
    unavailable: pools
      .filter(({ autoscaling }) => autoscaling)
      .map(({ name }) => ({ id: name, reason: 'AutoscaledByGke', message: 'GKE autoscales it.' })),
  };
  const resource = nodeGroup({ ...spec, gke: { ...location.gke, ...gke } });
  const group = resolveGroup(resource, { catalogue, defaultSizes: {}, stopped: false });
  const nodes = pools.flatMap(({ name: id, nodes: names, offerings: [size] }) =>
    names.map((name) => {
      const { allocatable, taints, labels = { [POOL_LABEL]: id } } = size ?? {};
      return rawNode(name, { zone: 'a', allocatable, labels, taints, ready: !down.includes(name) });
    }),
  );
  const cluster = toCluster([...nodes, ...pods, ...daemonSets]);
  const workers = cluster.nodes.map(({ name }) => ({ hostname: name }));
  return {
    group,
    pools,
    world: { cluster, fleet: { groups: [group], machines: [], limits: {} }, now: NOW },
    candidates: { group, pools, workers, nodes: cluster.nodes, records: [] },
  };
}
