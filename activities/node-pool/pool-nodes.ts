// The Nodes of a pool. Its label is not proof enough: the pool may be a namesake in another cluster.
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { parseGroupUrl } from '../../core/gke/api.js';
import { unlessMissing } from '../../core/gke/failures.js';
import { reopenFor } from '../../core/lifecycle/node-marks.js';
import { closeForPool } from '../../core/node-pools/drain.js';
import type { FoundPool } from '../../core/node-pools/survey.js';
import type { GkeNodePool } from '../../core/resources/gke-node-pool.js';
import { Annotation, keyOf, type ObjectName } from '../../core/resources/names.js';
import type { KubeObject } from '../../core/resources/object.js';
import { toCluster, type Cluster } from '../../core/scheduling/cluster.js';
import { toPod } from '../../core/scheduling/pod.js';
import { toNode, type Node } from '../../core/scheduling/node.js';
import type { RawNode } from '../../core/scheduling/objects.js';
import type { PoolDependencies } from './assess.js';

const POOL_LABEL = 'cloud.google.com/gke-nodepool';

export interface PoolNodes {
  nodes: Node[];
  /** It has running VMs, and they serve a cluster that we cannot see. */
  isElsewhere: boolean;
}

export async function nodesOf(dependencies: PoolDependencies, own: FoundPool): Promise<PoolNodes> {
  const { kube, google } = dependencies;
  const labelSelector = `${POOL_LABEL}=${own.ref.pool}`;
  const labelled = (await kube.list<RawNode>(Resource.nodes, { labelSelector })).map(toNode);
  const perGroup = own.pool.instanceGroupUrls.map(parseGroupUrl).map(async (group) => {
    const instances = (await unlessMissing(google.compute.listManagedInstances(group))) ?? [];
    const running = instances.filter(({ instanceStatus }) => instanceStatus === 'RUNNING');
    return running.map(({ name }) => `gce://${group.project}/${group.zone}/${name}`);
  });
  const providerIds = new Set((await Promise.all(perGroup)).flat());
  const nodes = labelled.filter(({ providerId = '' }) => providerIds.has(providerId));
  const isUnseen = providerIds.size > 0 && nodes.length === 0;
  return { nodes, isElsewhere: isUnseen && !(await isThisCluster(dependencies, own)) };
}

/** An instance is named after its group, so any Node of any of its pools gives a cluster away. */
async function isThisCluster({ kube, google }: PoolDependencies, own: FoundPool): Promise<boolean> {
  const urls = (await google.container.listPools(own.ref)).flatMap(
    (pool) => pool.instanceGroupUrls,
  );
  const prefixes = urls.map((url) => parseGroupUrl(url).name.replace(/grp$/, ''));
  const nodes = await kube.list<KubeObject>(Resource.nodes, { metadataOnly: true });
  return nodes.some(({ metadata }) => prefixes.some((prefix) => metadata.name.startsWith(prefix)));
}

/** Resolves to those that were still open. */
export async function closeNodes(
  dependencies: PoolDependencies,
  resource: GkeNodePool,
  nodes: Node[],
): Promise<Node[]> {
  const closed: Node[] = [];
  for (const node of nodes) {
    const { name, uid, annotations } = node;
    if (annotations[Annotation.poolDrain]) continue;
    const edited = await dependencies.nodes.edit({ name, uid }, (current) =>
      closeForPool(current, keyOf(resource.metadata), Date.now()),
    );
    if (edited?.changed) closed.push(node);
  }
  return closed;
}

/** Needs nothing of Google. */
export async function reopenNodes(
  { kube, nodes }: PoolDependencies,
  pool: ObjectName,
): Promise<void> {
  const owner = keyOf(pool);
  const selection = { labelSelector: POOL_LABEL, metadataOnly: true };
  for (const { metadata } of await kube.list<KubeObject>(Resource.nodes, selection)) {
    if (metadata.annotations?.[Annotation.poolDrain] !== owner) continue;
    await nodes.edit({ name: metadata.name }, (node) => reopenFor(node, owner));
  }
}

/** Our own pod is on one of these nodes, and no other node is open. */
export async function areOurLastHome(
  { kube, podName }: PoolDependencies,
  nodes: Node[],
): Promise<boolean> {
  const names = new Set(nodes.map(({ name }) => name));
  const ours = await kube.list<KubeObject>(Resource.pods, {
    fieldSelector: `metadata.name=${podName}`,
  });
  if (!ours.some((pod) => names.has(toPod(pod).nodeName ?? ''))) return false;
  const open = await kube.list<RawNode>(Resource.nodes, {
    fieldSelector: 'spec.unschedulable=false',
  });
  return !open.map(toNode).some(({ name, ready }) => ready && !names.has(name));
}

/** Enough to tell where a pod could run, and whether its volume could follow. */
export async function readCluster(kube: KubeClient): Promise<Cluster> {
  const types = [Resource.nodes, Resource.pods, Resource.volumes, Resource.claims];
  return toCluster((await Promise.all(types.map((type) => kube.list<KubeObject>(type)))).flat());
}
