// The Nodes of a pool. Its label is not proof enough: the pool may be a namesake in another cluster.
import type { GoogleClient } from '../../providers/gke/google/client.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { parseGroupUrl } from '../../providers/gke/core/api.js';
import { unlessMissing } from '../../providers/gke/core/failures.js';
import { uncordonFor } from '../../core/lifecycle/node-marks.js';
import { POOL_LABEL } from '../../core/gke-node-pools/closed-zones.js';
import { needsCluster, needsMembership } from '../../core/gke-node-pools/decide.js';
import { cordonForPool } from '../../core/gke-node-pools/drain.js';
import type { FoundPool, Member, Membership, Survey } from '../../core/gke-node-pools/survey.js';
import type { GkeNodePool } from '../../core/api/gke-node-pool.js';
import { Annotation, keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { toCluster, type Cluster } from '../../core/scheduling/cluster.js';
import { toNode, type Node } from '../../core/scheduling/node.js';
import type { RawNode } from '../../core/scheduling/objects.js';
import type { PoolDependencies } from './assess.js';
import { DRAIN_INPUTS } from './drain-inputs.js';

interface Clients {
  kube: KubeClient;
  google: GoogleClient;
}

/** Adds as much of the pool's nodes and pods as a decision needs, which for a pool at rest is none. */
export async function withWorkloads(
  clients: Clients,
  resource: GkeNodePool,
  survey: Survey,
): Promise<Survey> {
  if (!survey.own || !needsMembership(resource, survey)) return survey;
  const known = { ...survey, membership: await membershipOf(clients, survey.own) };
  if (!needsCluster(resource, known, Date.now())) return known;
  return { ...known, cluster: await readCluster(clients.kube) };
}

async function membershipOf(clients: Clients, own: FoundPool): Promise<Membership> {
  const { kube, google } = clients;
  const perGroup = own.pool.instanceGroupUrls.map(parseGroupUrl).map(async (group) => {
    const instances = (await unlessMissing(google.compute.listManagedInstances(group))) ?? [];
    const staying = instances.filter(({ currentAction }) => currentAction !== 'DELETING');
    return staying.map((instance) => ({ ...instance, group }));
  });
  const instances = (await Promise.all(perGroup)).flat();
  const withNodes = async (labelSelector?: string): Promise<Member[]> => {
    const nodes = (await kube.list<RawNode>(Resource.nodes, { labelSelector })).map(toNode);
    // A Node may be given its provider's id only after it has registered.
    const byId = new Map(nodes.map((node) => [node.providerId ?? node.name, node]));
    return instances.map(({ name, group, errors }) => ({
      name,
      group,
      node: byId.get(`gce://${group.project}/${group.zone}/${name}`) ?? byId.get(name),
      isFailing: errors.length > 0,
    }));
  };
  // An instance with no Node is deleted undrained, so a missing label must not hide one.
  const labelled = await withNodes(`${POOL_LABEL}=${own.ref.pool}`);
  const members = labelled.every(({ node }) => node) ? labelled : await withNodes();
  const isRunning = instances.some(({ instanceStatus }) => instanceStatus === 'RUNNING');
  const isUnseen = isRunning && !members.some(({ node }) => node);
  return { members, isElsewhere: isUnseen && !(await isThisCluster(clients, own)) };
}

/** An instance is named after its group, so any Node of any of its pools gives a cluster away. */
async function isThisCluster({ kube, google }: Clients, own: FoundPool): Promise<boolean> {
  const urls = (await google.container.listPools(own.ref)).flatMap(
    (pool) => pool.instanceGroupUrls,
  );
  const prefixes = urls.map((url) => parseGroupUrl(url).name.replace(/grp$/, ''));
  const nodes = await kube.list<KubeObject>(Resource.nodes, { metadataOnly: true });
  return nodes.some(({ metadata }) => prefixes.some((prefix) => metadata.name.startsWith(prefix)));
}

/** Resolves to those that were still open. */
export async function cordonNodes(
  dependencies: PoolDependencies,
  resource: GkeNodePool,
  { nodes, stayInService }: { nodes: Node[]; stayInService: boolean },
): Promise<Node[]> {
  const closed: Node[] = [];
  for (const node of nodes) {
    const { name, uid, annotations } = node;
    if (annotations[Annotation.poolDrain]) continue;
    const edited = await dependencies.nodes.edit({ name, uid }, (current) =>
      cordonForPool(current, keyOf(resource.metadata), Date.now(), stayInService),
    );
    if (edited?.changed) closed.push(node);
  }
  return closed;
}

/** Opens those named, or else all that the pool's drain has closed. Needs nothing of Google. */
export async function uncordonNodes(
  { kube, nodes }: PoolDependencies,
  pool: ObjectName,
  names?: string[],
): Promise<void> {
  const owner = keyOf(pool);
  const closed = async (): Promise<string[]> => {
    return (await kube.list<KubeObject>(Resource.nodes, { metadataOnly: true })).flatMap(
      ({ metadata }) =>
        metadata.annotations?.[Annotation.poolDrain] === owner ? metadata.name : [],
    );
  };
  for (const name of names ?? (await closed())) {
    await nodes.edit({ name }, (node) => uncordonFor(node, owner));
  }
}

export async function readCluster(kube: KubeClient): Promise<Cluster> {
  const lists = DRAIN_INPUTS.map((type) => kube.list<KubeObject>(type));
  return toCluster((await Promise.all(lists)).flat());
}
