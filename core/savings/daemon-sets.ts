// A dump of nodes and pods alone does not say what would run on a new node, so its pods must.
import { keyOf, Label } from '../api/names.js';
import { groupBy } from '../collections.js';
import type { Cluster, DaemonSet, Node, Pod } from '../scheduling/cluster.js';
import type { Requirement } from '../scheduling/objects.js';
import { holdsResources } from '../scheduling/pod.js';
import { toQuantity } from '../scheduling/quantity.js';
import { lastingTaints } from './nodes.js';

/** The cluster with a DaemonSet for each of those of which it has only the pods. */
export function withImpliedDaemonSets(cluster: Cluster): Cluster {
  const known = new Set(cluster.daemonSets.map(({ key }) => key));
  const daemons = cluster.pods.filter((pod) => pod.daemon && pod.owner && holdsResources(pod));
  const implied = [
    ...groupBy(daemons, ({ namespace, owner }) => keyOf({ namespace, name: owner!.name })),
  ]
    .filter(([key]) => !known.has(key))
    .map(([key, pods]) => daemonSetOf(key, pods, cluster.nodes));
  return { ...cluster, daemonSets: [...cluster.daemonSets, ...implied] };
}

function daemonSetOf(key: string, pods: Pod[], nodes: Node[]): DaemonSet {
  const { namespace, owner, labels, shape } = pods[0]!;
  const { nodeSelector, tolerations } = shape;
  const requests = Object.fromEntries(
    Object.entries(shape.requests).map(([name, amount]) => [name, toQuantity(name, amount)]),
  );
  const nodeSelectorTerms = [{ matchExpressions: reachOf(pods, nodes) }];
  const spec = {
    containers: [{ name: 'daemon', resources: { requests } }],
    nodeSelector,
    tolerations,
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    },
  };
  return { key, namespace, name: owner!.name, template: { metadata: { labels }, spec } };
}

/**
 * A pod does not show its DaemonSet's node affinity. One that runs on tainted nodes alone, such as a
 * GPU driver, is taken to be for their machine types. Any other is taken to run on every new node.
 */
function reachOf(pods: Pod[], nodes: Node[]): Requirement[] {
  const names = new Set(pods.map(({ nodeName }) => nodeName));
  const hosts = nodes.filter(({ name }) => names.has(name));
  const others = nodes.filter(({ name }) => !names.has(name));
  const valuesOf = (some: Node[], key: string): string[] => [
    ...new Set(some.map(({ labels }) => labels[key] ?? '')),
  ];
  const isSpecial = others.length > 0 && hosts.every((node) => lastingTaints(node).length > 0);
  const key = Label.instanceType;
  return [
    { key: Label.hostname, operator: 'NotIn', values: ['', ...valuesOf(others, Label.hostname)] },
    ...(isSpecial ? [{ key, operator: 'In', values: valuesOf(hosts, key) }] : []),
  ];
}
