// The scheduling rules. Purchases, the packer, removals and drains all decide what fits from here.
import { toNeeds, type DeviceNeeds } from '../devices/claims.js';
import { deviceDimensions } from '../devices/dimensions.js';
import { isPerNode } from './counters.js';
import type { Dimension, Filter, Misfit } from './filter.js';
import { hasSpace } from './mounts.js';
import { CPU, MEMORY, PODS, type PodClass } from './pod-class.js';
import { isAboutNodes, nodeMeets } from './preferences.js';
import { matchesNodeTerms } from './selectors.js';
import { portsClash } from './shape.js';
import { selectsNode, type SimulatedNode } from './simulated-node.js';
import { CORDON, tolerates, untolerated } from './taints.js';
import { breaksAffinity, breaksAntiAffinity, breaksSpread } from './topology.js';

/** By resource slot. */
const INSUFFICIENT: Misfit[] = ['InsufficientCpu', 'InsufficientMemory', 'TooManyPods'];
/** The packer needs a finite number for a driver that has no attach limit. */
const UNLIMITED_ATTACHMENTS = 1e6;

/** The first filter that fails gives the reason. To add a scheduling rule, add it here. */
export const FILTERS: readonly Filter[] = [
  // A cordoned node takes only pods that tolerate the cordon.
  {
    name: 'NodeUnschedulable',
    scope: 'node',
    check: (podClass, { node }) =>
      node.unschedulable && !tolerates(podClass, CORDON) ? 'Cordoned' : undefined,
    cacheKey: ({ shape }) => shape.tolerations,
  },

  // The pod must tolerate every NoSchedule and NoExecute taint of the node.
  {
    name: 'TaintToleration',
    scope: 'node',
    check: (podClass, { node }) =>
      node.taints.length > 0 && untolerated(podClass, node.taints) ? 'Taint' : undefined,
    cacheKey: ({ shape }) => shape.tolerations,
  },

  // The node must match the pod's nodeSelector and its required node affinity.
  {
    name: 'NodeAffinity',
    scope: 'node',
    check: ({ shape }, { node }) => (selectsNode(shape, node) ? undefined : 'NodeSelector'),
    cacheKey: ({ shape }) => [shape.nodeSelector, shape.nodeAffinity],
  },

  // The node must be where each of the pod's volumes is, or can be created.
  {
    name: 'VolumeZone',
    scope: 'node',
    check({ topologyTerms }, { node }) {
      for (const terms of topologyTerms) if (!matchesNodeTerms(terms, node)) return 'VolumeZone';
      return undefined;
    },
    cacheKey: ({ topologyTerms }) => topologyTerms,
  },

  // The storage that the node can reach must have room for each volume that has yet to be made.
  {
    name: 'VolumeBinding (capacity)',
    scope: 'node',
    check({ spaces }, simNode) {
      for (const space of spaces) if (!hasSpace(space, simNode)) return 'StorageCapacity';
      return undefined;
    },
    cacheKey: ({ spaces }) => spaces.map(({ storageClass, bytes }) => [storageClass, bytes]),
  },

  // This is no filter of the scheduler's. It applies the preferences about nodes that a plan enforces.
  {
    name: 'Preferences',
    scope: 'node',
    check(podClass, { node }) {
      for (const preference of podClass.enforced) {
        if (!nodeMeets(preference, podClass, node)) return 'Preference';
      }
      return undefined;
    },
    cacheKey: ({ enforced, shape }) =>
      enforced.some(isAboutNodes) && [enforced.filter(isAboutNodes), shape.tolerations],
  },

  // The node must have enough left of every resource that the pod requests.
  {
    name: 'NodeResourcesFit',
    scope: 'resources',
    check(podClass, simNode) {
      const slot = simNode.insufficientSlot(podClass);
      return slot < 0 ? undefined : (INSUFFICIENT[slot] ?? 'InsufficientResource');
    },
    dimensions(podClasses) {
      const used = podClasses.flatMap(({ needs }) =>
        needs.flatMap((need, slot) => (need ? slot : [])),
      );
      // The packer expects CPU, memory and the pod count to be its first three dimensions.
      return [...new Set([CPU, MEMORY, PODS, ...used])].map((slot) => ({
        need: ({ needs }) => needs[slot] ?? 0,
        free: ({ free }) => Math.max(0, free[slot] ?? 0),
      }));
    },
  },

  // No other pod on the node may use one of the pod's host ports.
  {
    name: 'NodePorts',
    scope: 'podsOnNode',
    check({ shape }, { ports }) {
      for (const wanted of shape.hostPorts) {
        if (ports.some((used) => portsClash(wanted, used))) return 'HostPort';
      }
      return undefined;
    },
    cacheKey: ({ shape }) => shape.hostPorts,
    countsToward: portNames,
    limits: (podClass) => portNames(podClass).map((port) => [port, 1]),
  },

  // Each claim must be usable, and a ReadWriteOncePod claim must not be in use by another pod.
  {
    name: 'VolumeBinding, VolumeRestrictions',
    scope: 'cluster',
    check: (_podClass, _simNode, pod, cluster) =>
      pod.claims.length > 0 && cluster.volumeProblem(pod) ? 'VolumeUnavailable' : undefined,
  },

  // The pod's volumes must not take the node past a CSI driver's attach limit.
  {
    name: 'NodeVolumeLimits',
    scope: 'cluster',
    check: (_podClass, simNode, pod, cluster) =>
      pod.claims.length > 0 && !simNode.canAttach(cluster.podClasses.mounts.of(pod))
        ? 'AttachLimit'
        : undefined,
    dimensions: (podClasses) =>
      [...new Set(podClasses.flatMap(({ drivers }) => drivers))].map((driver) => ({
        need: ({ drivers }) => drivers.filter((each) => each === driver).length,
        free: (simNode) => Math.min(simNode.freeAttachments(driver), UNLIMITED_ATTACHMENTS),
      })),
  },

  // The node's domain must hold no pod that this pod avoids, and none that avoids this pod.
  {
    name: 'InterPodAffinity (anti-affinity)',
    scope: 'cluster',
    check: (podClass, { node }, _pod, { topology }) =>
      breaksAntiAffinity(topology.rulesOf(podClass), node) ? 'PodAntiAffinity' : undefined,
    // These include the counters of spread constraints.
    countsToward: (podClass, topology) => topology.countersOf(podClass).filter(isPerNode),
    limits(podClass, topology) {
      const own = topology.countersOf(podClass);
      const counters = topology.rulesOf(podClass).antiAffinity.filter(isPerNode);
      return counters.map((counter) => [counter, own.includes(counter) ? 1 : 0]);
    },
  },

  // The pod must not put its domain more than maxSkew ahead of the emptiest one.
  {
    name: 'PodTopologySpread',
    scope: 'cluster',
    retry: { misfit: 'TopologySpread', appliesTo: ({ spread }) => spread.length > 0 },
    check: (podClass, { node }, _pod, { topology }) =>
      podClass.shape.spread.length > 0 && breaksSpread(topology.rulesOf(podClass), node)
        ? 'TopologySpread'
        : undefined,
    limits: (podClass, topology, cautious) =>
      topology
        .rulesOf(podClass)
        .spread.filter(({ counter }) => isPerNode(counter))
        .map(({ counter, maxSkew, minDomains }) => [
          counter,
          maxSkew + (cautious ? 0 : counter.minimum(minDomains)),
        ]),
  },

  // The node's domain must hold a pod that matches the pod's required affinity.
  {
    name: 'InterPodAffinity (affinity)',
    scope: 'cluster',
    retry: { misfit: 'PodAffinity', appliesTo: ({ affinity }) => affinity.length > 0 },
    check: (podClass, { node }, _pod, { topology }) =>
      podClass.shape.affinity.length > 0 && breaksAffinity(topology.rulesOf(podClass), node)
        ? 'PodAffinity'
        : undefined,
  },

  // The node must reach the devices of the pod's allocated claims, and free ones for the others.
  {
    name: 'DynamicResources',
    scope: 'resources',
    check: (podClass, simNode) => simNode.whyNoDevices(podClass),
    dimensions: dimensionsOfClaims,
  },

  // A selector that fails on one node's devices ends the scheduler's attempt on every node.
  {
    name: 'DynamicResources (errors)',
    scope: 'cluster',
    check: (podClass, _simNode, _pod, cluster) =>
      podClass.devices && cluster.selectorFailure(podClass) ? 'DeviceSelector' : undefined,
  },
];

function dimensionsOfClaims(podClasses: PodClass[], onSale: SimulatedNode[]): Dimension[] {
  const ledger = onSale[0]?.devices;
  const wanted = new Map<PodClass, DeviceNeeds>();
  for (const podClass of podClasses) {
    if (ledger && podClass.devices)
      wanted.set(podClass, toNeeds(ledger.unallocated(podClass.devices)));
  }
  if (!ledger || wanted.size === 0) return [];
  const reaches = onSale.map(({ node }) => ledger.reachOf(node));
  return deviceDimensions([...wanted.values()], reaches).map(({ need, free }) => ({
    need: (podClass) => (wanted.has(podClass) ? need(wanted.get(podClass)!) : 0),
    free: ({ node }) => free(ledger.reachOf(node)),
  }));
}

function portNames({ shape }: PodClass): string[] {
  return [...new Set(shape.hostPorts.map(({ port, protocol }) => `${port}/${protocol}`))];
}
